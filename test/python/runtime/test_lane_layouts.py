"""A device's lane layouts are measured, and a program that relies on others is refused."""

import json

import numpy as np
import pytest

import harness
import weft
from container import pack, unpack
from weft._runtime import device, vulkan

USES = "lhs", "rhs", "accumulator"


@pytest.fixture
def shape():
    for each in harness.device_description()["matrix_shapes"]:
        if "lanes" in each and each["operand"] == "f16":
            return each
    pytest.skip("the device has no lane layouts")


def open_anew():
    return vulkan.VulkanDevice(harness.DEVICE or "")


def rely_on(shape, **changes):
    """A program that says that it needs the shape's layouts."""
    plain = weft.jit(lambda x: x + x, device=harness.DEVICE).compile(np.ones(4, np.float32))
    program, weights = unpack(plain._binary)
    named = {key: shape[key] for key in "mnk"} | {"operand": "F16", "accumulator": "F32"}
    size = harness.device_description()["subgroup_size"]
    layouts = {"shape": named, "subgroup_size": size} | shape["lanes"] | changes
    return pack(program | {"matrix_shapes": [named], "lane_layouts": [layouts]}, weights)


def test_lavapipe_gives_each_lane_a_whole_line():
    description = harness.device_description()
    if not description["name"].startswith("llvmpipe") or not description["matrix_shapes"]:
        pytest.skip("the device is not a lavapipe with matrix units")
    found = {x["accumulator"]: x.get("lanes") for x in description["matrix_shapes"]}
    column, row = [8, 16, 32, 1, 2, 4], [1, 2, 4, 8, 16, 32]
    lines = {"lhs": column, "rhs": row, "accumulator": column}
    assert found == {"f16": None, "f32": lines, "i32": lines, "u32": lines}


def test_a_device_is_opened_once_to_compile_and_run(shape, monkeypatch):
    opened = device.open_device(harness.DEVICE or "")
    monkeypatch.setattr(vulkan, "VulkanDevice", None)
    assert device.describe_device.__wrapped__(harness.DEVICE or "") == opened.describe()


def test_a_program_with_the_layouts_of_the_device_loads(shape):
    binary = rely_on(shape)
    open_anew().load(binary)
    assert device.describe_program(binary)["matrix_shapes"] == [shape]


@pytest.mark.parametrize("use", USES)
def test_a_program_with_another_layout_is_refused(shape, use):
    with pytest.raises(weft.Error, match="the device has others; compile it for this device"):
        open_anew().load(rely_on(shape, **{use: shape["lanes"][use][::-1]}))


def test_a_program_for_other_subgroups_is_refused(shape):
    with pytest.raises(weft.Error, match="the device has others; compile it for this device"):
        open_anew().load(rely_on(shape, subgroup_size=2))


def test_they_can_be_turned_off(shape, monkeypatch):
    binary = rely_on(shape)
    monkeypatch.setenv("WEFT_DISABLE_FEATURES", "lane_layouts")
    without = open_anew()
    assert "lanes" not in json.dumps(without.describe())
    with pytest.raises(weft.Error, match="none are known for the device; compile it for this"):
        without.load(binary)
