"""Weft compiles vision pipelines to fused SPIR-V and runs them on any Vulkan device."""

from weft import ops
from weft._error import Error
from weft._jit import jit
from weft._load import load
from weft._program import Program
from weft._tensor import Tensor
from weft._types import Spec

__all__ = ["Error", "Program", "Spec", "Tensor", "jit", "load", "ops"]
