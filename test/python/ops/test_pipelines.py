"""Whole camera pipelines, and the examples that show them."""

import json
import re
import runpy
import sys

import cv2
import numpy as np
import onnxruntime
import pytest

import harness
import validation
import weft
from harness import random
from motion import motion, numpy_blur, numpy_motion
from weft import ops


@pytest.fixture
def video(corpus):
    paths = sorted((corpus / "video" / "person_walk").glob("*.png"))
    assert len(paths) == 64
    return paths[0].parent, [cv2.cvtColor(cv2.imread(str(p)), cv2.COLOR_BGR2GRAY) for p in paths]


def run_example(name, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(harness.ROOT / "examples" / name), run_name="__main__")


@pytest.mark.parametrize("shape", [(1, 1), (1, 37), (23, 19), (48, 64)], ids=str)
def test_motion_is_one_dispatch(check, shape):
    frame, background = random(shape, "uint8") // 2, random(shape, "uint8", seed=1) // 2
    program = check(motion, frame, background, expected=numpy_motion(frame, background))
    assert program.dispatches == 1


@pytest.mark.parametrize("shape", [(1080, 1920), (2160, 3840), (1080, 1920, 3)], ids=str)
@pytest.mark.parametrize("target", ["baseline", "nvidia"])
def test_motion_is_one_dispatch_at_camera_sizes(shape, target):
    frame = weft.Spec(shape, "uint8")
    assert weft.jit(motion).compile(frame, frame, target=target).dispatches == 1


@pytest.mark.parametrize("shape", [(50, 64), (37, 43)], ids=str)
def test_motion_in_the_large_tiles_of_a_busy_device(shape):
    frame, background = random(shape, "uint8") // 2, random(shape, "uint8", seed=1) // 2
    tiles = set()
    for rank in (0, 4, 8):
        target = harness.device_description() | {"unroll_limit": 44, "schedule_rank": -1 - rank}
        program = harness.check(motion, frame, background, target=json.dumps(target))
        tiles.add(harness.describe(program)["dispatch_list"][0]["schedule"])
    assert any(re.search(r"tile = \[[248], (8|16)\]", tile) for tile in tiles)


def test_a_long_chain_is_split(check):
    program = check(
        lambda x: ops.dilate(ops.gaussian5x5(x), iterations=8), random((30, 40), "uint8")
    )
    assert 1 < program.dispatches < 6


def test_stencils_with_gathers_between_them_do_not_multiply_their_code():
    def chain(x, first, second):
        x = ops.remap(ops.dilate(ops.erf(x), size=4), first)
        x = ops.box3x3(ops.remap(x, second, "nearest"))
        return ops.box3x3(ops.transpose(x, (1, 0, 2)))

    positions = random((8, 8, 2))
    program = weft.jit(chain).compile(random((8, 8, 3)), positions, positions, target="nvidia")
    for kernel in validation.kernels(program._binary):
        assert len(list(validation.instructions(kernel))) < 10_000


def test_motion_over_a_video_with_its_background_as_state(video):
    _, frames = video
    background, wanted = weft.State(frames[0]), frames[0]

    @weft.jit(device=harness.DEVICE)
    def step(frame):
        mask, updated = motion(frame, background.value)
        background.assign(updated)
        return mask

    moved = []
    for frame in frames:
        mask, wanted = numpy_motion(frame, wanted)
        np.testing.assert_array_equal(step(frame), mask)
        moved.append(mask.any())
    np.testing.assert_array_equal(background.numpy(), wanted)
    assert step.compile(frames[0]).dispatches == 1
    assert moved[-1]


def test_rows_with_a_pitch_cost_nothing(check):
    rows = random((9, 64), "uint8")
    image = rows[:, :57].reshape(9, 19, 3)
    program = check(
        lambda x: ops.dilate(x[:, :57].reshape(9, 19, 3)),
        rows,
        expected=cv2.dilate(image, np.ones((3, 3), np.uint8)),
    )
    assert program.dispatches == 1


def preprocess(nv12):
    image, _, _ = ops.letterbox(ops.convert_color(nv12, "nv12", "rgb"), (240, 320))
    return ((image.astype("float32") - 127) / 128).transpose(2, 0, 1)[None]


