"""What weft inspect tells of fusion and memory, its page, and weft export."""

import ctypes
import json
import struct
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import harness
import validation
import weft
from harness import random
from onnx_models import ModelBuilder
from weft import ops

HOSTILE = '<script>alert("é")</script>'


@pytest.fixture
def program(cli):
    """Three products, each too large to be a stage of the next."""
    model = ModelBuilder()
    x = model.input(HOSTILE, (64, 512))
    for index in range(3):
        x = model.Relu(model.MatMul(x, random((512, 512), seed=index), name=f"{HOSTILE}{index}"))
    model.save("model.onnx", x)
    cli("compile", "model.onnx", "--target", "baseline", "-o", "model.weft").succeeded()
    return "model.weft"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def find(self, wanted):
        return [attributes for tag, attributes in self.tags if tag == wanted]


def refusals(function, *inputs, **options):
    program = weft.jit(function).compile(*inputs, **{"target": "baseline"} | options)
    return " ".join(" ".join(x["refusals"]) for x in harness.describe(program)["dispatch_list"])


def test_each_rule_says_why_it_does_not_apply():
    x, image = weft.Spec((256, 256)), weft.Spec((512, 512), "uint8")
    assert refusals(lambda x: ops.relu(x @ x), x) == ""
    assert "fusion is off" in refusals(lambda x: ops.relu(x @ x), x, fuse=False)
    assert "its source is a reduction" in refusals(lambda x: x @ x @ x, x)
    assert "one element to one" in refusals(lambda x: (x @ x)[1:] - (x @ x)[:-1], x)
    assert "too many buffers" in refusals(lambda *xs: sum(xs), *[x] * 6)
    assert "too wide a halo" in refusals(lambda x: ops.erode(x, iterations=6), image)


def test_the_listing_has_refusals_and_the_memory_plan(cli, program):
    lines = cli("inspect", program).succeeded().splitlines()
    assert "no epilogue: it is a reduction, with loops of its own: 1, 2" in lines
    plan = [line.split() for line in lines[lines.index("The arena") + 2 :]]
    assert plan == [["0", "131,072", "0", "1"], ["131,072", "131,072", "1", "2"]]


def test_the_page_needs_nothing_else_and_keeps_names_as_text(cli, program):
    cli("inspect", program, "--html", "page.html").succeeded()
    text = Path("page.html").read_text(encoding="utf-8")
    page = Page(text)
    assert f"{HOSTILE}2" in page.text
    assert "its source is cheaper as the epilogue" in page.text
    assert not page.find("script") + page.find("link") + page.find("img")
    assert len(page.find("rect")) == 2
    assert {x["href"] for x in page.find("a")} <= {f"#{x.get('id')}" for x in page.find("tr")}
    assert cli("inspect", program, "--html").succeeded() == text


def test_the_page_shows_the_times_of_a_profile(cli, program):
    profile = json.loads(cli("bench", program, "--profile", "--runs", 1, "--json").succeeded())
    for dispatch, time in zip(profile["dispatch_list"], (10, 20, 40), strict=True):
        dispatch["device_us"] = time
    Path("profile.json").write_text(json.dumps(profile), "utf-16")
    page = Page(cli("inspect", program, "--html", "--profile", "profile.json").succeeded())
    assert "70.0 µs" in page.text
    bars = [x["style"] for x in page.find("div") if x.get("class") == "bar"]
    assert bars == ["width: 25.0%", "width: 50.0%", "width: 100.0%"]

    profile["dispatch_list"].pop()
    Path("profile.json").write_text(json.dumps(profile))
    cli("inspect", program, "--html", "--profile", "profile.json").refused("another program")
    cli("inspect", program, "--html", "--profile", program).refused("weft bench --profile")
    cli("inspect", program, "--html", program).refused("would overwrite")


def test_a_released_file_is_drawn_without_a_plan(cli):
    released = harness.RELEASED / "convolution.weft"
    page = Page(cli("inspect", released, "--html").succeeded())
    assert "conv2d" in page.text
    assert not page.find("svg")


def reassemble(folder):
    """A .weft file of nothing but an export, as an engine would read it."""
    export = json.loads((folder / "program.json").read_text())

    def tensor(each):
        initial = list((folder / each["initial"]).read_bytes()) if each.get("initial") else None
        fields = {"name": each["name"], "type": each["type"].upper(), "shape": each["shape"]}
        return fields | {"initial": initial}

    def dispatch(each):
        bindings = [
            {"space": x["space"].title().replace("_", ""), "size": x["bytes"]}
            | {key: x[key] for key in ("index", "offset")}
            for x in each["bindings"]
        ]
        return each | {
            "groups": dict(zip("xyz", each["groups"], strict=True)),
            "bindings": bindings,
        }

    counts = {each["kernel"]: len(each["bindings"]) for each in export["dispatches"]}
    kernels = [
        {
            "spirv": np.fromfile(folder / each.pop("file"), "<u4").tolist(),
            "binding_count": counts[i],
        }
        | each
        for i, each in enumerate(export["kernels"])
    ]
    description = {key: list(map(tensor, export[key])) for key in ("inputs", "outputs", "states")}
    description |= {"kernels": kernels, "dispatches": list(map(dispatch, export["dispatches"]))}
    description |= {key: export.get(key, 0) for key in ("arena_bytes", "counter_bytes")}
    Path("again.json").write_text(json.dumps(description))
    schema = harness.ROOT / "include/weft/Format/Program.fbs"
    subprocess.run(["flatc", "--binary", schema, "again.json"], check=True)

    parts = Path("again.bin").read_bytes(), (folder / export["weights"]).read_bytes()
    body, xxh3 = b"".join(parts), ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    xxh3.restype = ctypes.c_uint64
    checksum = xxh3(body, ctypes.c_size_t(len(body)))
    header = struct.pack("<4sIQQQ", b"WEFT", 1, checksum, *map(len, parts))
    Path("again.weft").write_bytes(header + body)
    return weft.load("again.weft", device=harness.DEVICE)


def test_an_export_is_all_that_running_needs(cli):
    first, matrix, x = random(8), random((8, 8)), random((5, 8))
    total = weft.State(first)

    def step(x):
        total.assign(total.value + ops.reduce(x @ matrix, "sum", axes=[0]))
        return x - total.value

    weft.jit(step, fuse=False, device=harness.DEVICE).compile_shapes(x[:2], x).save("step.weft")
    cli("export", "step.weft", "--output-dir", "out/step", "--variant", 2).succeeded()
    if validation.SPIRV_VAL:
        assert not validation.spirv_errors(Path("out/step/kernel_0.spv").read_bytes())
    again = reassemble(Path("out/step"))
    for runs in (1, 2):
        harness.assert_close(again(x), x - first - runs * (x @ matrix).sum(0))
    cli("export", "step.weft", "--output-dir", "out", "--variant", 3).refused("2 set(s)")
    cli("export", "step.weft", "--output-dir", "step.weft").refused("cannot make")
