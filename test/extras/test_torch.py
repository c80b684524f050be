"""torch.compile(backend="weft"), against eager PyTorch."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch import nn

import weft

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def _fresh():
    torch.compiler.reset()
    torch.manual_seed(0)


def network():
    model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(inplace=True))
    nn.init.uniform_(model[1].running_var, 0.5, 2)
    return model.eval()


def assert_matches(compiled, eager, *inputs, tolerance=1e-5):
    torch.testing.assert_close(compiled(*inputs), eager(*inputs), rtol=0, atol=tolerance)


def test_resnet18_matches():
    out = subprocess.check_output([sys.executable, ROOT / "examples/torch_compile.py"], text=True)
    assert 0 < float(out.split()[-1]) < 1e-5


def test_the_manuals_example_runs():
    text, names = (ROOT / "docs/python.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"## PyTorch.*?```python\n(.*?)```", text, re.DOTALL)[1], names)
    assert_matches(names["fast"], names["model"], names["images"], tolerance=1e-2)


def test_new_shapes_and_memory_formats():
    model = network()
    compiled = torch.compile(model, backend="weft")
    for batch, side in [(1, 8), (2, 8), (3, 11), (1, 8)]:
        assert_matches(compiled, model, torch.randn(batch, 3, side, side))
    assert_matches(compiled, model, torch.randn(2, 8, 8, 3).permute(0, 3, 1, 2))


def test_changed_weights_and_other_instances_are_noticed():
    model, other, x = network(), network(), torch.randn(1, 3, 8, 8)
    compiled = torch.compile(model, backend="weft")
    assert_matches(compiled, model, x)
    assert_matches(torch.compile(other, backend="weft"), other, x)
    model.load_state_dict(network().state_dict())
    assert_matches(compiled, model, x)
    model[0].weight.data.mul_(2)
    assert_matches(compiled, model, x)


def test_a_function_with_a_graph_break_and_several_results():
    def function(x, y):
        z = (x @ y).softmax(-1)
        torch._dynamo.graph_break()
        return z.argmax(-1), z.sum(0) + 2

    with torch.inference_mode():
        compiled = torch.compile(function, backend="weft")
        assert_matches(compiled, function, torch.randn(4, 5), torch.randn(5, 6))


def test_training_is_refused():
    model, x = network(), torch.randn(2, 3, 8, 8)
    with pytest.raises(weft.Error, match="no gradients"):
        torch.compile(model, backend="weft")(x).sum().backward()
    with pytest.raises(weft.Error, match="in place"):
        torch.compile(model.train(), backend="weft")(x)


def test_an_unsupported_operator_is_named():
    with pytest.raises(weft.Error, match="Det"):
        torch.compile(torch.linalg.det, backend="weft")(torch.randn(3, 3))
