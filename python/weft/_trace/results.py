"""What a traced function returns: a tensor, or tensors in tuples, lists and dicts."""

from typing import Any

import numpy as np

from weft._calls.arguments import is_input, map_leaves
from weft._calls.containers import is_container
from weft._error import Error
from weft._ir.extent import Extent, has_counts
from weft._ir.graph import Graph
from weft._ir.tensor import Tensor, as_tensor


class Results:
    """Makes the tensors the graph's outputs, and puts a program's outputs in their places."""

    def __init__(self, graph: Graph, returned: Any) -> None:
        tensors: list[Tensor] = []
        refusal = "a traced function returns a tensor or a tuple, list or dict of them"

        def number(_: str, leaf: Any) -> int | None:
            if leaf is None:
                return None
            if isinstance(leaf, Extent) and has_counts(leaf):
                leaf = as_tensor(leaf, np.dtype(np.int32))
            if not is_input(leaf):
                raise Error(f"{refusal}: {returned!r}")
            tensors.append(as_tensor(leaf))
            return len(tensors) - 1

        if returned is None or type(returned) is list:
            returned = tuple(returned or ())
        form = map_leaves(number, "", returned, None)
        if not (tensors or graph.states):
            raise Error(f"{refusal}, unless it assigns a state")
        graph.set_outputs([(f"output_{i}", x) for i, x in enumerate(tensors)])
        self.are_several = is_container(form)
        is_flat = not self.are_several or (
            type(form) is tuple and form == tuple(range(len(tensors)))
        )
        # With each output's number. None if the program's own result has the right form.
        self._form = None if is_flat else form

    def arrange(self, outputs: Any) -> Any:
        if self._form is None:
            return outputs
        return map_leaves(lambda _, i: None if i is None else outputs[i], "", self._form, None)
