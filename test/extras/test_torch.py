"""torch.compile(backend="weft"), against eager PyTorch."""

import copy
import re
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch
import torch._inductor.config
import torchvision
from torch import nn
from torch.autograd import forward_ad

import weft
from weft._ir.graph import Graph
from weft._torch import compiled as graphs
from weft._torch import weights

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def _fresh():
    torch.compiler.reset()
    torch.manual_seed(0)


@pytest.fixture
def programs(monkeypatch):
    """A weak reference to each program that is compiled."""
    made, compile_values = [], graphs.compile_values

    def recording(*arguments):
        program = compile_values(*arguments)
        made.append(weakref.ref(program))
        return program

    monkeypatch.setattr(graphs, "compile_values", recording)
    return made


@pytest.fixture
def compilations(monkeypatch):
    """An entry for each time that the compiler runs."""
    made, compile_graph = [], Graph.compile
    monkeypatch.setenv("WEFT_CACHE_DIR", "")
    monkeypatch.setattr(
        Graph, "compile", lambda *a, **k: made.append(None) or compile_graph(*a, **k)
    )
    return made


def count_alive(references):
    return sum(reference() is not None for reference in references)


class Shift(nn.Module):
    def __init__(self, offset):
        super().__init__()
        self.register_buffer("offset", offset)

    def forward(self, x):
        return x + self.offset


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
    determinant = torch.compile(torch.linalg.det, backend="weft", dynamic=False)
    assert_matches(determinant, torch.linalg.det, torch.randn(3, 3))
    with pytest.raises(weft.Error, match=r"Det.*32"):
        determinant(torch.eye(33))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"mode": "fastest"}, "unknown mode 'fastest'"),
        ({"options": {"freeze": "yes"}}, "freeze must be True or False"),
        ({"options": {"speed": 1}}, "unknown option 'speed'"),
    ],
)
def test_bad_options_are_refused(keywords, message):
    with pytest.raises(weft.Error, match=message):
        torch.compile(lambda x: x + 1, backend="weft", **keywords)(torch.ones(2))


def test_dynamic_shapes_and_a_mode(programs, compilations):
    model = nn.Sequential(*network(), nn.Flatten(2), nn.AdaptiveAvgPool1d(1), nn.Flatten())
    model.append(nn.LayerNorm(8))
    compiled = torch.compile(model, backend="weft", dynamic=True, mode="reduce-overhead")
    for batch, side in [(2, 8), (3, 9), (5, 20)]:
        assert_matches(compiled, model, torch.randn(batch, 3, side, side), tolerance=1e-4)
    assert (len(programs), len(compilations)) == (1, 1)


def test_a_second_size_compiles_for_all_and_sizes_are_numbers(compilations):
    def function(x):
        rows = x.shape[0]
        return (x.reshape(rows * 2, -1) / rows).softmax(-1).T, rows

    compiled = torch.compile(function, backend="weft")
    for rows in (3, 5, 2, 40):
        assert_matches(compiled, function, torch.randn(rows, 6))
    assert len(compilations) == 2


def test_numbers_are_arguments_and_results():
    def function(x, count, limit):
        return x[:count].clamp(max=limit) * count, x.shape[0] * 2, limit * 3

    compiled = torch.compile(function, backend="weft", dynamic=True)
    for size, count, limit in [(5, 2, 0.5), (6, 3, 0.5), (6, 3, -0.5)]:
        assert_matches(compiled, function, torch.randn(size), count, limit)


def test_a_float_in_arithmetic_compiles_no_more(programs):
    def blend(x, y, share):
        return x * share + y * (1 - share)

    compiled = torch.compile(blend, backend="weft")
    for share in [0.1, 0.2, 0.3, -4.0, 0.0]:
        assert_matches(compiled, blend, torch.randn(3), torch.randn(3), share)
    assert len(programs) == 2  # Dynamo takes the first value for a constant.


def test_numpys_floats_are_arguments():
    compiled = torch.compile(lambda x, scale: x * scale, backend="weft")
    for scale in np.array([2.0, 3.0]):
        assert_matches(compiled, torch.mul, torch.randn(3), scale)


