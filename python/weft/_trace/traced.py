"""A traced function's program, apart from the states and the constants of any one call."""

from __future__ import annotations

import weakref
from collections.abc import Sequence

from weft._calls.arguments import Arguments
from weft._calls.call_form import CallForm
from weft._calls.snapshot import Snapshot
from weft._ir.graph import Graph
from weft._ir.state import State
from weft._runtime.binary import SharedBinary
from weft._runtime.device import Execution, LoadedProgram
from weft._runtime.options import Options
from weft._runtime.sizes import Sizes
from weft._support.locks import cached_property
from weft._trace.graph_program import GraphProgram
from weft._trace.program_cache import Entry
from weft._trace.results import Results


class Traced(Entry):
    """It keeps no argument alive: its graph holds stand-ins for the states that came with one."""

    def __init__(
        self,
        graph: Graph,
        options: Options,
        snapshot: Snapshot,
        results: Results,
        *,
        stand_ins: Sequence[State],
        first_new_state: int,
    ) -> None:
        self.results = results
        held = {id(subject()) for subject in snapshot.subjects}
        # Each of the graph's states, or else its place among the call's, or a weak reference.
        self._states: list[State | int | weakref.ref[State]] = [
            stand_ins.index(x) if x in stand_ins else weakref.ref(x) if id(x) in held else x
            for x in graph.states
        ]
        self._others = {id(state) for state in graph.states if state not in stand_ins}
        self._borrows = not all(isinstance(each, State) for each in self._states)
        self._handed_out: weakref.ref[GraphProgram] | None = None
        graph.states = {
            state._stand_in() if id(state) in held else state: value
            for state, value in graph.states.items()
        }
        # A state that the function itself made may have no other holder.
        is_pinned = any(isinstance(x, State) and x._serial >= first_new_state for x in self._states)
        program = GraphProgram(graph, options, always_tuple=results.are_several)
        super().__init__(program, None if snapshot.is_empty else snapshot, is_pinned=is_pinned)

    @property
    def owns_states(self) -> bool:
        return self.is_pinned

    def also_reaches(self, states: Sequence[State]) -> bool:
        """Whether the function gets at one of these otherwise than as an argument."""
        return not self._others.isdisjoint(map(id, states))

    def starts_like(self, states: Sequence[State]) -> bool:
        """Whether the program, once saved, has the first values of these."""
        pairs = zip(self.program._states, self._resolve(states), strict=True)
        return all(
            own._initial is given._initial or own._initial.tobytes() == given._initial.tobytes()
            for own, given in pairs
        )

    def running_on(self, states: Sequence[State]) -> GraphProgram:
        return _Bound(self.program, self._resolve(states)) if self._borrows else self.program

    def hand_out(self, arguments: Arguments, form: CallForm) -> GraphProgram:
        """The program for a user, which may outlive this entry and the arguments."""
        if not (self._borrows or form.has_constants):
            self.program._form = form
            return self.program
        states = self._resolve(arguments.states)
        program = self._handed_out() if self._handed_out else None
        if program is None or program._states != states or not program._form.is_alike(form):
            program = _Bound(self.program, states)
            program._form = form
            self._handed_out = weakref.ref(program)
        return program

    def _resolve(self, given: Sequence[State]) -> list[State]:
        states = []
        for each in self._states:
            if isinstance(each, int):
                states.append(given[each])
            else:
                state = each if isinstance(each, State) else each()
                assert state is not None, "an argument holds it"
                states.append(state)
        return states


class _Bound(GraphProgram):
    """Another program's kernels, memory and lock, with other states."""

    def __init__(self, shared: GraphProgram, states: list[State]) -> None:
        vars(self).update(vars(shared))
        self._shared, self._states = shared, states

    @cached_property
    def _compiled(self) -> SharedBinary:
        return self._shared._compiled

    @cached_property
    def _loaded(self) -> LoadedProgram:
        return self._shared._loaded

    @cached_property
    def _execution(self) -> Execution:
        return self._shared._execution

    @cached_property
    def _sizes(self) -> Sizes:
        return self._shared._sizes
