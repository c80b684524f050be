"""The tuner and the profiler. Where a choice is tested, the device's clock is a made-up one."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest

import harness
import weft
from harness import random
from onnx_models import ModelBuilder
from weft._cli.overwriting import TRACE
from weft._runtime.vulkan import VulkanExecution, describe_program
from weft._tuning import search, timing, trials
from weft._tuning.fusions import combine, read_fusions

X, WEIGHTS = random((2, 4)), random((4, 4))


@pytest.fixture(autouse=True)
def _model(cli):
    model = ModelBuilder()
    model.save("model.onnx", model.MatMul(model.input("x", X.shape), WEIGHTS))


def dispatches(path="model.onnx", **options):
    program = weft.load(path, device=harness.DEVICE, **options).compile()
    return harness.describe(program)["dispatch_list"]


def at_rank(rank):
    return json.dumps(harness.device_description() | {"schedule_rank": rank})


def write_tuning(schedules, device=None, encoding="utf-8"):
    devices = {device or harness.device_description()["name"]: {"schedules": schedules}}
    Path("t.json").write_text(json.dumps({"weft_tuning": 1, "devices": devices}), encoding)


@pytest.fixture
def clock(monkeypatch):
    """The seconds of each schedule; others take over 10. Only four ranks of a kernel count."""
    seconds = {}

    class Timed(VulkanExecution):
        def __init__(self, device, binary, outputs):
            super().__init__(device.load(binary), outputs)
            self.schedules = [d["schedule"] for d in describe_program(binary)["dispatch_list"]]

        def time_dispatches(self):
            return [seconds.get(s, 10 + zlib.crc32(s.encode()) / 2**32) for s in self.schedules]

        def time(self):
            return sum(Timed.time_dispatches(self))

    def describe(binary):
        description = describe_program(binary)
        for dispatch in description["dispatch_list"]:
            dispatch["choices"] = min(dispatch["choices"], 4)
        return description

    monkeypatch.setattr(trials, "_prepare", Timed)
    monkeypatch.setattr(trials, "describe_program", describe)
    return seconds


def tune(**options):
    model = weft.load("model.onnx", device=harness.DEVICE, **options)
    return search.tune(model, [X], Path("t.json"), 1000)


def schedule(**options):
    (dispatch,) = dispatches(**options)
    return dispatch["schedule"]


def test_a_tuned_model_gives_the_right_result(cli):
    arguments = ["model.onnx", "-o", "t.json", "--seconds", 0.01, "--verify", "--json"]
    result = json.loads(cli("tune", *arguments).succeeded())
    assert 0 < result["tuned_ms"] <= result["untuned_ms"]
    assert (result["kernels"], result["rejected"], result["complete"]) == (1, 0, False)
    cli("compile", "model.onnx", "--tuning", "t.json", "-o", "model.weft").succeeded()
    harness.assert_close(weft.load("model.weft", device=harness.DEVICE)(X), X @ WEIGHTS)


def test_tuning_recovers_from_a_bad_schedule_and_keeps_the_rest_of_the_file(clock):
    fastest, key = schedule(target=at_rank(3)), dispatches()[0]["key"]
    clock[fastest] = 1
    write_tuning({key: schedule(target=at_rank(-1)), "another kernel": "its schedule"})
    document = json.loads(Path("t.json").read_text())
    document["devices"]["another device"] = other = {"schedules": {key: "x"}, "fusions": {}}
    Path("t.json").write_text(json.dumps(document))

    result = tune(target=at_rank(-1))
    assert (result.complete, result.tuned_ms) == (True, 1000)
    assert result.schedules_us[key][fastest] == 1e6
    assert schedule(tuning="t.json") == schedule(tuning="t.json", target=at_rank(-1)) == fastest
    devices = json.loads(Path("t.json").read_text())["devices"]
    assert devices["another device"] == other
    assert devices[result.device]["schedules"]["another kernel"] == "its schedule"


def test_results_are_filed_where_the_target_finds_them(clock):
    Path("mine.json").write_text(json.dumps({"name": "mine", "profile": "baseline"}))
    fastest = schedule(target=json.dumps({"profile": "baseline", "schedule_rank": 2}))
    clock[fastest] = 1
    result = tune(target="mine.json")
    assert (result.device, result.target) == (harness.device_description()["name"], "mine")
    assert list(json.loads(Path("t.json").read_text())["devices"]) == ["mine"]
    assert schedule(target="mine.json", tuning="t.json") == fastest != schedule(target="mine.json")


def test_a_shorter_search_keeps_what_a_longer_one_found(clock):
    beyond = schedule(target=at_rank(5))
    clock[beyond] = 1
    write_tuning({dispatches()[0]["key"]: beyond})
    tune()
    assert schedule(tuning="t.json") == beyond


def test_a_wrong_candidate_is_rejected_however_fast(clock, monkeypatch, caplog):
    wrong, right = schedule(target=at_rank(1)), schedule(target=at_rank(2))
    clock.update({wrong: 1, right: 2})

    def read(execution):
        outputs = VulkanExecution.read(execution)
        return [x + np.float32(wrong in execution.schedules) for x in outputs]

    monkeypatch.setattr(trials._prepare, "read", read)
    assert tune().rejected == 1
    assert "differs from the untuned program's" in caplog.text
    assert schedule(tuning="t.json") == right


def test_the_untuned_program_stays_if_it_is_faster_as_a_whole(clock, monkeypatch):
    untuned = schedule()
    clock[schedule(target=at_rank(1))] = 1
    monkeypatch.setattr(trials._prepare, "time", lambda x: 1 if untuned in x.schedules else 2)
    tune()
    assert schedule(tuning="t.json") == untuned


@pytest.mark.parametrize("pays", [True, False])
def test_a_fusion_is_taken_if_it_pays_whatever_the_cost_model_says(clock, monkeypatch, pays):
    model = ModelBuilder()
    hidden = model.Relu(model.MatMul(model.input("x", X.shape), WEIGHTS))
    model.save("model.onnx", model.MatMul(hidden, WEIGHTS.T.copy()))
    untuned = json.dumps(harness.device_description() | {"fuse_optional": not pays})

    def time_dispatches(execution):
        return [4, 4] if len(execution.schedules) == 2 else [7 if pays else 9]

    monkeypatch.setattr(trials._prepare, "time_dispatches", time_dispatches)
    monkeypatch.setattr(trials._prepare, "time", lambda x: sum(time_dispatches(x)))
    result = tune(target=untuned)
    assert (result.untuned_ms, result.tuned_ms) == ((8000, 7000) if pays else (9000, 8000))
    assert len(dispatches(tuning="t.json", target=untuned)) == (1 if pays else 2)


def test_each_region_is_fused_in_its_fastest_way():
    """Five kernels in a row, linked by a to d. A name lists the kernels that a dispatch holds."""

    def program(**marks):
        return [{"key": key, "fusions": fusions.split()} for key, fusions in marks.items()]

    first = program(pq="+a -b", r="-b -c", st="-c +d")
    second = program(p="-a", qr="-a +b -c", s="-c -d", t="-d")
    seconds = {"pq": 5, "r": 4, "p": 2, "qr": 6, "st": 3, "s": 2, "t": 2}
    best = combine(first, second, lambda dispatch: seconds[dispatch["key"]])
    assert sorted(dispatch["key"] for dispatch in best) == ["p", "qr", "st"]
    assert read_fusions(best) == {"a": False, "b": True, "c": False, "d": True}


class Throttled:
    """An execution on a device that runs four times slower while `slow` yields True."""

    def __init__(self, seconds, slow):
        self.seconds, self.slow = seconds, slow

    def run(self):
        pass

    def time(self):
        return self.seconds * (4 if next(self.slow, False) else 1)


@pytest.mark.parametrize("slow_timings", [25, 10**6], ids=["for a while", "for good"])
def test_low_clocks_do_not_distort_times(monkeypatch, slow_timings):
    monkeypatch.setattr(timing, "raise_clocks", lambda executions: None)
    reference = Throttled(10, iter([]))
    stopwatch = timing.Stopwatch(reference)
    assert stopwatch.time([Throttled(3, iter([]))], Throttled.time) == [3]
    reference.slow = slow = (True for _ in range(slow_timings))
    assert stopwatch.time([Throttled(2, slow), Throttled(5, slow)], Throttled.time) == [2, 5]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_serves_another_model_with_the_same_kernel(encoding):
    chosen = schedule(target=at_rank(-1))
    write_tuning({dispatches()[0]["key"]: chosen}, encoding=encoding)
    other = harness.check(lambda x: x @ (WEIGHTS + 1), X, tuning="t.json")
    assert harness.describe(other)["dispatch_list"][0]["schedule"] == chosen != schedule()


def test_choices_that_do_not_apply_leave_the_program_untuned(caplog):
    key = dispatches()[0]["key"]
    write_tuning({key: "no such schedule"})
    assert schedule(tuning="t.json") == schedule()
    write_tuning({key: schedule(target=at_rank(-1))}, device="another device")
    assert schedule(tuning="t.json") == schedule()
    assert "t.json holds nothing for" in caplog.text


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ('{"weft_tuning": 2}', "version 2 needs a newer Weft"),
        ('{"weft_tuning": 1, "devices": {"GPU": {"fusions": {"a": 1}}}}', "'fusions' must map"),
        ('{"weft_tuning": 1, "devi', "damaged"),
        ('{"weft_tuning": "1"}', 'must be a version such as 1, got "1"'),
        ("[]", "not a tuning file"),
    ],
)
def test_a_bad_file_is_refused_and_left_alone(cli, text, phrase):
    Path("t.json").write_text(text)
    cli("bench", "model.onnx", "--tuning", "t.json").refused("t.json", phrase)
    cli("tune", "model.onnx", "-o", "t.json").refused("t.json", phrase)
    assert Path("t.json").read_text() == text


def test_what_cannot_be_tuned_is_refused(cli):
    cli("tune", "model.onnx", "-o", "t.json", "--target", "baseline").refused("'baseline'")
    cli("tune", "model.onnx", "-o", "t.json", "--device", "reference").refused("interpreter")
    cli("tune", "model.onnx", "-o", "missing/t.json").refused("folder does not exist")
    cli("bench", "model.onnx", "--tuning", "t.json").refused("cannot read t.json")
    cli("compile", "model.onnx", "-o", "model.weft").succeeded()
    cli("tune", "model.weft", "-o", "t.json").refused("already compiled")
    cli("bench", "model.weft", "--tuning", "t.json").refused("already compiled")
    assert cli("tune", "model.onnx", "-o", "t.json", "--seconds", "0").status == 2


def test_the_profile_has_floors_and_a_trace(cli):
    report = json.loads(
        cli("bench", "model.onnx", "--runs", 1, "--trace", "trace.json", "--json").succeeded()
    )
    (dispatch,), ceilings = report["dispatch_list"], report["ceilings"]
    assert dispatch["bytes"] >= 2 * X.nbytes + WEIGHTS.nbytes  # Packed weights may be padded.
    work = (
        dispatch["bytes"] / ceilings["bytes_per_second"],
        dispatch["flops"] / ceilings["flops_per_second"],
    )
    assert dispatch["floor_us"] == pytest.approx(ceilings["dispatch_us"] + 1e6 * max(work))
    assert dispatch["floor_share"] == pytest.approx(dispatch["floor_us"] / dispatch["device_us"])
    assert TRACE.includes(Path("trace.json"))  # So the next run may replace it.
    _, event = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert (event["ph"], event["name"], event["ts"]) == ("X", "matmul", 0)
    assert event["dur"] == pytest.approx(dispatch["device_us"], abs=1e-3)
