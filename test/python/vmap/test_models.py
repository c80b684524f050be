"""weft.vmap of loaded models, and the example that finds each face's landmarks with it."""

import runpy

import cv2
import numpy as np
import onnxruntime
import pytest
from ai_edge_litert.interpreter import Interpreter
from looping import assert_all_close, interpret, loop

import harness
import weft
from harness import assert_close, random
from onnx_models import ModelBuilder, run_onnx_runtime

EXAMPLE = str(harness.ROOT / "examples/landmarks.py")


def save_network(path, batch):
    model = ModelBuilder()
    x = model.input("x", (batch, 3, 8, 8))
    x = model.Conv(x, random((8, 3, 3, 3)), pads=[1] * 4, strides=[2, 2])
    x = model.BatchNormalization(x, random(8), random(8), random(8), abs(random(8)))
    x = model.Concat(x, model.Conv(model.Relu(x), random((8, 8, 1, 1))), axis=1)
    x = model.Reshape(x, np.array([-1 if batch == "N" else batch, 256]))
    return model.save(path, model.Softmax(model.Gemm(x, random((256, 5)) / 50, random(5))))


def test_a_model_compiles_as_if_it_had_that_batch(tmp_path):
    images = random((3, 1, 3, 8, 8))
    single, batched = save_network(tmp_path / "1.onnx", 1), save_network(tmp_path / "n.onnx", "N")
    (want,) = run_onnx_runtime(batched, images[:, 0])
    program = harness.check(weft.vmap(weft.load(single)), images, expected=want[:, None])
    assert program.dispatches == weft.load(batched).compile(images[:, 0]).dispatches


def test_a_model_of_fixed_shapes_takes_any_number_of_items(tmp_path):
    path = save_network(tmp_path / "1.onnx", 1)
    any_number = weft.Spec((weft.Dim("items", 1, 8), 1, 3, 8, 8))
    program = weft.vmap(weft.load(path, device=harness.DEVICE)).compile(any_number)
    for count in (1, 5, 8):
        images = random((count, 1, 3, 8, 8))
        assert_close(program(images), [run_onnx_runtime(path, image)[0] for image in images])


def test_a_model_keeps_its_half_precision_inside_nested_functions(tmp_path):
    path, images = save_network(tmp_path / "1.onnx", 1), random((2, 2, 3, 8, 8))
    model = weft.load(path, precision="f16")
    mapped = weft.vmap(weft.vmap(lambda image: model(image[None])[0]))
    want = [[run_onnx_runtime(path, x[None])[0][0] for x in row] for row in images]
    program = harness.check(mapped, images, expected=np.array(want), tolerance=1e-2)
    assert "tensor<4x4x4x8xf16>" in program.mlir()
    assert "weft.for_storage" in program.mlir()


def test_each_item_is_quantized_dynamically_by_itself(tmp_path):
    model = ModelBuilder()
    levels, _, zero = model.DynamicQuantizeLinear(model.input("x", (1, 2, 4, 4)), outputs=3)
    sums = model.ConvInteger(levels, random((3, 2, 3, 3), "uint8"), zero, pads=[1] * 4)
    product = model.MatMulInteger(levels, random((4, 5), "uint8"), zero)
    path = model.save(tmp_path / "m.onnx", sums, product)
    images = random((3, 1, 2, 4, 4)) + np.float32([-1, 0, 1]).reshape(3, 1, 1, 1, 1)
    results = zip(*(run_onnx_runtime(path, image) for image in images), strict=True)
    harness.check(weft.vmap(weft.load(path)), images, expected=tuple(map(np.stack, results)))


def test_a_refusal_and_a_bad_index_name_the_node(tmp_path):
    model = ModelBuilder()
    y = model.Conv(model.input("x", (1, 1, 2, 2)), model.input("w", (4, 1, 1, 1)), name="stem")
    y = model.Gather(y, model.input("i", (), "int64"), axis=1, name="pick")
    loaded = weft.load(model.save(tmp_path / "m.onnx", y), device="reference")
    x, w = random((2, 1, 1, 2, 2)), random((2, 4, 1, 1, 1))
    with pytest.raises(weft.Error, match="cannot map 'conv2d' at node 'stem': it takes one filter"):
        weft.vmap(loaded)(x, w, np.array([0, 1]))
    with pytest.raises(weft.Error, match=r"node 'pick'.*out of range"):
        weft.vmap(loaded, (0, None, 0))(x, w[0], np.array([0, 4]))


