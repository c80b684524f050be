"""Weft compiles vision pipelines to fused SPIR-V and runs them on any Vulkan device."""

from weft import ops
from weft._error import Error
from weft._jit import jit
from weft._load import load
from weft._program import Program
from weft._state import State
from weft._tensor import Tensor
from weft._types import Spec

__all__ = ["Error", "Program", "Spec", "State", "Tensor", "jit", "load", "ops"]
