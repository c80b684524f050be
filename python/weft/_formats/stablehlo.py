"""Lowers StableHLO to linalg with its makers' own passes, which jaxlib holds."""

import codecs
import re
from typing import Any

from weft._error import Error

# An operation in text, or the name of a dialect in bytecode.
_MARK = re.compile(rb'= "?(stablehlo|chlo)\.\w|\0(stablehlo|vhlo)\0')
_PASSES = (
    "func.func(stablehlo-legalize-composite-to-call,chlo-legalize-to-stablehlo),"
    "stablehlo-legalize-to-linalg,canonicalize"
)


def is_used_in(module: bytes) -> bool:
    return _MARK.search(module) is not None


def lower_to_linalg(module: bytes) -> bytes:
    """Gives text, since Weft's MLIR may not read the bytecode of jaxlib's."""
    try:
        from jax.interpreters.mlir import make_ir_context
        from jaxlib.mlir import ir, passmanager
        from jaxlib.mlir.dialects import stablehlo
    except ImportError:
        raise Error("StableHLO needs JAX: pip install 'weft-compiler[stablehlo]'") from None

    stablehlo.register_stablehlo_passes()
    with make_ir_context() as context, ir.Location.unknown():
        try:
            if b"StableHLO_v" in module[:64]:
                parsed = stablehlo.deserialize_portable_artifact(context, module)
            else:
                parsed = ir.Module.parse(module.removeprefix(codecs.BOM_UTF8))
            _replace_control(ir, parsed.operation)
            _widen_unsigned(ir, stablehlo, parsed.operation)
            _saturate_narrow_casts(ir, stablehlo, parsed.operation)
            passmanager.PassManager.parse(f"builtin.module({_PASSES})").run(parsed.operation)
        except (ir.MLIRError, ValueError) as error:
            raise Error(f"cannot lower its StableHLO: {error}") from None
        _refuse_the_rest(ir, parsed.operation)
        return str(parsed.operation.get_asm(enable_debug_info=True)).encode()


def _find(ir: Any, root: Any, prefix: str) -> list[Any]:
    found = []

    def visit(op: Any) -> Any:
        if op.name.startswith(prefix):
            found.append(op)
        return ir.WalkResult.ADVANCE

    root.walk(visit)
    return found


def _refuse_the_rest(ir: Any, root: Any) -> None:
    left = {op.name: op.location for op in _find(ir, root, "stablehlo.")}
    left.pop("stablehlo.return", None)
    if "stablehlo.get_dimension_size" in left:
        raise Error("StableHLO needs fixed shapes: export it for each shape, with no symbolic one")
    if left:
        places = "; ".join(f"{name} at {_describe(place)}" for name, place in left.items())
        raise Error(f"unsupported operators: {places}. Compute them outside the exported function")


def _describe(location: Any) -> str:
    """The innermost line of the user's source."""
    line = re.search(r'"([^"]*)":(\d+):', str(location))
    return f"{line[1]}:{line[2]}" if line else "an unknown place"


def _convert(ir: Any, stablehlo: Any, tensor: Any, element: Any) -> Any:
    return stablehlo.convert(ir.RankedTensorType.get(tensor.type.shape, element), tensor)


def _widen_unsigned(ir: Any, stablehlo: Any, root: Any) -> None:
    """Where a product widens its own operands, the passes take them all for signed."""
    for op in _find(ir, root, "stablehlo.dot") + _find(ir, root, "stablehlo.convolution"):
        wide = op.results[0].type.element_type
        for number, operand in enumerate(list(op.operands)):
            own = operand.type.element_type
            is_unsigned = isinstance(own, ir.IntegerType) and (own.is_unsigned or own.width == 1)
            if is_unsigned and own != wide:
                with ir.InsertionPoint(op), op.location:
                    op.operands[number] = _convert(ir, stablehlo, operand, wide)


def _saturate_narrow_casts(ir: Any, stablehlo: Any, root: Any) -> None:
    """JAX saturates a float that does not fit an integer, where linalg leaves the result open."""
    word = ir.IntegerType.get_signless(32)
    for op in _find(ir, root, "stablehlo.convert"):
        x, to = op.operands[0], op.results[0].type.element_type
        is_narrow = isinstance(to, ir.IntegerType) and 1 < to.width < word.width
        if is_narrow and isinstance(x.type.element_type, ir.FloatType):
            least = 0 if to.is_unsigned else -(2 ** (to.width - 1))
            with ir.InsertionPoint(op), op.location:
                low, high = (
                    stablehlo.constant(
                        ir.DenseElementsAttr.get_splat(
                            ir.RankedTensorType.get([], word), ir.IntegerAttr.get(word, bound)
                        )
                    )
                    for bound in (least, least + 2**to.width - 1)
                )
                op.operands[0] = stablehlo.clamp(low, _convert(ir, stablehlo, x, word), high)


def _replace_control(ir: Any, root: Any) -> None:
    """The passes leave loops and branches alone, so these become those of `scf`."""

    def scalar(tensor: Any) -> Any:
        element = ir.RankedTensorType(tensor.type).element_type
        return ir.Operation.create("tensor.extract", [element], [tensor]).result

    def replace(op: Any, name: str, operands: list[Any], regions: list[Any], **more: Any) -> Any:
        types = [result.type for result in op.results]
        new = ir.Operation.create(name, types, operands, more, regions=len(regions))
        for source, target in zip(regions, new.regions, strict=True):
            source.blocks[0].append_to(target)
            last = target.blocks[0].operations[-1]
            with ir.InsertionPoint(last):
                if name == "scf.while" and source is regions[0]:
                    carried = [scalar(last.operands[0]), *target.blocks[0].arguments]
                    ir.Operation.create("scf.condition", [], carried)
                else:
                    ir.Operation.create("scf.yield", [], list(last.operands))
            last.erase()
        for old, result in zip(op.results, new.results, strict=True):
            old.replace_all_uses_with(result)

    for kind in ("while", "if", "case"):
        for op in _find(ir, root, f"stablehlo.{kind}"):
            regions = list(op.regions)
            with ir.InsertionPoint(op), op.location:
                if kind == "while":
                    replace(op, "scf.while", list(op.operands), regions)
                elif kind == "if":
                    replace(op, "scf.if", [scalar(op.operands[0])], regions)
                else:
                    # The last branch also takes every index that is out of range.
                    types, key = [ir.IndexType.get()], [scalar(op.operands[0])]
                    index = ir.Operation.create("arith.index_cast", types, key).result
                    cases = ir.DenseI64ArrayAttr.get(range(len(regions) - 1))
                    regions.insert(0, regions.pop())
                    replace(op, "scf.index_switch", [index], regions, cases=cases)
            op.erase()