@pytest.mark.parametrize(
    "name", ["onnx_mnist", "tflite_kws_dscnn_int8", "tflite_resnet8_float", "tosa_softmax_int8"]
)
def test_a_published_model_gives_what_a_loop_does(corpus, name):
    (path,) = (corpus / name).glob("model.*")
    model, x = weft.load(path), np.load(corpus / name / "input_0.npy")
    items = np.stack([np.flip(x), x])
    outputs = interpret(weft.vmap(model), items)
    assert_all_close(outputs, loop(model, [items], [0]))
    assert_close(outputs[0][1], np.load(corpus / name / "output_0.npy"), 1e-4)


@pytest.fixture(scope="module")
def face_models(corpus):
    return corpus / "onnx_ultraface_rfb320/model.onnx", corpus / "tflite_face_landmark/model.tflite"


def photograph_of(faces, corpus):
    """Copies of the astronaut's face, each a little darker than the last."""
    face = cv2.resize(cv2.imread(str(corpus / "images/astronaut.png")), (512, 512))[30:210, 135:315]
    photograph = np.full((240, 320, 3), 127, np.uint8)
    for index in range(faces):
        top, left = index // 4 * 60, index % 4 * 80 + 10
        tile = cv2.resize(face, (60, 60), interpolation=cv2.INTER_AREA)
        photograph[top : top + 60, left : left + 60] = tile * (1 - index / 50)
    return photograph


def expected_faces(bgr, detector, landmarker):
    """Boxes and landmarks from ONNX Runtime, OpenCV and LiteRT."""
    rgb = bgr[..., ::-1]
    tensor = ((rgb.astype(np.float32) - 127) / 128).transpose(2, 0, 1)[None]
    scores, corners = onnxruntime.InferenceSession(detector).run(None, {"input": tensor})
    corners = corners[0] * np.float32([320, 240] * 2)
    sizes = corners[:, 2:] - corners[:, :2]
    lite = Interpreter(str(landmarker))
    lite.allocate_tensors()
    for index in cv2.dnn.NMSBoxes(np.hstack([corners[:, :2], sizes]), scores[0, :, 1], 0.7, 0.3):
        step = sizes[index].max() * 1.5 / 192
        origin = corners[index, :2] + sizes[index] / 2 - 96 * step
        matrix = np.column_stack([step * np.eye(2), origin])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(rgb, matrix, (192, 192), None, flags, cv2.BORDER_REPLICATE)
        lite.set_tensor(lite.get_input_details()[0]["index"], crop[None] / np.float32(255))
        lite.invoke()
        points = lite.get_tensor(lite.get_output_details()[0]["index"]).reshape(-1, 3)
        yield corners[index], points[:, :2] * step + origin


def test_the_example_finds_the_landmarks_of_each_face(corpus, face_models):
    find_faces = weft.jit(runpy.run_path(EXAMPLE)["find_faces"], device=harness.DEVICE)
    program = find_faces.compile(photograph_of(0, corpus), *map(weft.load, face_models), 0.7, 16)
    # A loop over 16 faces would take about 400.
    assert program.dispatches < 100
    for faces in (0, 1, 16):
        photograph = photograph_of(faces, corpus)
        boxes, points = program(photograph)
        wanted = list(expected_faces(photograph, *face_models))
        assert (boxes.shape, points.shape, len(wanted)) == ((faces, 4), (faces, 468, 2), faces)
        for face, (box, landmarks) in enumerate(wanted):
            np.testing.assert_allclose(boxes[face], box, atol=0.01)
            # In pixels. OpenCV's warp rounds positions otherwise.
            np.testing.assert_allclose(points[face], landmarks, atol=0.02)
