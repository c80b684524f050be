"""Combines programs that fuse a model in different ways, region by region."""

from collections.abc import Callable, Sequence

from weft._runtime.device import Description


def read_fusions(dispatches: Sequence[Description]) -> dict[str, bool]:
    """The optional fusions that concern these dispatches, and whether each was taken."""
    marks = {mark for dispatch in dispatches for mark in dispatch["fusions"]}
    return {mark[1:]: f"+{mark[1:]}" in marks for mark in marks}


def combine(
    first: Sequence[Description],
    second: Sequence[Description],
    seconds: Callable[[Description], float],
) -> list[Description]:
    """The faster one's dispatches for each region that neither program fuses with another."""
    ours, theirs = read_fusions(first), read_fusions(second)
    borders = {key for key in ours if ours[key] is theirs.get(key) is False}

    def ties(dispatch: Description) -> set[str]:
        return read_fusions([dispatch]).keys() - borders

    regions: list[set[str]] = []
    for keys in filter(None, map(ties, [*first, *second])):
        apart = [region for region in regions if not region & keys]
        regions = [*apart, keys.union(*(region for region in regions if region & keys))]
    combined = [dispatch for dispatch in first if not ties(dispatch)]
    for region in regions:
        ways = ([x for x in program if ties(x) & region] for program in (first, second))
        combined += min(filter(None, ways), key=lambda way: sum(map(seconds, way)))
    return combined
