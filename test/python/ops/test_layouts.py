"""Named orders of axes, against NumPy's einsum."""

import itertools

import numpy as np
import pytest

import oracles
import weft
from harness import assert_close, random
from weft import ops

FAMILIES = [("NHWC", "NCHW"), ("HWC", "CHW"), ("KHWC", "KCHW", "HWCK", "HWKC", "CHWK", "CKHW")]
IMAGES, WEIGHTS = FAMILIES[0] + FAMILIES[1], FAMILIES[2]
WINDOW = {"pad": (1, 0, 1, 1), "stride": (2, 1)}


def arrange(array, source, target):
    """Drops an axis of extent 1 that `target` lacks."""
    return np.ascontiguousarray(np.einsum(f"{source}->{target}", array))


@pytest.mark.parametrize(("source", "family"), [(s, f) for f in FAMILIES for s in f])
def test_each_pair_converts_and_comes_back(check, source, family):
    x = random((2, 3, 4, 5)[: len(source)], "int16")

    def convert(x):
        there = [ops.convert_layout(x, source, target) for target in family]
        return *there, *map(ops.convert_layout, there, family, itertools.repeat(source))

    check(convert, x, expected=(*(arrange(x, source, t) for t in family), *[x] * len(family)))


@pytest.mark.parametrize(("layout", "weights_layout"), [*zip(itertools.cycle(IMAGES), WEIGHTS)])
@pytest.mark.parametrize("constant", [True, False], ids=["constant", "input"])
def test_a_convolution_is_one_dispatch_in_any_layout(check, layout, weights_layout, constant):
    x, w, bias = random((1, 9, 8, 6)), random((10, 3, 2, 3)), random((10,))
    wanted = arrange(oracles.conv2d(x, w, bias, groups=2, **WINDOW), "NHWC", layout)
    x, w = arrange(x, "NHWC", layout), arrange(w, "KHWC", weights_layout)

    def convolve(x, weights=w):
        layouts = {"layout": layout, "weights_layout": weights_layout}
        return ops.conv2d(x, weights, bias, groups=2, **WINDOW, **layouts)

    assert check(convolve, *([x] if constant else [x, w]), expected=wanted).dispatches == 1


@pytest.mark.parametrize(
    ("weights_layout", "k", "c"), [("HWKC", 3, 2), ("CHWK", 6, 1), ("KCHW", 6, 1), ("CKHW", 3, 2)]
)
def test_depthwise_weights_as_frameworks_store_them(check, weights_layout, k, c):
    x, planes = random((2, 6, 5, 3)), random((3, 2, 6))
    w = arrange(planes.reshape(3, 2, k, c), "HWKC", weights_layout)
    wanted = oracles.depthwise_conv2d(x, planes, depth_multiplier=2, **WINDOW)

    def convolve(x):
        layouts = {"layout": "NCHW", "weights_layout": weights_layout}
        return ops.depthwise_conv2d(x, w, depth_multiplier=2, **WINDOW, **layouts)

    x, wanted = arrange(x, "NHWC", "NCHW"), arrange(wanted, "NHWC", "NCHW")
    assert check(convolve, x, expected=wanted).dispatches == 1


@pytest.mark.parametrize("layout", IMAGES)
def test_pooling_in_any_layout(check, layout):
    x = random((1, 7, 6, 3))
    wanted = oracles.windows(x, (3, 2), padding=-np.inf, **WINDOW).max(axis=(4, 5))

    def pool(x):
        return ops.pool2d(x, "max", (3, 2), **WINDOW, layout=layout)

    x, wanted = arrange(x, "NHWC", layout), arrange(wanted, "NHWC", layout)
    assert check(pool, x, expected=wanted).dispatches == 1


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: ops.convert_layout(x, "NCHW", "KCHW"), "the same axes, got NCHW and KCHW"),
        (lambda x: ops.convert_layout(x, "CHW", "HWC"), "an input of rank 3 for CHW"),
        (lambda x: ops.convert_layout(x, "nchw", "NHWC"), "source must be one of NHWC, NCHW"),
        (lambda x: ops.conv2d(x, x, weights_layout="NCHW"), "filter_layout of weights, got NCHW"),
        (lambda x: ops.pool2d(x, "max", 1, layout="KCHW"), "input_layout of images, got KCHW"),
    ],
)
def test_wrong_layouts_are_refused(function, message):
    with pytest.raises(weft.Error, match=message):
        weft.jit(function, device="reference")(random((1, 2, 3, 4)))


@pytest.fixture
def model(tmp_path):
    """A file whose input x and first output are NCHW, and a function that gives its outputs."""
    w = random((4, 3, 3, 3))

    def network(x, gain):
        return ops.conv2d(x, w, layout="NCHW"), -gain

    specs = weft.Spec((2, 3, 6, 7), "float32"), weft.Spec((5,), "float32")
    (tmp_path / "model.mlir").write_text(
        weft.jit(network).compile(*specs, device="reference").mlir()
    )
    return tmp_path / "model.mlir", lambda image, gain: (oracles.conv2d(image, w), -gain)


@pytest.mark.parametrize("output", ["nchw:nhwc", {"output_0": "NCHW:NHWC"}])
def test_a_model_takes_and_gives_another_layout(check, model, output):
    (path, compute), inputs = model, (random((2, 6, 7, 3)), random((5,)))
    loaded = weft.load(path, input_layout="NCHW:NHWC", output_layout=output)
    assert check(loaded, *inputs, expected=compute(*inputs)).dispatches == 2


def test_the_command_compiles_for_another_layout(cli, model):
    (path, compute), image, gain = model, random((2, 6, 7, 3)), random((5,))
    np.save("image.npy", image)
    np.save("gain.npy", gain)
    cli("compile", path, "--input-layout", "x=NCHW:NHWC", "-o", "model.weft").succeeded()
    inputs = "--input", "image.npy", "--input", "gain.npy"
    cli("run", "model.weft", *inputs, "--output-dir", "out").succeeded()
    assert_close(np.load("out/output_0.npy"), arrange(compute(image, gain)[0], "NHWC", "NCHW"))
    cli("run", "model.weft", *inputs, "--output-layout", "NCHW:NHWC").refused("layouts are fixed")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--input-layout", "NHWC"], "the model's layout and the program's, such as NCHW:NHWC"),
        (["--input-layout", "NCHW:HWC"], "NCHW and HWC do not have the same axes"),
        (["--input-layout", "gain=NCHW:NHWC"], "no input 'gain' with the axes NCHW; it has 'x'"),
        (["--output-layout", "CHW:HWC"], "no output with the axes CHW; it has 'output_0'"),
        (["--input-layout", "NCHW:NHWC"] * 2, "--input-layout is given twice"),
    ],
)
def test_layouts_that_do_not_fit_a_model_are_refused(cli, model, arguments, message):
    cli("import", model[0], *arguments).refused(message)
