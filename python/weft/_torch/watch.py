"""Watches the operators that a graph runs, for what the exporter would lose."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from weft._error import Error
from weft._torch.layout import Layout

# An operator that can be random is not, if one of these is zero or False.
_RANDOM_SWITCHES = ("dropout", "dropout_p", "train", "training")


class OperatorWatch(TorchDispatchMode):
    """Version counters alone miss writes, such as those of the _foreach operators."""

    supports_higher_order_operators = True

    def __init__(self, arguments: Sequence[Any]) -> None:
        super().__init__()
        self._arguments = {x.untyped_storage() for x in arguments if torch.is_tensor(x)}
        self.written: set[torch.UntypedStorage] = set()

    def __torch_dispatch__(
        self,
        operator: Any,
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if isinstance(operator, torch._ops.OpOverload):
            named = {x.name: x.default_value for x in operator._schema.arguments}
            named |= dict(zip(named, args, strict=False)) | dict(kwargs)
            _check_not_random(operator, named)
            self._note_writes(operator, named)
            if operator.name() == "aten::shallow_copy_data_":
                raise Error(
                    "the graph replaces a tensor's storage by assigning to .data: use copy_()"
                )
        if operator is torch.ops.aten.as_strided.default:
            self._check_as_strided(*args, **kwargs)
        return operator(*args, **kwargs)

    def _note_writes(self, operator: Any, named: Mapping[str, Any]) -> None:
        # Given the flags, it also knows the operators that write only in training.
        schema = torch._C._SchemaInfo(operator._schema)
        schema.add_argument_values({name: x for name, x in named.items() if isinstance(x, bool)})
        for name, value in named.items():
            items = value if isinstance(value, list | tuple) else [value]
            storages = [x.untyped_storage() for x in items if torch.is_tensor(x)]
            if not storages or not schema.is_mutable(name):
                continue
            if name == "running_mean":
                # The exporter would normalize as in inference, or lose the update.
                raise Error(
                    "a batch or instance norm changes its running statistics in place, as in "
                    "training: call the model's eval()"
                )
            self.written.update(storages)

    def _check_as_strided(
        self, x: torch.Tensor, size: Any, stride: Any, storage_offset: int | None = None
    ) -> None:
        """The exporter applies the strides to the tensor's elements, not to its storage."""
        may_be_offset = x.storage_offset() or x.untyped_storage() in self._arguments
        end = (storage_offset or 0) + Layout(size, stride, x.dtype, x.device).span
        if (
            not x.is_contiguous()
            or end > x.numel()
            or (may_be_offset and storage_offset is not None)
        ):
            raise Error(
                "as_strided depends on how its operand lies in memory: apply it to "
                "clone(memory_format=torch.contiguous_format)"
            )


def _check_not_random(operator: Any, named: Mapping[str, Any]) -> None:
    """The exporter leaves out the dropout within attention."""
    is_on = all(named.get(switch, True) for switch in _RANDOM_SWITCHES)
    if is_on and torch.Tag.nondeterministic_seeded in operator.tags:
        raise Error(
            f"{operator} draws random numbers, which Weft cannot do: draw them outside the "
            "compiled function, or if this is dropout, call the model's eval()"
        )
