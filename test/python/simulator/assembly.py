"""Programs whose kernels are written by hand, in SPIR-V's assembly language.

Every tensor holds 64 words. A kernel has the buffers %a, %b and %y, the array %shared of 64 words,
and %i, %group and, with subgroups, %subgroup and %lane. %c7 is the constant 7.
"""

import itertools
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import validation
from container import pack
from weft._runtime.options import Options
from weft._saved import SavedProgram

_BESIDE_VALIDATOR = validation.SPIRV_VAL and Path(validation.SPIRV_VAL).resolve().parent
SPIRV_AS = shutil.which("spirv-as") or shutil.which("spirv-as", path=_BESIDE_VALIDATOR)
needs_assembler = pytest.mark.skipif(not SPIRV_AS, reason="spirv-as is not installed")

WORDS = 64
COUNT = np.arange(WORDS, dtype=np.uint32)
ACQUIRE_RELEASE, ON_BUFFERS, ON_SHARED, AVAILABLE_AND_VISIBLE = 0x8, 0x40, 0x100, 0x6000
WORKGROUP, SUBGROUP = 2, 3
FRAGMENTS = {"threads": 16, "subgroup_size": 16, "vulkan_model": True}

_MODULE = """
OpCapability Shader
OpCapability Float16
OpCapability Int8
OpCapability StorageBuffer8BitAccess
OpCapability GroupNonUniformShuffle
OpCapability GroupNonUniformVote
OpCapability DotProduct
OpCapability DotProductInput4x8BitPacked
{capabilities}
OpExtension "SPV_KHR_8bit_storage"
OpExtension "SPV_KHR_integer_dot_product"
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical {model}
OpEntryPoint GLCompute %main "main" %index %groups {interface}
OpExecutionMode %main LocalSize {threads} 1 1
OpName %shared "shared"
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %groups BuiltIn WorkgroupId
OpDecorate %words ArrayStride 4
OpDecorate %bytes ArrayStride 1
{decorations}
%void = OpTypeVoid
%function = OpTypeFunction %void
%bool = OpTypeBool
%u8 = OpTypeInt 8 0
%u32 = OpTypeInt 32 0
%f16 = OpTypeFloat 16
%f32 = OpTypeFloat 32
%u32x3 = OpTypeVector %u32 3
%u8x4 = OpTypeVector %u8 4
%f16x2 = OpTypeVector %f16 2
%f32x2 = OpTypeVector %f32 2
%pair = OpTypeStruct %u32 %u32
{constants}
%words = OpTypeRuntimeArray %u32
%bytes = OpTypeRuntimeArray %u8
%word_block = OpTypeStruct %words
%byte_block = OpTypeStruct %bytes
%array = OpTypeArray %u32 %c64
%to_word_block = OpTypePointer StorageBuffer %word_block
%to_byte_block = OpTypePointer StorageBuffer %byte_block
%to_word = OpTypePointer StorageBuffer %u32
%to_byte = OpTypePointer StorageBuffer %u8
%to_array = OpTypePointer Workgroup %array
%to_shared = OpTypePointer Workgroup %u32
%to_own = OpTypePointer Function %u32
%to_input = OpTypePointer Input %u32
%to_inputs = OpTypePointer Input %u32x3
%a = OpVariable %to_word_block StorageBuffer
%b = OpVariable %to_word_block StorageBuffer
%y = OpVariable %to_word_block StorageBuffer
%y_bytes = OpVariable %to_byte_block StorageBuffer
%shared = OpVariable %to_array Workgroup
%index = OpVariable %to_input Input
%groups = OpVariable %to_inputs Input
{declarations}
%main = OpFunction %void None %function
%entry = OpLabel
%own = OpVariable %to_own Function
%i = OpLoad %u32 %index
%group_xyz = OpLoad %u32x3 %groups
%group = OpCompositeExtract %u32 %group_xyz 0
{code}
OpReturn
OpFunctionEnd
"""
_FRAGMENTS = """
%A = OpTypeCooperativeMatrixKHR %f16 %c3 %c8 %c8 %c0
%B = OpTypeCooperativeMatrixKHR %f16 %c3 %c8 %c8 %c1
%C = OpTypeCooperativeMatrixKHR %f32 %c3 %c8 %c8 %c2
%A8 = OpTypeCooperativeMatrixKHR %u8 %c3 %c8 %c8 %c0
%C32 = OpTypeCooperativeMatrixKHR %u32 %c3 %c8 %c8 %c2
"""
_serials = itertools.count()


