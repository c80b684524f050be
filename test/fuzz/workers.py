"""Runs cases in other processes, so that a crash or a hang is a result like any other."""

import faulthandler
import multiprocessing
import os
import resource
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

# Drivers keep some memory for every pipeline that they have seen.
_CALLS_A_PROCESS = 500


@dataclass(frozen=True)
class Crash:
    cause: str


def _serve(pipe, max_bytes):
    faulthandler.enable()
    if max_bytes:
        resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))
    while True:
        try:
            function, argument = pipe.recv()
        except EOFError:
            return
        try:
            pipe.send(function(argument))
        except Exception:
            pipe.send(Crash(traceback.format_exc(-4)))


class Worker:
    def __init__(self, seconds, max_bytes=None):
        self._seconds, self._max_bytes = seconds, max_bytes
        self._process, self._calls = None, 0

    def call(self, function, argument):
        """The result, or a Crash."""
        if self._process is None:
            self._start()
        self._pipe.send((function, argument))
        self._calls += 1
        try:
            if not self._pipe.poll(self._seconds):
                self.stop()
                return Crash(f"no end within {self._seconds} s")
            result = self._pipe.recv()
        except (EOFError, ConnectionError):
            return Crash(f"the process ended with status {self.stop(patience=5)}")
        if self._calls % _CALLS_A_PROCESS == 0:
            self.stop()
        return result

    def stop(self, patience=0):
        process, self._process = self._process, None
        if process is None:
            return None
        process.join(patience)
        process.kill()
        process.join()
        return process.exitcode

    def _start(self):
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, self._max_bytes), daemon=True)
        self._process.start()
        theirs.close()


def for_each(task, seeds, jobs, **limits):
    """Yields `task(worker, seed)` for each seed, with a Worker for each of `jobs` threads."""
    own = threading.local()

    def run(seed):
        if not hasattr(own, "worker"):
            own.worker = Worker(**limits)
        return task(own.worker, seed)

    with ThreadPoolExecutor(jobs) as threads:
        yield from threads.map(run, seeds)


def add_arguments(parser, count):
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--count", type=int, default=count, help=f"default: {count}")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="default: every core")
    parser.add_argument("--failures", default="fuzz-failures", metavar="DIR", help="receives them")
