"""Images, to the layout, size and type of a model's input and from its output."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from weft._error import Error
from weft._formats.decoding import ImageKeywords
from weft._ir.ports import Port
from weft._types import Array, as_array

_LAYOUTS = {2: ["HW"], 3: ["HWC", "CHW"], 4: ["NCHW", "NHWC"]}
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}


def decode_image(data: bytes, port: Port, options: ImageKeywords) -> Array:
    image = _open(data)
    layout, extents = _choose_layout(port, image)
    size = (extents["W"] or image.width, extents["H"] or image.height)
    if size != image.size and not options.get("resize"):
        raise Error(
            f"the image is {image.height}x{image.width} (height by width), but input "
            f"'{port.name}' takes {size[1]}x{size[0]}: add --resize to scale it"
        )
    pixels, white = _read_pixels(image, extents.get("C") or 1, size)
    if options.get("bgr") and pixels.shape[2] >= 3:
        pixels[..., :3] = pixels[..., 2::-1].copy()
    values = _to_element_type(pixels, white, port, options)[None]
    axes = ["NHWC".index(letter) for letter in layout]
    moved = np.moveaxis(values, axes, range(len(axes)))
    return as_array(moved.reshape(moved.shape[: len(axes)]))


def encode_png(array: Array, *, bgr: bool) -> bytes | None:
    """None unless the array is one image, of uint8, bool, or floats from 0 to 1."""
    pixels = array[0] if array.ndim == 4 and len(array) == 1 else array
    if pixels.ndim == 3 and pixels.shape[2] not in _MODES:
        pixels = np.moveaxis(pixels, 0, 2)
    if pixels.dtype.kind in "fb":
        pixels = np.rint(np.nan_to_num(pixels).clip(0, 1) * 255).astype(np.uint8)
    if pixels.ndim not in (2, 3) or pixels.dtype != np.uint8 or not pixels.size:
        return None
    pixels = np.array(np.atleast_3d(pixels))
    if pixels.shape[2] not in _MODES:
        return None
    if bgr and pixels.shape[2] >= 3:
        pixels[..., :3] = pixels[..., 2::-1].copy()
    buffer = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(buffer, "PNG")
    return buffer.getvalue()


def _open(data: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(data))
        ImageOps.exif_transpose(image, in_place=True)
    except UnidentifiedImageError:
        raise Error("neither a .npy file nor an image") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise Error(f"cannot decode the image: {error}") from None
    return image


def _choose_layout(port: Port, image: Image.Image) -> tuple[str, dict[str, int | None]]:
    shape = [extent if isinstance(extent, int) else None for extent in port.shape or ()]
    layouts = [(name, dict(zip(name, shape, strict=True))) for name in _LAYOUTS.get(len(shape), [])]
    fitting = [(n, e) for n, e in layouts if e.get("C", 1) in _MODES and e.get("N") in (None, 1)]
    if len(fitting) > 1:
        fitting = [(n, e) for n, e in fitting if (e["W"], e["H"]) == image.size]
    if len(fitting) != 1 and not (fitting and len(shape) == 3):  # Rank 3 is HWC if in doubt.
        raise Error(
            f"cannot tell how an image fits input '{port.name}' ({port}): it needs one image "
            "with 1, 3 or 4 channels, first or last. Give --shape, or a .npy file"
        )
    return fitting[0]


def _read_pixels(image: Image.Image, channels: int, size: tuple[int, int]) -> tuple[Array, int]:
    """The pixels as [H, W, C], and the value of white."""
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        # Pillow's own conversion would clip these to 255.
        grey = Image.fromarray(np.asarray(image, np.float32)).resize(
            size, Image.Resampling.BILINEAR
        )
        pixels = np.repeat(np.asarray(grey)[..., None], channels, axis=2)
        pixels[..., 3:] = 65535
        return pixels, 65535
    if image.mode in ("I", "F"):
        raise Error("an image of 32-bit values has no known range: save it as a .npy file")
    try:
        coloured = image.convert("RGBA") if image.mode == "P" else image
        converted = coloured.convert(_MODES[channels])
    except ValueError as error:
        raise Error(f"cannot decode the image: {error}") from None
    return np.atleast_3d(np.array(converted.resize(size, Image.Resampling.BILINEAR))), 255


def _to_element_type(pixels: Array, white: int, port: Port, options: ImageKeywords) -> Array:
    if port.dtype.kind == "f":
        mean = _per_channel("--mean", options.get("mean"), 0, pixels.shape[2])
        std = _per_channel("--std", options.get("std"), 1, pixels.shape[2])
        if not std.all():
            raise Error("--std must not be zero")
        return as_array(((pixels / white - mean) / std).astype(port.dtype))
    if options.get("mean") is not None or options.get("std") is not None:
        raise Error(f"--mean and --std need a float input, but '{port.name}' is {port.dtype}")
    if not np.can_cast(np.uint8, port.dtype):
        raise Error(f"input '{port.name}' is {port.dtype}, which cannot hold an image's 0 to 255")
    top = min(white, np.iinfo(port.dtype).max) if port.dtype.kind == "u" else 255
    return as_array(np.rint(pixels * (top / white)).astype(port.dtype))


def _per_channel(
    option: str, given: float | Sequence[float] | None, default: int, channels: int
) -> Array:
    numbers = np.ravel(default if given is None else given)
    if len(numbers) not in (1, channels):
        raise Error(f"{option} has {len(numbers)} numbers, but the input has {channels} channel(s)")
    return numbers
