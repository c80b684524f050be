"""Gives each peer a process, so that all prepare side by side and are then timed one by one."""

import importlib
import multiprocessing
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any

import numpy as np

# The seconds and the results of each way in which a peer runs a case.
Timings = dict[str, tuple[float, list[np.ndarray]]]

_prepared: Any = None


class CannotRunError(Exception):
    """The peer does not support this case, which is a result and not a failure."""


def processes(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


def call(function: str, *arguments: object) -> Any:
    """Calls "module.function", so that only the process that needs a library imports it."""
    module, name = function.split(".")
    return getattr(importlib.import_module(module), name)(*arguments)


class Peer:
    """`prepare` names a function that gives another, from a number of runs to Timings."""

    def __init__(self, prepare: str, *arguments: object) -> None:
        self._process = processes(1)
        self.ready: Future[None] = self._process.submit(_prepare, prepare, *arguments)

    def time(self, runs: int) -> Timings:
        with self._process:
            self.ready.result()
            return self._process.submit(_time, runs).result()


def _prepare(function: str, *arguments: object) -> None:
    global _prepared
    _prepared = call(function, *arguments)


def _time(runs: int) -> Timings:
    return _prepared(runs)
