"""Functions as JAX exports them, against JAX."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import harness
import weft
from harness import random


@pytest.fixture
def load(tmp_path):
    def run(function, *inputs):
        (tmp_path / "model.mlir").write_text(
            jax.export.export(jax.jit(function))(*inputs).mlir_module()
        )
        return weft.load(tmp_path / "model.mlir")

    return run


@pytest.fixture
def verify(load):
    def run(function, *inputs):
        wanted = tuple(map(np.asarray, harness.as_tuple(function(*inputs))))
        model = load(function, *inputs)
        harness.check(model, *inputs, expected=wanted)
        return model

    return run


def convolve(x, shape, stride=1, groups=1, **more):
    return lax.conv_general_dilated(
        x,
        random(shape) / 3,
        (stride, stride),
        more.pop("padding", "SAME"),
        dimension_numbers=("NHWC", "HWIO", "NHWC"),
        feature_group_count=groups,
        **more,
    )


def network(x):
    x = jax.nn.relu(convolve(x, (3, 3, 3, 8), stride=2) + random(8))
    x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")
    x = x + jax.nn.silu(convolve(x, (3, 3, 1, 8), groups=8))
    x = jax.nn.gelu(convolve(x, (3, 3, 4, 16), groups=2, rhs_dilation=(2, 2)))
    x = lax.reduce_window(x, 0.0, lax.add, (1, 2, 2, 1), (1, 2, 2, 1), "VALID") / 4
    return jax.nn.softmax(x.mean((1, 2)) @ random((16, 10)))


def attention_block(x):
    normal = (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)
    q, k, v = (
        jnp.einsum("btc,chd->bhtd", normal, random((64, 2, 32), seed=i) / 8) for i in range(3)
    )
    scores = jnp.einsum("bhqd,bhkd->bhqk", q, k) / 32**0.5
    scores = jnp.where(jnp.tril(jnp.ones(scores.shape[-2:], bool)), scores, -jnp.inf)
    mixed = jnp.einsum("bhqk,bhkd->bhqd", jax.nn.softmax(scores), v)
    return x + jnp.einsum("bhtd,hdc->btc", mixed, random((2, 32, 64)) / 8)


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [("uint8", "int32"), ("uint8", "uint32"), ("uint8", "float32"), ("uint16", "uint32")],
)
def test_a_product_that_widens_unsigned_operands(verify, narrow, wide):
    def products(x, w):
        more = {"preferred_element_type": wide}
        return jnp.matmul(x, w, **more), lax.conv(x, w, (1, 1), "VALID", **more)

    verify(products, random((2, 2, 3, 3), narrow), random((2, 2, 3, 3), narrow, seed=1))


def test_a_product_of_booleans(verify):
    verify(lambda x: lax.dot(x, x, preferred_element_type="int32"), random((4, 4), "bool"))


def test_unsigned_positions(verify):
    def read(x, at):
        numbers = lax.GatherDimensionNumbers((), (0,), (0,))
        return (
            lax.gather(x, at[:, None], numbers, (1,), mode="clip"),
            lax.dynamic_slice(x, (at[0],), (2,)),
            lax.dynamic_update_slice(x, x[:2], (at[0],)),
        )

    verify(read, random(250), np.uint8([200, 3, 255]))


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "uint32", "int32"])
def test_a_float_saturates_as_an_integer(verify, dtype):
    x = np.float32([300, -5, -200.5, 7e4, -7e4, 1e20, -np.inf, np.nan, 3.9])
    verify(lambda x: jnp.asarray(x).astype(dtype), x)


def test_a_convolutional_network(verify):
    verify(network, random((2, 32, 28, 3)))


def test_an_attention_block(verify):
    model = verify(attention_block, random((2, 48, 64)))
    assert "attention" in str(harness.describe(model.compile(target="nvidia", precision="f16")))


FUNCTIONS = {
    "argmax": lambda x: (x.argmax(1), x.argmin(0)),
    "branch": lambda x: lax.cond(x.sum() > 0, jnp.sin, jnp.cos, x),
    "concatenate": lambda x: jnp.concatenate([x, x[::-1, 1::2], x[:, :1]], 1),
    "cumsum": lambda x: x.cumsum(1),
    "dynamic slices": lambda x: lax.dynamic_update_slice(
        x, lax.dynamic_slice(x, (x[0].argmax(), 1), (2, 3)) * 2, (x[1].argmin(), 2)
    ),
    "functions": lambda x: jax.scipy.special.erf(x) + jnp.sinh(x),
    "gather": lambda x: x[(x[0] > 0).astype(int) * 3],
    "pad": lambda x: lax.pad(x, x[0, 0], [(1, -1, 0), (2, 1, 2)]),
    "scan": lambda x: lax.scan(lambda h, row: (jnp.tanh(h + row),) * 2, x[0], x),
    "switch": lambda x: lax.switch(x[0].argmax(), [jnp.exp, jnp.abs, jnp.negative], x),
    "transposed convolution": lambda x: convolve(
        x.reshape(1, 5, 2, 3), (3, 3, 3, 4), padding=[(1, 2), (1, 2)], lhs_dilation=(2, 2)
    ),
    "unsigned": lambda x: (jnp.abs(x * 50).astype(np.uint8) + 200) // 7,
    "while": lambda x: lax.while_loop(lambda y: jnp.abs(y).sum() < 1000, lambda y: y * 2, x),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_everyday_functions(verify, name):
    verify(FUNCTIONS[name], random((5, 6)))


def test_a_portable_artifact(tmp_path):
    x = random((3, 4))
    path = tmp_path / "model.mlirbc"
    path.write_bytes(jax.export.export(jax.jit(jnp.tanh))(x).mlir_module_serialized)
    harness.check(weft.load(path), x, expected=np.tanh(x))


def test_what_is_not_lowered_is_named(load):
    with pytest.raises(weft.Error, match=r"unsupported operators: stablehlo\.sort at "):
        load(jnp.sort, random(5))
    symbolic = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32)
    with pytest.raises(weft.Error, match="needs fixed shapes"):
        load(lambda x: x + 1, symbolic)
