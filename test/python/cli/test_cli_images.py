"""Images as inputs of the `weft` command."""

import numpy as np
import pytest
from PIL import ExifTags, Image

import harness
from onnx_models import one_node

PIXELS = harness.random((6, 5, 3), "uint8")
GREY = PIXELS[..., 0]


@pytest.fixture
def feed(cli):
    """Runs a model that returns its input, and gives the command's outcome."""

    def run(path, shape, dtype="uint8", *options):
        one_node("same.onnx", "Identity", np.empty(shape, dtype))
        options = ("--device", "reference", "--output-dir", ".", *options)
        return cli("run", "same.onnx", "--input", path, *options)

    Image.fromarray(PIXELS).save("image.png")
    return run


@pytest.fixture
def decode(feed):
    def run(*arguments):
        feed(*arguments).succeeded()
        return np.load("output_0.npy")

    return run


@pytest.mark.parametrize(
    "wanted",
    [PIXELS, PIXELS[None], PIXELS.transpose(2, 0, 1), PIXELS.transpose(2, 0, 1)[None]],
    ids=["HWC", "NHWC", "CHW", "NCHW"],
)
def test_an_image_takes_the_layout_of_the_input(decode, wanted):
    np.testing.assert_array_equal(decode("image.png", wanted.shape), wanted)
    harness.assert_close(decode("image.png", wanted.shape, "float32"), wanted / 255)


def test_one_channel_is_grey(decode):
    got = decode("image.png", (1, 1, 6, 5))
    np.testing.assert_allclose(got[0, 0], PIXELS @ [0.299, 0.587, 0.114], atol=0.51)


def test_mean_and_std_follow_the_order_of_bgr(decode):
    options = ["--bgr", "--mean", "0.1,0.2,0.3", "--std", "0.5"]
    wanted = (PIXELS[..., ::-1] / 255 - [0.1, 0.2, 0.3]) / 0.5
    harness.assert_close(decode("image.png", PIXELS.shape, "float32", *options), wanted)


def test_another_size_needs_resize(feed, decode):
    feed("image.png", (12, 10, 3)).refused("6x5", "12x10", "--resize")
    wanted = Image.fromarray(PIXELS).resize((10, 12), Image.Resampling.BILINEAR)
    np.testing.assert_array_equal(decode("image.png", (12, 10, 3), "uint8", "--resize"), wanted)


@pytest.mark.parametrize(
    ("name", "image", "wanted"),
    [
        ("IMAGE.BMP", Image.fromarray(PIXELS), PIXELS),
        ("image.tiff", Image.fromarray(PIXELS), PIXELS),
        ("alpha.png", Image.fromarray(PIXELS).convert("RGBA"), PIXELS),
        ("palette.png", Image.fromarray(PIXELS).quantize(), PIXELS),
        ("grey.png", Image.fromarray(GREY), np.dstack([GREY] * 3)),
        ("16-bit.png", Image.fromarray(GREY.astype(np.uint16) * 257), np.dstack([GREY] * 3)),
        ("16-bit.pgm", Image.fromarray(GREY.astype(np.uint16) * 257), np.dstack([GREY] * 3)),
        ("1-bit.png", Image.fromarray(GREY > 99), np.dstack([(GREY > 99) * 255] * 3)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_images_as_people_save_them(decode, name, image, wanted):
    image.save(name)
    np.testing.assert_array_equal(decode(name, wanted.shape), wanted)


def test_a_photograph_is_turned_upright(decode):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(PIXELS)).save("sideways.png", exif=exif)
    np.testing.assert_array_equal(decode("sideways.png", PIXELS.shape), PIXELS)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([(2, 3, 6, 5)], "cannot tell how an image fits"),
        ([(6, 5, 3), "int8"], "cannot hold an image"),
        ([(6, 5, 3), "uint8", "--mean", "0.5"], "need a float input"),
        ([(6, 5, 3), "float32", "--mean", "0.5,0.5"], "--mean has 2 numbers"),
        ([(6, 5, 3), "float32", "--std", "0"], "--std must not be zero"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_image_that_does_not_fit_is_refused(feed, arguments, cause):
    feed("image.png", *arguments).refused("image.png", cause)
