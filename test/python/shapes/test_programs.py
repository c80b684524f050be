"""One compiled program, at many sizes."""

import gc
import pickle
import subprocess
import sys

import numpy as np
import pytest

import weft
from harness import DEVICE, assert_close, random
from motion import motion, numpy_motion
from weft import _device_array, ops

N = weft.Dim("n", 1, 5000, typical=100)


def differences(x):
    return x[::2] * 2, ops.reduce(x, "sum", 0) / x.shape[0]


def check_differences(results, x):
    assert_close(np.asarray(results[0]), x[::2] * 2)
    assert_close(np.asarray(results[1]), x.mean(0))


def test_a_saved_motion_pipeline_takes_three_pixels_to_4k(tmp_path):
    frame = weft.Spec((weft.Dim("h", 1, 2160), weft.Dim("w", 3, 3840)), "uint8")
    weft.jit(motion).compile(frame, frame, device=DEVICE).save(tmp_path / "motion.weft")
    program = weft.load(tmp_path / "motion.weft", device=DEVICE)
    assert program.dispatches == 1
    assert program.shapes == ((frame, frame),)
    odd = [(h, w) for h in (2, 3, 17, 64) for w in (4, 7, 33, 130)]
    for shape in [(1, 3), *odd, (2160, 3), (1, 3840), (2160, 3840), (241, 319)]:
        inputs = random(shape, "uint8") // 2, random(shape, "uint8", seed=1) // 2
        for got, want in zip(program(*inputs), numpy_motion(*inputs), strict=True):
            np.testing.assert_array_equal(got, want, str(shape))
    for shapes, name in [([(4, 2)] * 2, "'w'"), ([(2161, 3)] * 2, "'h'"), ([(4, 4), (5, 4)], "h")]:
        with pytest.raises(weft.Error, match=name):
            program(*(np.zeros(shape, np.uint8) for shape in shapes))


@pytest.mark.parametrize("device", [DEVICE, "simulator"])
def test_host_arrays_device_arrays_and_streams_have_their_true_sizes(device):
    compiled = weft.jit(differences, device=device).compile(weft.Spec((N, 3)))
    frames = [random((n, 3)) for n in (7, 300, 1, 7, 64)]
    for program in (compiled, pickle.loads(pickle.dumps(compiled))):
        assert [str(port) for port in program.inputs] == ["float32[n, 3]"]
        assert program.outputs[0].shape[0].bounds == (1, 2500)
        for x, streamed in zip(frames, program.stream(frames), strict=True):
            for results in (streamed, program(x), program(weft.to_device(x, device))):
                check_differences(results, x)


def test_many_sizes_leave_few_buffers(monkeypatch):
    monkeypatch.setattr(_device_array, "_MOST_NOTES", 10)
    function = weft.jit(differences, device=DEVICE)
    gc.collect()
    before = len(_device_array._pools)
    for n in range(1, 60):
        x = random((n, 3))
        check_differences(function(weft.to_device(x, DEVICE)), x)
    assert len(_device_array._pools) - before <= 25


def test_the_cache_on_disk_tells_bounds_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("WEFT_CACHE_DIR", str(tmp_path))
    for most in (8, 9, 8):
        program = weft.jit(ops.neg, device=DEVICE).compile(weft.Spec((weft.Dim("n", 1, most),)))
        assert program(np.ones(most, np.float32)).tolist() == [-1] * most
    assert len(list(tmp_path.glob("*.program"))) == 2


def test_a_saved_program_needs_no_compiler_and_takes_any_name(tmp_path):
    name = 'a "b" <c> \\ é'
    weft.jit(ops.neg).compile(weft.Spec((weft.Dim(name, 1, 9),))).save(tmp_path / "neg.weft")
    assert weft.load(tmp_path / "neg.weft").outputs[0].shape[0].name == name
    script = (
        "import sys, numpy, weft\n"
        "assert weft.load(sys.argv[1])(numpy.ones(3, 'f')).tolist() == [-1] * 3\n"
        "assert 'libweft-compiler' not in open('/proc/self/maps').read()"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "neg.weft"], check=True)


def test_a_valid_region_follows_the_size():
    blur = weft.jit(lambda x: ops.box3x3(x, border="undefined"), device=DEVICE)
    (region,) = blur.compile(weft.Spec((N, 8), "uint8")).valid_regions
    for x in (random((5, 8), "uint8"), random((300, 8), "uint8")):
        np.testing.assert_array_equal(x[region], x[1:-1, 1:-1])


@pytest.mark.parametrize("device", [DEVICE, "simulator"])
def test_the_states_of_a_loaded_program_can_be_read_set_and_reset(device, tmp_path):
    total = weft.State(np.float32([1, 2]))

    def add(x):
        total.assign(total.value + ops.reduce(x, "sum", 0))
        return total.value

    weft.jit(add, device=device).compile(weft.Spec((N, 2))).save(tmp_path / "add.weft")
    program = weft.load(tmp_path / "add.weft", device=device)
    (state,) = program.states
    for n in (3, 40):
        program(np.ones((n, 2), np.float32))
    assert (state.numpy().tolist(), total.numpy().tolist()) == ([44, 45], [1, 2])
    state.assign(np.float32([10, 20]))
    assert program(np.ones((1, 2), np.float32)).tolist() == [11, 21]
    program.reset()
    assert program(np.ones((2, 2), np.float32)).tolist() == [3, 4]


def test_mirrored_stencils_share_elements_at_any_size():
    def blur(x):
        x = ops.gaussian3x3(x, border="reflect101")
        return ops.gaussian5x5(x, border="reflect101")

    spec = weft.Spec((weft.Dim("h", 1, 4096), weft.Dim("w", 1, 4096)), "uint8")
    program = weft.jit(blur, device="simulator").compile(spec)
    # Mirror images at distances that vary would each need a copy of the first blur.
    assert len(program._binary) < 200_000
    for shape in [(1, 1), (1, 2), (2, 1), (2, 3), (3, 3), (4, 5), (17, 2), (19, 23)]:
        image = random(shape, "uint8")
        np.testing.assert_array_equal(program(image), weft.jit(blur, device="reference")(image))


@pytest.mark.parametrize("typical", [16, 17])
def test_rows_of_whole_words_and_of_whole_vectors_get_their_own_kernels(typical):
    frame = weft.Spec((weft.Dim("h", 1, 64), weft.Dim("w", 3, 64, typical=typical)), "uint8")
    program = weft.jit(motion, device=DEVICE).compile(frame, frame)
    assert (program.dispatches, program._description["kernels"]) == (1, 3)
    for shape in (9, 3), (9, 4), (9, 16), (8, 16), (8, 17), (8, 18), (8, 20), (12, 64):
        inputs = [random(shape, "uint8", seed) for seed in range(2)]
        for got, want in zip(program(*inputs), numpy_motion(*inputs), strict=True):
            assert_close(got, want)