def test_small_constants_are_kept():
    def function(x):
        return x + 1e-9, (x + 1) * 1.000001

    compiled = torch.compile(function, backend="weft")
    assert_matches(compiled, function, torch.zeros(2), tolerance=0)


@pytest.mark.parametrize("fullgraph", [False, True])
def test_nms(fullgraph):
    def detect(boxes, scores):
        kept = torchvision.ops.nms(boxes * 10, scores, 0.3)
        return kept, boxes[kept]

    compiled = torch.compile(detect, backend="weft", fullgraph=fullgraph)
    for side in [0.2, 0.6]:
        corners = torch.rand(30, 2)
        boxes = torch.cat([corners, corners + side], 1)
        with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=fullgraph):
            assert_matches(compiled, detect, boxes, torch.rand(30))


def test_an_assertion_on_data_is_checked():
    def function(x):
        # Dynamo makes this of an assert statement, unless pytest has rewritten it.
        torch._assert_async(x.sum() > 0, "it is not positive")
        return x * 2

    compiled = torch.compile(function, backend="weft", fullgraph=True)
    assert_matches(compiled, function, torch.ones(2))
    with pytest.raises(RuntimeError, match="not positive"):
        compiled(-torch.ones(2))


# Changes to weights.

BUFFERS = {
    "small": lambda: torch.randn(7, 9),
    "large": lambda: torch.randn(600, 512),
    "large and odd": lambda: torch.randn(513 * 513 + 1)[1:].view(513, 513),
    "transposed": lambda: torch.randn(9, 7).t(),
    "with gaps": lambda: torch.randn(7, 18)[:, 1::2],
    "expanded": lambda: torch.randn(9).expand(7, 9),
}


@pytest.mark.parametrize("make", BUFFERS.values(), ids=BUFFERS)
def test_one_element_written_through_numpy_is_noticed(make, programs):
    model = Shift(make())
    array, x = model.offset.numpy(), torch.zeros(1)
    array[0, 0] = np.nan
    compiled = torch.compile(model, backend="weft")
    for value in [None, None, 5.0, None]:
        if value:
            array[-1, -1] = value
        torch.testing.assert_close(compiled(x), model(x), equal_nan=True)
    assert len(programs) == 2


def step(model):
    model(torch.randn(2, 3, 8, 8)).sum().backward()
    torch.optim.SGD(model.parameters(), 0.01).step()


def update_statistics(model):
    model.train()(torch.randn(2, 3, 8, 8) + 3)
    model.eval()


