"""The tensors of a program's arena, from its dispatches' bindings."""

from dataclasses import dataclass

from weft._runtime.device import Description


@dataclass
class ArenaTensor:
    offset: int
    bytes: int
    writer: int
    last_reader: int


def find_arena_tensors(program: Description) -> list[ArenaTensor]:
    """Empty for a file that does not say what its dispatches write."""
    tensors: list[ArenaTensor] = []
    latest: dict[int, ArenaTensor] = {}
    for index, dispatch in enumerate(program["dispatch_list"]):
        for binding in dispatch["bindings"]:
            offset = binding["offset"]
            if binding["space"] == "arena" and binding["written"]:
                latest[offset] = ArenaTensor(offset, binding["bytes"], index, index)
                tensors.append(latest[offset])
            elif binding["space"] == "arena" and offset in latest:
                latest[offset].last_reader = index
    return tensors
