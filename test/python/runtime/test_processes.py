"""Forking and exiting, each in a process of its own."""

import os
import subprocess
import sys
import textwrap

import pytest

import harness

# A child that hangs is ended by its alarm, and so is never left behind.
START = f"""
import atexit, multiprocessing, os, signal, sys, threading, warnings
import numpy as np
import weft

warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
weft._runtime.vulkan.VulkanDevice.announce_if_software = lambda _: None
os.register_at_fork(after_in_child=lambda: signal.alarm(60))
DEVICE = {harness.DEVICE!r}
x = np.ones((64, 64), np.float32)
double = weft.jit(lambda x: x * 2, device=DEVICE)

def add_up(x):
    return float(np.asarray(double(x)).sum())

def attempt(call):
    try:
        print(call())
    except weft.Error as error:
        print("refused" if "forked" in str(error) and "'spawn'" in str(error) else error)

def in_child(*calls):
    sys.stdout.flush()
    if not (child := os.fork()):
        for call in calls:
            attempt(call)
        sys.exit(7)
    print("status", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))

def keep_calling(call):
    has_run = threading.Event()
    def loop():
        while True:
            call()
            has_run.set()
    threading.Thread(target=loop, daemon=True).start()
    has_run.wait()

def compile_anew():
    return weft.jit(lambda x: weft.ops.softmax(x @ x), target="baseline").compile(x).dispatches
"""


def run(code, first=""):
    """The lines that it prints. It must end well, and complain of nothing."""
    done = subprocess.run(
        [sys.executable, "-c", first + START + textwrap.dedent(code)],
        env={**os.environ, "PYTHONPATH": str(harness.ROOT / "python")},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_a_child_of_a_process_that_has_run_is_refused_and_exits():
    lines = run("""
        state, placed = weft.State(x), weft.to_device(x, DEVICE)
        weft.jit(lambda x: state.assign(state.value + x), device=DEVICE)(x)
        add_up(x)
        in_child()
        in_child(lambda: add_up(x), lambda: add_up(x[:1]), placed.numpy, state.numpy)
        in_child(lambda: double.compile(x, device="reference")(x).sum())
        with multiprocessing.get_context("fork").Pool(1) as pool:
            attempt(lambda: pool.apply(add_up, [x]))
        print(add_up(placed), state.numpy().sum())
    """)
    assert lines == [
        *["status 7"],
        *["refused"] * 4 + ["status 7"],
        *["8192.0", "status 7"],
        *["refused", "8192.0 8192.0"],
    ]


def test_a_child_that_is_forked_before_the_first_run_works():
    lines = run("""
        in_child(lambda: add_up(x))
        double.compile(x)
        in_child(lambda: add_up(x))
        print(add_up(x))
    """)
    # Compiling asks the driver about the device, which NVIDIA's does not survive.
    after_compiling = "refused" if "NVIDIA" in harness.device_description()["name"] else "8192.0"
    assert lines == ["8192.0", "status 7", after_compiling, "status 7", "8192.0"]


def test_a_fork_while_another_thread_runs():
    lines = run("""
        keep_calling(lambda: add_up(x))
        for _ in range(3):
            in_child(lambda: add_up(x))
    """)
    assert lines == ["refused", "status 7"] * 3


def test_a_fork_while_another_thread_compiles():
    lines = run("""
        keep_calling(compile_anew)
        for _ in range(3):
            in_child(lambda: compile_anew() > 0)
    """)
    assert set(lines[::2]) <= {"refused", "True"}
    assert lines[1::2] == ["status 7"] * 3


def test_exit_handlers_can_use_everything():
    code = """
        state, placed = weft.State(x), weft.to_device(x, DEVICE)
        step = weft.jit(lambda x: state.assign(state.value + x), device=DEVICE)
        step(x)

        def report():
            step(x)
            print(state.numpy().sum(), add_up(placed), bool(step.compile(x).mlir()))
    """
    # Registered first, it runs after all other handlers.
    assert run(code, "import atexit; atexit.register(lambda: report())") == ["12288.0 8192.0 True"]


@pytest.mark.parametrize(
    "call",
    [
        "lambda: add_up(x)",
        "lambda: list(double.compile(x).stream([x] * 9))",
        "lambda: weft.jit(lambda x: x @ x + np.random.rand(), device=DEVICE)(x)",
        "compile_anew",
    ],
    ids=["runs", "streams", "loads", "compiles"],
)
def test_exit_while_a_daemon_thread_works(call):
    assert run(f"keep_calling({call})") == []


def test_a_child_keeps_the_results_and_pinned_arrays_of_the_fork():
    code = """
        large = weft.pinned_array((512, 512), device=DEVICE)
        large[:] = 1
        results = double(large), double(large.copy())
        reader, writer = os.pipe()
        if not (child := os.fork()):
            os.read(reader, 1)
            print(large.mean(), *(each.mean() for each in results), flush=True)
            large[:] = 9
            os._exit(0)
        del results
        large[:] = 3
        results = double(large), double(large.copy())
        os.write(writer, b"!")
        os.waitpid(child, 0)
        print(large.mean(), *(each.mean() for each in results))
    """
    assert run(code) == ["1.0 2.0 2.0", "3.0 6.0 6.0"]