@pytest.mark.parametrize(("precision", "tolerance"), [(None, 1e-4), ("f16", 2e-2)])
def test_nv12_to_a_detectors_outputs(corpus, precision, tolerance):
    path = corpus / "onnx_ultraface_rfb320" / "model.onnx"
    photograph = cv2.resize(cv2.imread(str(corpus / "images" / "astronaut.png")), (1920, 1080))
    i420 = cv2.cvtColor(photograph, cv2.COLOR_BGR2YUV_I420)
    nv12 = np.vstack([i420[:1080], i420[1080:].reshape(2, -1).T.reshape(540, 1920)])

    model = weft.load(path, device=harness.DEVICE, precision=precision)
    program = weft.jit(lambda x: model(preprocess(x))).compile(nv12, device=harness.DEVICE)
    assert program.dispatches <= model.compile().dispatches + 1
    assert len(harness.describe(program)["inputs"]) == 1
    if precision:  # It holds for the model, though not for the function around it.
        weight_bytes = [harness.describe(p)["weight_bytes"] for p in (program, model.compile())]
        assert weight_bytes[0] < 1.2 * weight_bytes[1]

    tensor = weft.jit(preprocess, device="reference")(nv12)
    wanted = onnxruntime.InferenceSession(path).run(None, {"input": tensor})
    for got, want in zip(program(nv12), wanted, strict=True):
        assert harness.relative_error(got, want) < tolerance


def test_the_motion_example_on_a_folder(video, tmp_path, monkeypatch):
    folder, frames = video
    run_example("motion.py", monkeypatch, folder, tmp_path)
    background = numpy_blur(frames[0])
    for number, frame in enumerate(frames):
        mask, background = numpy_motion(frame, background)
        written = cv2.imread(str(tmp_path / f"mask_{number:05}.png"), cv2.IMREAD_UNCHANGED)
        np.testing.assert_array_equal(written, mask)


def test_the_motion_example_on_a_video_file(tmp_path, monkeypatch):
    writer = cv2.VideoWriter(str(tmp_path / "in.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (64, 48))
    for brightness in (0, 0, 200):
        writer.write(np.full((48, 64, 3), brightness, np.uint8))
    writer.release()
    run_example("motion.py", monkeypatch, tmp_path / "in.avi", tmp_path / "out")
    masks = [cv2.imread(str(path)).mean() for path in sorted((tmp_path / "out").iterdir())]
    assert masks == [0, 0, 255]
    with pytest.raises(SystemExit, match="found no frames"):
        run_example("motion.py", monkeypatch, tmp_path / "missing.avi", tmp_path / "out")


def test_the_face_example_finds_the_astronaut(corpus, tmp_path, monkeypatch, capfd):
    model = corpus / "onnx_ultraface_rfb320" / "model.onnx"
    run_example("faces.py", monkeypatch, model, corpus / "images/astronaut.png", tmp_path / "o.png")
    (line,) = capfd.readouterr().out.splitlines()
    _, left, top, width, height = map(int, re.findall(r"\d+", line))
    side = cv2.imread(str(tmp_path / "o.png")).shape[0]
    # Her nose is at 44% of the width and 25% of the height.
    assert left < 0.44 * side < left + width < 0.6 * side
    assert top < 0.25 * side < top + height < 0.45 * side
    assert cv2.imread(str(tmp_path / "o.png"))[top, left].tolist() == [0, 255, 0]


def test_run_writes_images_as_png(cli, tmp_path):
    image = random((6, 9, 3), "uint8")
    np.save("in.npy", image)
    function = weft.jit(lambda x: (x, (x / 255).transpose(2, 0, 1)[None], x[0, 0]))
    function.compile(image, device=harness.DEVICE).save("f.weft")
    cli("run", "f.weft", "--input", "in.npy", "--output-dir", ".", "--png").succeeded()
    for name in ("output_0.png", "output_1.png"):
        np.testing.assert_array_equal(cv2.imread(name)[..., ::-1], image)
    assert not (tmp_path / "output_2.png").exists()
