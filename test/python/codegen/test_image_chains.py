"""Random chains of image operators give the same bits fused, unfused and interpreted.

WEFT_TEST_CHAINS sets how many there are.
"""

import os
from random import Random

import numpy as np
import pytest

import harness
import weft
from weft import ops

CHAINS = int(os.environ.get("WEFT_TEST_CHAINS", "16"))
EXTENTS = [1, 1, 2, 3, 5, 7, 13, 16, 31, 32, 48, 67, 127, 256]
BORDERS = ["undefined", "constant", "replicate", "replicate", "reflect101"]


class Chain:
    """Each step makes a uint8 image of the latest one, and of earlier ones like it."""

    def __init__(self, seed, undefined=("undefined", 0)):
        self.rng, self.undefined, self.images, self.level = Random(seed), undefined, [], None

    def __call__(self, first, second, level):
        self.images, self.level = [second, first], level
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        steps += [self.step_blur, self.step_morphology] * 2
        for _ in range(self.rng.randint(2, 6)):
            self.images.append(self.rng.choice(steps)(self.images[-1]))
        return self.images[-1], *self.rng.sample(self.images[2:-1], self.rng.randint(0, 1))

    def border(self):
        border = self.rng.choice(BORDERS), self.rng.choice([0, 77, 255])
        return self.undefined if border[0] == "undefined" else border

    def rounding(self):
        return self.rng.choice(["truncate", "nearest"])

    def other(self, x):
        return self.rng.choice([y for y in self.images[:-1] if y.shape == x.shape] or [~x])

    def matrix(self, choices):
        rows, columns = self.rng.randint(1, 4), self.rng.randint(1, 5)
        return np.reshape(self.rng.choices(choices, k=rows * columns), (rows, columns))

    def step_blur(self, x):
        blur = self.rng.choice([ops.box3x3, ops.gaussian3x3, ops.gaussian5x5])
        return blur(x, *self.border(), self.rounding())

    def step_morphology(self, x):
        operator = self.rng.choice([ops.dilate, ops.erode, ops.median])
        if self.rng.random() < 0.7:
            return operator(x, *self.border())
        mask = self.matrix([0, 1])
        mask.flat[self.rng.randrange(mask.size)] = 1
        return operator(x, *self.border(), mask=mask)

    def step_convolve(self, x):
        weights = self.matrix(range(-3, 7))
        return ops.convolve(x, weights, *self.border(), scale=0, rounding=self.rounding())

    def step_edges(self, x):
        gradient = self.rng.choice([ops.sobel3x3, ops.scharr3x3])(x, *self.border())
        if self.rng.random() < 0.3:
            return ops.phase(*gradient, self.rng.choice(["signed", "unsigned"]))
        length = ops.magnitude(*gradient, self.rng.choice(["l1", "l2"]))
        return ops.convert_depth(length, "uint8", 2, self.rng.choice(["saturate", "wrap"]))

    def step_pair(self, x):
        operators = [ops.absdiff, ops.add_saturate, ops.sub_saturate, ops.bitwise_xor]
        return self.rng.choice(operators)(x, self.other(x))

    def step_accumulate(self, x):
        return ops.accumulate_weighted(self.other(x), x, self.rng.random(), self.rounding())

    def step_threshold(self, x):
        return ops.threshold(x, self.rng.choice([self.level, 100])) & self.other(x)

    def step_lookup(self, x):
        return ops.lookup(x, np.uint8(self.rng.sample(range(256), 256)))

    def step_color(self, x):
        if x.ndim == 2 or x.shape[-1] == 1:
            return ops.combine_channels([x, self.other(x), ~x])
        if x.shape[-1] == 2:
            return ops.extract_channel(x, 1)
        source, middle = "bgra"[: x.shape[-1]], self.rng.choice(["grey", "nv12", "i420"])
        standard = self.rng.choice(["bt601", "bt709"]), self.rng.choice(["full", "limited"])
        y = ops.convert_color(x, source, middle, *standard, self.rounding())
        return y if middle == "grey" else ops.convert_color(y, middle, "rgba", *standard)

    def step_geometry(self, x):
        size, own = self.rng.choices(EXTENTS[:-2], k=2), x.shape[x.ndim == 4 :][:2]
        match self.rng.choice(["nearest", "bilinear", "area", "crop", "letterbox", "warp"]):
            case "crop":
                origin = [self.rng.randrange(min(extent, 4)) for extent in own]
                return ops.crop(x, origin, np.subtract(own, origin))
            case "letterbox":
                return ops.letterbox(x, size, 114)[0]
            case "warp":
                noise = [[self.rng.gauss(0, scale) for scale in (0.2, 0.2, 2)] for _ in range(3)]
                matrix = np.eye(3) + np.multiply(noise, [[1], [1], [0.02]])
                return ops.warp_perspective(x, matrix, None, "bilinear", *self.border())
            case method:
                return ops.resize(x, size, method, rounding=self.rounding())


def make_inputs(seed):
    rng = Random(-seed)
    size, channels = rng.choices(EXTENTS, k=2), rng.randint(1, 4)
    shape = rng.choice([size, size, [*size, channels], [rng.randint(1, 3), *size, channels]])
    return *(harness.random(tuple(shape), "uint8", i) for i in range(2)), np.uint8(120)


def compile_chain(seed, undefined=("undefined", 0), **options):
    return weft.jit(lambda *x: Chain(seed, undefined)(*x)).compile(*make_inputs(seed), **options)


@pytest.mark.parametrize("seed", range(CHAINS))
def test_a_chain_gives_the_same_bits_however_it_runs(seed):
    inputs, target = make_inputs(seed), "baseline" if seed % 4 == 3 else None
    wanted = compile_chain(seed, device="reference")(*inputs)
    for fuse in (True, False):
        program = compile_chain(seed, device=harness.DEVICE, target=target, fuse=fuse)
        for got, want in zip(program(*inputs), wanted, strict=True):
            np.testing.assert_array_equal(got, want, f"with fuse={fuse}:\n{program.mlir()}")


@pytest.mark.parametrize("seed", range(4 * CHAINS))
def test_no_undefined_pixel_reaches_the_valid_region(seed):
    inputs = make_inputs(seed)
    regions = compile_chain(seed, target="baseline").valid_regions
    dark, bright = (
        compile_chain(seed, ("constant", value), device="reference")(*inputs) for value in (0, 255)
    )
    for region, one, other in zip(regions, dark, bright, strict=True):
        np.testing.assert_array_equal(one[region], other[region])


def test_a_program_reports_its_valid_regions(cli):
    @weft.jit
    def edges(x):
        smooth = ops.gaussian5x5(ops.convert_color(x, "rgb", "grey"), "undefined")
        mask = ops.threshold(ops.magnitude(*ops.sobel3x3(smooth, "undefined")), 40)
        return mask, ops.dilate(x), ops.histogram(smooth), ops.mean_stddev(smooth)[0]

    edges.compile(weft.Spec((10, 20, 3), "uint8"), target="baseline").save("edges.weft")
    assert weft.load("edges.weft").valid_regions == (
        np.s_[3:7, 3:17],
        np.s_[0:10, 0:20, 0:3],
        (np.s_[0:0],),
        (False,),
    )
    text = cli("inspect", "edges.weft").succeeded()
    assert "'output_0' uint8[10, 20], valid in [3:7, 3:17]\n" in text
    assert "'output_1' uint8[10, 20, 3]\n" in text
    assert "'output_2' uint32[256], valid nowhere\n" in text