def point(array, index):
    """The code, and the pointer."""
    name = f"%p{next(_serials)}"
    if array == "shared":
        return f"{name} = OpAccessChain %to_shared %shared %{index}\n", name
    kind = "%to_byte" if array == "y_bytes" else "%to_word"
    return f"{name} = OpAccessChain {kind} %{array} %c0 %{index}\n", name


def load(result, array, index, operands=""):
    code, pointer = point(array, index)
    return f"{code}%{result} = OpLoad %u32 {pointer} {operands}\n"


def store(array, index, value, operands=""):
    code, pointer = point(array, index)
    return f"{code}OpStore {pointer} %{value} {operands}\n"


def atomic(name, array, index, value):
    code, pointer = point(array, index)
    scope = WORKGROUP if array == "shared" else 1
    return f"{code}{pointer}_old = OpAtomic{name} %u32 {pointer} %c{scope} %c0 %{value}\n"


def op(result, name, *operands, kind="u32"):
    """A name that starts with a dot is one of GLSL.std.450."""
    head = f"OpExtInst %{kind} %glsl {name[1:]}" if name[0] == "." else f"Op{name} %{kind}"
    words = [f"%{x}" if isinstance(x, str) else str(x) for x in operands]
    return f"%{result} = {head} {' '.join(words)}\n"


def load_fragment(result, kind, array, first, stride, column_major=False):
    code, pointer = point(array, f"c{first}")
    operands = pointer[1:], f"c{column_major:d}", f"c{stride}"
    return code + op(result, "CooperativeMatrixLoadKHR", *operands, kind=kind)


def store_fragment(value):
    code, pointer = point("y", "c0")
    return f"{code}OpCooperativeMatrixStoreKHR {pointer} %{value} %c0 %c8\n"


def multiply_fragments(first=0, column_major=False):
    """Halves from word `first` of %a and from %b, into floats in %y."""
    code = load_fragment("lhs", "A", "a", first, 4) + load_fragment(
        "rhs", "B", "b", 0, 4, column_major
    )
    code += op("zero", "Bitcast", "c0", kind="f32") + op(
        "sum", "CompositeConstruct", "zero", kind="C"
    )
    code += op("m", "CooperativeMatrixMulAddKHR", "lhs", "rhs", "sum", kind="C")
    return code + store_fragment("m")


def barrier(scope=WORKGROUP, semantics=ON_SHARED):
    return f"OpControlBarrier %c{scope} %c{scope} %c{ACQUIRE_RELEASE | semantics}\n"


def when_below(value, limit, body):
    name = f"%if{next(_serials)}"
    return f"""{name} = OpULessThan %bool %{value} %{limit}
        OpSelectionMerge {name}_end None
        OpBranchConditional {name} {name}_then {name}_end
        {name}_then = OpLabel
        {body}
        OpBranch {name}_end
        {name}_end = OpLabel
    """


