"""A short, seeded run of each fuzzer. `scripts/test fuzz` runs them at length."""

import os
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import differential
import freedoms
import graphs
import models
import recipes
from harness import DEVICE, ROOT
from weft import ops


@pytest.mark.parametrize("first", range(0, 160, 10))
def test_random_graphs_match_the_interpreter(first):
    for seed in range(first, first + 10):
        fault = differential.check_case(differential.draw_case(seed)).fault
        assert not fault, f"run graphs.py --first {seed} --count 1: {fault}"


@pytest.mark.parametrize("first", range(0, 80, 10))
def test_random_graphs_with_special_values_match_the_interpreter(first):
    for seed in range(first, first + 10):
        fault = differential.check_case(differential.draw_case(seed, special=True)).fault
        assert not fault, f"run graphs.py --special --first {seed} --count 1: {fault}"


@pytest.mark.parametrize("first", range(1000, 1060, 10))
def test_random_graphs_pass_on_the_simulator_for_random_machines(first):
    for seed in range(first, first + 10):
        special = seed % 3 == 0
        fault = differential.check_case(differential.draw_case(seed, special, "simulator")).fault
        options = f"--device simulator{' --special' * special} --first {seed} --count 1"
        assert not fault, f"run graphs.py {options}: {fault}"


@pytest.mark.parametrize("device", [DEVICE, "simulator"], ids=["device", "simulator"])
@pytest.mark.parametrize("first", range(0, 10, 5))
def test_random_graphs_with_dimensions_match_the_interpreter_at_each_size(first, device):
    for seed in range(first, first + 5):
        outcome = differential.check_case(differential.draw_case(seed, device=device, dims=True))
        options = f"--dims {f'--device {device} ' * bool(device)}--first {seed} --count 1"
        assert not outcome.fault, f"run graphs.py {options}: {outcome.fault}"


# A function, its input, results that a device may give, and results that it may not.
NAN, INF, THIRD = np.nan, np.inf, np.float32(1 / 3)
FREEDOMS = {
    "NaN": (ops.relu, np.float32([NAN]), [NAN], [0, INF]),
    "infinity": (lambda x: x / 0.0, np.float32([-1]), [-INF], [INF, NAN, -3e38]),
    "the sign of zero": (lambda x: x + 0.0, np.float32([-0.0]), [0.0], [-0.0]),
    "either zero is the greater": (ops.relu, np.float32([-0.0]), [0.0, -0.0], [1e-30]),
    "the order written": (lambda x: x + 1e8 - 1e8, np.float32([1]), [0], [1]),
    "an epsilon": (lambda x: 1 - x + 1e-8, np.float32([1]), [1e-8], [0]),
    "contraction": (lambda x: x * 3 - 1, np.float32([THIRD]), [0, 2.0**-25], [1e-6]),
    "sums": (lambda x: ops.reduce(x, "sum", 0, True), np.float32([1e8, 1, -1e8]), [0, 1], [1e3]),
    "extra bits": (lambda x: x + 4096 - 4096, np.float16([1]), [0, 1], [4, INF]),
    "no overflow": (lambda x: x * 4096 / 4096, np.float16([64]), [64, INF], [-INF, NAN]),
    "subnormals": (lambda x: x * 1e-30, np.float32([1e-10]), [0, 1e-40], [1e-37]),
    "accuracy": (ops.exp, np.float32([1]), [np.e, np.e + 5e-7], [np.e + 1e-4]),
}


@pytest.mark.parametrize(("function", "x", "right", "wrong"), FREEDOMS.values(), ids=FREEDOMS)
def test_the_fuzzer_grants_the_freedoms_of_floating_point_and_no_more(function, x, right, wrong):
    with recipes.RecordedGraph(None).activate() as graph:
        y = function(graph.add_input("x", x))
    runs = freedoms.Replay(graph, 72).results(y)
    refused = freedoms.find_outliers(np.array(right + wrong, x.dtype), runs, signed_zeros=True)
    assert refused.tolist() == [False] * len(right) + [True] * len(wrong)


def run_graphs(folder, *options, **variables):
    paths = os.pathsep.join([str(ROOT / "test/python"), *sys.path])
    environment = os.environ | {"PYTHONPATH": paths} | variables
    command = [sys.executable, graphs.__file__, "--jobs=1", *options]
    subprocess.run(command, cwd=folder, env=environment, check=True)


@pytest.mark.parametrize("first", [0, 30])
def test_random_graphs_stay_inside_their_buffers(first, tmp_path):
    run_graphs(tmp_path, "--bounds", f"--first={first}", "--count=30")


def test_random_graphs_run_on_few_and_narrow_subgroups(tmp_path):
    """Lavapipe then has 32 subgroups of four, which two of these graphs would exceed."""
    run_graphs(tmp_path, "--first=8020", "--count=15", LP_NATIVE_VECTOR_WIDTH="128")


def test_stages_that_suit_no_variant_go_without_one(tmp_path):
    run_graphs(tmp_path, "--device=simulator", "--dims", "--no-shrink", "--first=604", "--count=1")


@pytest.mark.parametrize(
    "seed",
    [10746, 11378, 14572],
    ids=["an empty tensor", "extents of many atoms", "a huge divisor"],
)
def test_a_graph_that_once_failed(tmp_path, seed):
    run_graphs(
        tmp_path, "--device=simulator", "--dims", "--no-shrink", f"--first={seed}", "--count=1"
    )


def test_a_kernel_whose_tiles_all_tend_to_spill_keeps_them(tmp_path):
    run_graphs(tmp_path, "--dims", "--no-shrink", "--first=13147", "--count=1")


def test_random_graphs_hold_every_operator():
    manual = (ROOT / "docs/operators.md").read_text(encoding="utf-8")
    missing = set(re.findall(r"^### `?(\w+)", manual, re.M))
    assert len(missing) > 80
    for seed in range(3000):
        builder = recipes.Builder(recipes.draw_recipe(seed, dims=seed % 8 == 7))
        builder.finish()
        missing -= set(re.findall(r"= weft\.(\w+)", builder.graph.print().decode()))
        if not missing:
            break
    assert not missing


def test_a_failing_graph_is_shrunk_and_printed(tmp_path):
    def fails(case):
        builder = recipes.Builder(case.recipe)
        builder.finish()
        return b"weft.softmax" in builder.graph.print()

    case = next(filter(fails, map(differential.draw_case, range(100))))
    shrunk = differential.shrink(replace(case, fuse=True), fails)
    assert (len(shrunk.recipe.steps), shrunk.target) == (1, {})
    assert set(shrunk.recipe.shape) == {1}
    assert "weft.softmax" in graphs.save_failure(shrunk, tmp_path)
    assert (tmp_path / "graph.mlir").exists()


@pytest.mark.parametrize("first", range(0, 40, 10))
def test_a_changed_model_compiles_or_is_refused(corpus, first):
    outcomes = {models.compile_mutant((corpus, seed)) for seed in range(first, first + 10)}
    assert "refused" in outcomes


@pytest.mark.parametrize("seed", [1237, 1596, 4994])
def test_random_graphs_whose_strips_interleave_or_fit_tightly(seed):
    assert not differential.check_case(differential.draw_case(seed, device="simulator")).fault
