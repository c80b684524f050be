"""Finds a device by its name or index."""

from functools import cache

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
    "is_simulator",
    "open_device",
]

_opening = new_lock()
_simulator = Simulator()


def is_simulator(selector: str) -> bool:
    return selector.lower() == Simulator.name


@cache
def describe_device(selector: str) -> Description:
    if is_simulator(selector):
        refuse_timing()
    return vulkan.describe_device(selector)


def open_device(selector: str) -> Device:
    """The same object, however the device is named."""
    if is_simulator(selector):
        return _simulator
    with _opening:
        return _open_device(describe_device(selector)["index"])


@cache
def _open_device(index: int) -> Device:
    return vulkan.VulkanDevice(str(index))