CHANGES = {
    "an optimizer's step": step,
    "statistics": update_statistics,
    "one element of data": lambda model: model[0].weight.data[3, 1, 2, 1].add_(1),
    "new data": lambda model: setattr(model[0].bias, "data", torch.randn(8)),
    "a new parameter": lambda model: setattr(model[0], "bias", nn.Parameter(torch.randn(8))),
    "the storage": lambda model: model[0].bias.untyped_storage().fill_(0),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_is_noticed(change):
    model, x = network(), torch.randn(1, 3, 8, 8)
    compiled = torch.compile(model, backend="weft")
    before = compiled(x)
    change(model)
    assert not torch.allclose(before, model(x), atol=1e-3)
    assert_matches(compiled, model, x)


def test_weights_that_dynamo_keeps_in_the_graph_are_compared_too():
    model, x = network(), torch.randn(1, 3, 8, 8)
    with torch._inductor.config.patch(freezing=True), torch.no_grad():
        compiled = torch.compile(model, backend="weft")
        for _ in range(2):
            assert_matches(compiled, model, x)
            model[0].bias.data[2] += 1


def test_frozen_weights_are_not_compared_but_instances_are_told_apart(monkeypatch, programs):
    monkeypatch.delattr(weights, "Snapshot")
    models, x = [Shift(torch.randn(3)) for _ in range(2)], torch.randn(3)
    for model in models * 2:
        assert_matches(torch.compile(model, backend="weft", options={"freeze": True}), model, x)
    assert len(programs) == 2


@pytest.mark.parametrize("replace", [False, True])
def test_a_weight_is_an_input_while_it_keeps_changing(replace, monkeypatch, programs):
    monkeypatch.setattr(weights, "_REVIEW_CALLS", 10)
    model, x = Shift(torch.zeros(3)), torch.randn(3)
    compiled = torch.compile(model, backend="weft")
    for _ in range(15):
        model.offset = model.offset + 1 if replace else model.offset.add_(1)
        assert_matches(compiled, model, x)
    assert len(programs) == 4
    for _ in range(30):
        assert_matches(compiled, model, x)
    assert len(programs) == 5


def test_a_changing_weight_that_cannot_be_an_input_stays_constant():
    class Narrowing(Shift):
        def forward(self, x):
            return x + self.offset.float()

    model = Narrowing(torch.zeros(3, dtype=torch.float64))
    compiled = torch.compile(model, backend="weft")
    for _ in range(5):
        model.offset.add_(1)
        assert_matches(compiled, model, torch.randn(3))


@pytest.mark.parametrize("freeze", [False, True])
def test_replaced_weights_and_their_programs_are_freed(freeze, programs):
    model, storages = nn.Sequential(nn.Linear(4, 4)), []
    compiled = torch.compile(model, backend="weft", options={"freeze": freeze})
    for _ in range(3):
        assert_matches(compiled, model, torch.randn(4))
        storages.append(weakref.ref(model[0].weight.untyped_storage()))
        model.load_state_dict(nn.Sequential(nn.Linear(4, 4)).state_dict(), assign=True)
    assert count_alive(storages) == 0
    assert count_alive(programs) == 0


def test_the_programs_used_last_are_kept(monkeypatch, programs):
    monkeypatch.setattr(graphs, "MAX_PROGRAMS", 2)
    compiled = torch.compile(lambda x, n: x * n, backend="weft", dynamic=True)
    for factor in [2, 3, 2, 4, 2]:
        assert_matches(compiled, torch.mul, torch.randn(7), factor)
    assert (len(programs), count_alive(programs)) == (3, 2)


# Writes and views.


def write_then_read_a_view(x, y):
    view = x.t()
    x[1:, ::2].mul_(y[1:, ::2])
    return view, view * 2, x


def swap(x, y):
    old = x.clone()
    x.copy_(y)
    y.copy_(old)
    return ()


def share_a_new_tensor(x, y):
    z = x * y
    return z, z[1], z, z.t(), z.expand(2, 3, 4)


EFFECTS = {
    "views": write_then_read_a_view,
    "no result": swap,
    "results that share memory": share_a_new_tensor,
    "data": lambda x, y: (x.data.add_(y) + x,),
    "out": lambda x, y: (torch.add(y, 1, out=x),),
    "a view or a copy": lambda x, y: (x.reshape(-1).add_(1), y.reshape(-1).add_(1)),
    "only views": lambda x, y: (x.detach(), y[1], x[:, 2:]),
    "clones": lambda x, y: (x.clone(), x.clone(), y.t() + 0),
}


def describe_sharing(tensors):
    return [
        (x.stride(), [(x is y, x.untyped_storage() is y.untyped_storage()) for y in tensors])
        for x in tensors
    ]


@pytest.mark.parametrize("function", EFFECTS.values(), ids=EFFECTS)
def test_writes_and_views_are_as_in_pytorch(function):
    compiled = torch.compile(function, backend="weft", fullgraph=True)
    for memory in [torch.zeros(2, 5, 6), torch.randn(2, 5, 6)]:
        outcomes = []
        for run, own in [(compiled, memory.clone()), (function, memory.clone())]:
            inputs = own[0].view(-1)[2:14].view(3, 4), own[1, 1:4, 2:]
            outcomes.append([own, *inputs, *run(*inputs)])
        torch.testing.assert_close(*outcomes)
        assert describe_sharing(outcomes[0]) == describe_sharing(outcomes[1])


@pytest.mark.parametrize("freeze", [False, True])
def test_a_buffer_is_written_without_compiling_again(freeze, programs):
    class Total(Shift):
        def forward(self, x):
            self.offset += x
            return self.offset * 2

    model = Total(torch.zeros(2))
    eager = copy.deepcopy(model)
    compiled = torch.compile(model, backend="weft", options={"freeze": freeze})
    with torch.inference_mode():
        for x in [torch.zeros(2), torch.ones(2), torch.ones(2)]:
            assert_matches(compiled, eager, x)
    assert model.offset.tolist() == [2, 2]
    assert len(programs) == 1


def test_a_write_to_overlapping_arguments_is_refused():
    compiled, z = torch.compile(lambda x, y: x.add_(1) + y, backend="weft"), torch.zeros(4)
    assert compiled(z[:2], z[2:]).tolist() == [1, 1]
    with pytest.raises(weft.Error, match="overlap in memory"):
        compiled(z[:2], z[1:3])
    assert z.tolist() == [1, 1, 0, 0]


def replace_data(x):
    x.data = x * 2
    return x + 1


REFUSALS = {
    "share memory with each other": (lambda x: x[0].add_(1), torch.zeros(3).expand(2, 3)),
    "storage": (replace_data, torch.ones(3)),
    "as_strided": (lambda x: x.as_strided((2,), (1,)) + 1, torch.randn(3, 3).t()),
    "running statistics": (nn.InstanceNorm1d(2, track_running_stats=True), torch.randn(1, 2, 3)),
    "random numbers": (
        lambda x: nn.functional.scaled_dot_product_attention(x, x, x, dropout_p=0.5),
        torch.randn(1, 1, 2, 4),
    ),
    "_foreach_add": (lambda x: torch._foreach_add_([x], 1.0), torch.ones(3)),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_what_cannot_be_carried_out_is_refused(message):
    function, x = REFUSALS[message]
    with pytest.raises(weft.Error, match=message):
        torch.compile(lambda x: function(x), backend="weft", fullgraph=True)(x)


# Autograd.


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x.view_as(x)

    @staticmethod
    def backward(context, gradient):
        return -gradient


def test_results_require_gradients_as_in_pytorch_and_refuse_to_give_them():
    def function(x, total):
        with torch.no_grad():
            plain = x + 1
        return x * 2, plain, x.detach(), x.argmax(), Reverse.apply(x), total.add_(x)

    x = torch.randn(3, requires_grad=True)
    results = torch.compile(function, backend="weft", fullgraph=True)(x, torch.zeros(3))
    for got, want in zip(results, function(x, torch.zeros(3)), strict=True):
        torch.testing.assert_close(got, want)
        assert got.requires_grad == want.requires_grad
        if got.requires_grad:
            with pytest.raises(weft.Error, match="no gradients"):
                torch.autograd.grad(got.sum() + x.sum(), x)


def test_a_write_invalidates_what_autograd_saved():
    weight, x = torch.ones(2, requires_grad=True), torch.ones(2)
    loss = (weight * x).sum()
    torch.compile(lambda x: x.add_(1), backend="weft")(x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_forward_mode_is_refused():
    compiled = torch.compile(lambda x: x * 2, backend="weft")
    compiled(torch.ones(2))
    with forward_ad.dual_level(), pytest.raises(weft.Error, match="no gradients"):
        compiled(forward_ad.make_dual(torch.ones(2), torch.ones(2)))


def test_a_head_trains_on_a_compiled_backbone():
    backbone, x = network().requires_grad_(False), torch.randn(1, 3, 8, 8)
    head = torch.ones((), requires_grad=True)
    (torch.compile(backbone, backend="weft")(x) * head).mean().backward()
    torch.testing.assert_close(head.grad, backbone(x).mean())


def test_the_graph_may_turn_autograd_off():
    def function(x):
        torch.set_grad_enabled(False)
        return x * 2

    with torch.enable_grad():
        result = torch.compile(function, backend="weft")(torch.ones(2, requires_grad=True))
        assert not result.requires_grad
        assert not torch.is_grad_enabled()