def kernel(code, threads=WORDS, subgroup_size=0, vulkan_model=False, counters=False):
    """With subgroups, %j numbers the threads by them. Vulkan's model brings 8x8 fragments.

    With `counters`, it also has the buffers %counters and %status.
    """
    decorations, declarations, interface = [], [], ""
    bindings = {"a": 0, "b": 1, "y": 2, "y_bytes": 2}
    for name in ("counters", "status") if counters else ():
        bindings[name] = max(bindings.values()) + 1
        declarations.append(f"%{name} = OpVariable %to_word_block StorageBuffer")
    for name, binding in bindings.items():
        decorations += [f"OpDecorate %{name} DescriptorSet 0 OpDecorate %{name} Binding {binding}"]
    for block in "word_block", "byte_block":
        decorations += [f"OpDecorate %{block} Block OpMemberDecorate %{block} 0 Offset 0"]
    if subgroup_size:
        code = (
            op("j0", "IMul", "subgroup", f"c{subgroup_size}") + op("j", "IAdd", "j0", "lane") + code
        )
        for name, built_in in ("subgroup", "SubgroupId"), ("lane", "SubgroupLocalInvocationId"):
            interface += f" %{name}_id"
            decorations.append(f"OpDecorate %{name}_id BuiltIn {built_in}")
            declarations.append(f"%{name}_id = OpVariable %to_input Input")
            code = op(name, "Load", f"{name}_id") + code
    capabilities = ""
    if vulkan_model and not subgroup_size:
        capabilities = 'OpCapability VulkanMemoryModel OpExtension "SPV_KHR_vulkan_memory_model"'
    elif vulkan_model:
        declarations.append(_FRAGMENTS)
        capabilities = """OpCapability VulkanMemoryModel OpCapability CooperativeMatrixKHR
            OpExtension "SPV_KHR_vulkan_memory_model" OpExtension "SPV_KHR_cooperative_matrix" """
    # A device that Weft opens has no 16-bit integers.
    if "%u16" in code:
        capabilities = f"OpCapability Int16 {capabilities}"
        declarations.append("%u16 = OpTypeInt 16 0")
    numbers = {0, 1, 2, 3, 8, 64, *map(int, re.findall(r"%c(\d+)\b", code))}
    text = _MODULE.format(
        capabilities=capabilities,
        model="Vulkan" if vulkan_model else "GLSL450",
        interface=interface,
        threads=threads,
        decorations="\n".join(decorations),
        constants="\n".join(f"%c{number} = OpConstant %u32 {number}" for number in numbers),
        declarations="\n".join(declarations),
        code=code,
    )
    command = [SPIRV_AS, "--target-env", "vulkan1.1", "-o", "-", "-"]
    binary = subprocess.check_output(command, input=text.encode())
    assert not validation.spirv_errors(binary)
    spirv = np.frombuffer(binary, "<u4").tolist()
    count = max(bindings.values()) + 1
    return {
        "spirv": spirv,
        "binding_count": count,
        "threads": threads,
        "subgroup_size": subgroup_size,
    }


def dispatch(kernel, a="Input", b="Input", y="Output", groups=1, barrier=True):
    """Each buffer is a space, or an offset into the arena."""

    def bind(space, index):
        where = {"space": space, "offset": 0, "index": index * (space == "Input")}
        if isinstance(space, int):
            where |= {"space": "Arena", "offset": space}
        return where | {"size": 4 if space == "Status" else 4 * WORDS}

    bindings = [bind(a, 0), bind(b, 1), bind(y, 0)]
    bindings += [bind("Counters", 0), bind("Status", 0)][: kernel["binding_count"] - 3]
    counts = {"x": groups, "y": 1, "z": 1}
    return {"kernel": kernel, "bindings": bindings, "groups": counts, "barrier": barrier}


def assemble(*dispatches, input_words=WORDS, device="simulator", **fields):
    """The n-th dispatch runs 'kernel_n', which came from 'node_n'."""

    def tensor(name, words=WORDS):
        return {"name": name, "type": "U32", "shape": [words]}

    program = {
        "inputs": [tensor("a", input_words), tensor("b")],
        "outputs": [tensor("y")],
        "kernels": [x["kernel"] | {"name": f"kernel_{n}"} for n, x in enumerate(dispatches)],
        "dispatches": [
            x | {"kernel": n, "nodes": [f"node_{n}"], "written": 1}
            for n, x in enumerate(dispatches)
        ],
        "matrix_shapes": [{"m": 8, "n": 8, "k": 8, "operand": "F16", "accumulator": "F32"}],
        "faults": ["the first fault"],
        "arena_bytes": 2 * 4 * WORDS,
    }
    return SavedProgram(pack(program | fields), Options(device=device))


def run(code, a=COUNT, b=COUNT, groups=1, **options):
    program = assemble(dispatch(kernel(code, **options), groups=groups), input_words=len(a))
    return program(a.view(np.uint32), b.view(np.uint32))
