"""Finds a device by its name or index."""

import os
from functools import cache
from weakref import WeakValueDictionary

from weft._runtime import vulkan
from weft._runtime.interface import Description, Device, DeviceState, Execution, LoadedProgram
from weft._runtime.simulator import Simulator, refuse_timing
from weft._runtime.vulkan import describe_devices, describe_program
from weft._support.locks import new_lock

__all__ = [
    "Description",
    "Device",
    "DeviceState",
    "Execution",
    "LoadedProgram",
    "describe_device",
    "describe_devices",
    "describe_program",
    "identify_device",
    "is_simulator",
    "open_device",
]

_opening = new_lock()
_simulator = Simulator()
_devices: WeakValueDictionary[int, vulkan.VulkanDevice] = WeakValueDictionary()
# These stay open for the first run, but must not keep a forked child from the driver.
_measured: list[vulkan.VulkanDevice] = []
os.register_at_fork(before=_measured.clear)


def is_simulator(selector: str) -> bool:
    return selector.lower() == Simulator.name


@cache
def identify_device(selector: str) -> Description:
    """Its description without lane layouts, which opens nothing."""
    if is_simulator(selector):
        refuse_timing()
    return vulkan.describe_device(selector)


@cache
def describe_device(selector: str) -> Description:
    """The device as a target. Measuring the lane layouts of matrix units opens it."""
    identity = identify_device(selector)
    if not identity["matrix_shapes"]:
        return identity
    with _opening:
        device = _find_or_open(identity["index"])
        _measured.append(device)
    return device.describe()


def open_device(selector: str) -> Device:
    """The same object, however the device is named."""
    if is_simulator(selector):
        return _simulator
    with _opening:
        return _open_device(identify_device(selector)["index"])


@cache
def _open_device(index: int) -> Device:
    return _find_or_open(index)


def _find_or_open(index: int) -> vulkan.VulkanDevice:
    device = _devices[index] = _devices.get(index) or vulkan.VulkanDevice(str(index))
    return device
