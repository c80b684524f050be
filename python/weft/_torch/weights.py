"""Decides which parameters and buffers are constants, and drops the programs of outdated ones."""

import weakref
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import torch

from weft._torch.snapshot import Snapshot, identify

# Modules of one class share a graph, and each has a set of weights.
_MAX_SETS = 256
# A weight that changes in this many calls in a row becomes an input, to save compiling.
_MAX_CHANGES = 3
# It becomes a constant again if this many calls leave it as it was.
_REVIEW_CALLS = 256


class _WeightSet:
    """The constants of one module, and the programs that hold their present values."""

    def __init__(self, weights: Sequence[torch.Tensor], freeze: bool) -> None:
        self.snapshots = [] if freeze else [Snapshot(weight) for weight in weights]
        self.storages: list[weakref.ref[Any]] = []
        self.programs: dict[Hashable, Any] = {}


class Weights:
    """Weights are named by their places among a graph's arguments. None is kept alive."""

    def __init__(self, indices: Iterable[int], freeze: bool) -> None:
        self.constants = list(indices)
        self._freeze, self._may_vary = freeze, not freeze
        self._sets: dict[Hashable, _WeightSet] = {}
        self._last_storages: list[weakref.ref[Any]] = []
        self._changes: Counter[int] = Counter()
        self._varying: dict[int, tuple[Hashable, Snapshot]] = {}
        self._calls = 0

    def programs(self, arguments: Sequence[Any]) -> dict[Hashable, Any]:
        """The cache of programs that were compiled for these arguments' constants."""
        self._calls += 1
        if self._calls % _REVIEW_CALLS == 0:
            self._review(arguments)
        weights = [arguments[index] for index in self.constants]
        key = tuple(map(identify, weights))
        found = self._sets.pop(key, None)
        if found is None:
            pairs = zip(self.constants, self._last_storages, strict=False)
            changed = [index for index, storage in pairs if storage() is None]
        else:
            triples = zip(self.constants, found.snapshots, weights, strict=False)
            changed = [index for index, snapshot, x in triples if not snapshot.matches(x)]

        self._changes = Counter({index: self._changes[index] + 1 for index in changed})
        restless = [index for index, count in self._changes.items() if count >= _MAX_CHANGES]
        if restless and self._may_vary:
            self._varying |= {index: _record(arguments[index]) for index in restless}
            self.make_inputs(restless)
            return self.programs(arguments)

        if found is None or changed:
            found = self._make_set(key, weights)
        self._sets[key], self._last_storages = found, found.storages
        for oldest in list(self._sets)[:-_MAX_SETS]:
            self._sets.pop(oldest, None)
        return found.programs

    def make_inputs(self, indices: Iterable[int]) -> None:
        self._set_constants(set(self.constants).difference(indices))

    def stop_varying(self) -> bool:
        """Makes constants of the weights that became inputs by changing. False if none did."""
        varying, self._varying = self._varying, {}
        if varying:
            self._may_vary = False
            self._set_constants([*self.constants, *varying])
        return bool(varying)

    def _review(self, arguments: Sequence[Any]) -> None:
        settled = [
            index
            for index, (identity, snapshot) in self._varying.items()
            if identify(arguments[index]) == identity and snapshot.matches(arguments[index])
        ]
        self._varying = {i: _record(arguments[i]) for i in self._varying if i not in settled}
        if settled:
            self._set_constants([*self.constants, *settled])

    def _set_constants(self, indices: Iterable[int]) -> None:
        self.constants, self._last_storages = sorted(indices), []
        self._sets.clear()

    def _make_set(self, key: Hashable, weights: Sequence[torch.Tensor]) -> _WeightSet:
        made, sets = _WeightSet(weights, self._freeze), self._sets

        # It runs wherever a weight is freed, so it takes no lock.
        def drop(_: object) -> None:
            sets.pop(key, None)

        made.storages = [weakref.ref(weight.untyped_storage(), drop) for weight in weights]
        return made


def _record(weight: torch.Tensor) -> tuple[Hashable, Snapshot]:
    return identify(weight), Snapshot(weight)
