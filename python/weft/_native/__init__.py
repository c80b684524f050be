"""The C API of include/weft-c, declared for ctypes. Each library loads on first use."""

import ctypes
import os
import weakref
from collections.abc import Callable, Mapping
from ctypes import (
    POINTER,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)
from functools import cache
from pathlib import Path
from typing import Any

from weft._error import Error


class _AttributeUnion(ctypes.Union):
    _fields_ = (
        ("integer", c_int64),
        ("real", c_double),
        ("integers", POINTER(c_int64)),
        ("text", c_char_p),
    )


class Attribute(ctypes.Structure):
    INT, FLOAT, BOOL, INTS, ENUM, ELEMENT_TYPE = range(6)
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int32),
        ("count", c_size_t),
        ("value", _AttributeUnion),
    )


class CompileOptions(ctypes.Structure):
    EMIT_PROGRAM, EMIT_SPIRV, EMIT_SIMPLIFIED = range(3)
    _fields_ = (
        ("struct_size", c_size_t),
        ("target", c_char_p),
        ("precision", c_int32),
        ("emit", c_int32),
        ("no_fuse", c_int32),
        ("reserved", c_int32),
    )


class DeviceOptions(ctypes.Structure):
    _fields_ = (("struct_size", c_size_t), ("selector", c_char_p))


class ProgramOptions(ctypes.Structure):
    _fields_ = (("struct_size", c_size_t), ("cache_path", c_char_p))


# Each function's result, then its parameters. One that gives _ERROR raises it instead.
_ERROR = object()
_PTR, _TEXT, _SIZE = c_void_p, c_char_p, c_size_t

_COMPILER_FILE = "libweft-compiler.so"
_COMPILER = {
    "compiler_error_message": (_TEXT, _PTR),
    "compiler_error_destroy": (None, _PTR),
    "compiler_bytes_data": (_PTR, _PTR),
    "compiler_bytes_size": (_SIZE, _PTR),
    "compiler_bytes_destroy": (None, _PTR),
    "graph_create": (_PTR,),
    "graph_parse": (_ERROR, _TEXT, _SIZE, _TEXT, _PTR),
    "graph_destroy": (None, _PTR),
    "graph_input_count": (_SIZE, _PTR),
    "graph_output_count": (_SIZE, _PTR),
    "graph_input": (_PTR, _PTR, _SIZE),
    "graph_output": (_PTR, _PTR, _SIZE),
    "graph_input_name": (_TEXT, _PTR, _SIZE),
    "graph_output_name": (_TEXT, _PTR, _SIZE),
    "graph_print": (_ERROR, _PTR, _PTR),
    "graph_add_input": (_ERROR, _PTR, _TEXT, _TEXT, _PTR, _SIZE, _PTR),
    "graph_add_constant": (_ERROR, _PTR, _TEXT, _PTR, _SIZE, _PTR, _SIZE, _PTR),
    "graph_add_operator": (_ERROR, _PTR, _TEXT, _TEXT, _PTR, _SIZE, _PTR, _SIZE, _PTR, _SIZE),
    "graph_add_graph": (_ERROR, _PTR, _PTR, _PTR, _SIZE, _PTR, _SIZE),
    "graph_set_outputs": (_ERROR, _PTR, _PTR, _PTR, _SIZE),
    "graph_tie_state": (_ERROR, _PTR, _SIZE, _SIZE, _PTR, _SIZE),
    "graph_evaluate": (_ERROR, _PTR, _PTR, _PTR, _SIZE),
    "graph_interpret": (_ERROR, _PTR, _PTR, _PTR, _SIZE, _PTR, _PTR, _SIZE),
    "graph_compile_variants": (_ERROR, _PTR, _SIZE, _PTR, _PTR),
    "graph_digest": (_ERROR, _PTR, _PTR),
    "value_element_type": (_TEXT, _PTR),
    "value_rank": (_SIZE, _PTR),
    "value_shape": (POINTER(c_int64), _PTR),
    "value_is_constant": (c_int, _PTR),
    # These are in no header: see lib/CAPI/Rewrite.cpp.
    "graph_add_like": (_ERROR, _PTR, _TEXT, _PTR, _PTR, _SIZE, _PTR),
    "graph_attribute": (_ERROR, _PTR, _PTR, _TEXT, _PTR),
    "graph_operand": (_PTR, _PTR, _PTR, _SIZE),
    "value_node": (_TEXT, _PTR),
    "value_operator": (_TEXT, _PTR),
}

_RUNTIME = {
    "runtime_shut_down": (None,),
    "error_message": (_TEXT, _PTR),
    "error_destroy": (None, _PTR),
    "json_destroy": (None, _PTR),
    "describe_devices": (_ERROR, _PTR),
    "describe_device": (_ERROR, _PTR, _PTR),
    "describe_program": (_ERROR, _PTR, _SIZE, _PTR),
    "device_open": (_ERROR, _PTR, _PTR),
    "device_destroy": (None, _PTR),
    "device_name": (_TEXT, _PTR),
    "device_is_software": (c_int, _PTR),
    "buffer_create": (_ERROR, _PTR, c_uint64, _PTR),
    "buffer_destroy": (None, _PTR),
    "buffer_write": (_ERROR, _PTR, c_uint64, _PTR, _SIZE),
    "buffer_read": (_ERROR, _PTR, c_uint64, _PTR, _SIZE),
    "state_create": (_ERROR, _PTR, _PTR, _SIZE, _PTR),
    "state_destroy": (None, _PTR),
    "state_write": (_ERROR, _PTR, c_uint64, _PTR, _SIZE),
    "state_read": (_ERROR, _PTR, c_uint64, _PTR, _SIZE),
    "program_load": (_ERROR, _PTR, _PTR, _SIZE, _PTR, _PTR),
    "program_select": (_ERROR, _PTR, _SIZE, _PTR, _PTR),
    "program_destroy": (None, _PTR),
    "program_dispatch_count": (_SIZE, _PTR),
    "program_state_count": (_SIZE, _PTR),
    "execution_create": (_ERROR, _PTR, _PTR),
    "execution_destroy": (None, _PTR),
    "execution_input": (_PTR, _PTR, _SIZE),
    "execution_output": (_PTR, _PTR, _SIZE),
    "execution_state": (_PTR, _PTR, _SIZE),
    "execution_bind_input": (_ERROR, _PTR, _SIZE, _PTR),
    "execution_bind_output": (_ERROR, _PTR, _SIZE, _PTR),
    "execution_bind_state": (_ERROR, _PTR, _SIZE, _PTR),
    "execution_call": (_ERROR, _PTR, _PTR, _PTR),
    "execution_run": (_ERROR, _PTR),
    "execution_run_on": (_ERROR, _PTR, _PTR, _SIZE),
    "execution_submit": (_ERROR, _PTR),
    "execution_wait": (_ERROR, _PTR),
    "execution_time": (_ERROR, _PTR, _PTR, _PTR),
    "execution_poison": (_ERROR, _PTR),
}


def library_dir() -> Path:
    """A wheel's own folder of libraries, or else the build beside a checkout."""
    package = Path(__file__).resolve().parents[1]
    default = package / "lib" if (package / "lib").is_dir() else package.parents[1] / "build/lib"
    return Path(os.environ.get("WEFT_LIBRARY_DIR") or default).absolute()


def _load(name: str, signatures: Mapping[str, tuple[Any, ...]], error_type: str) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(library_dir() / name))
        functions = {key: getattr(library, f"weft_{key}") for key in signatures}
    except (OSError, AttributeError) as error:
        raise Error(
            f"cannot load {name} ({error}): build it with scripts/setup, "
            "or set WEFT_LIBRARY_DIR to its folder"
        ) from None

    def raise_error(error: int | None, *_: object) -> None:
        if error:
            message = decode(functions[f"{error_type}_message"](error))
            functions[f"{error_type}_destroy"](error)
            raise Error(message)

    for key, (result, *parameters) in signatures.items():
        functions[key].argtypes = parameters
        functions[key].restype = _PTR if result is _ERROR else result
        if result is _ERROR:
            functions[key].errcheck = raise_error
    return library


@cache
def compiler() -> ctypes.CDLL:
    compiler_identity()
    return _load(_COMPILER_FILE, _COMPILER, "compiler_error")


@cache
def compiler_identity() -> tuple[int, ...]:
    """Changes with every build. It is taken as the library loads, since a build may follow."""
    try:
        status = (library_dir() / _COMPILER_FILE).stat()
    except OSError:
        return ()  # Loading it will say what is wrong.
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@cache
def runtime() -> ctypes.CDLL:
    library = _load("libweft-runtime.so", _RUNTIME, "error")
    # That is after the last line of Python, and before any of the driver's exit handlers.
    ctypes.pythonapi.Py_AtExit(library.weft_runtime_shut_down)
    return library


def destroy_with(owner: object, destroy: Callable[[Any], object], handle: object) -> None:
    """When `owner` is collected. Not at exit, when handlers and daemon threads may still use it."""
    weakref.finalize(owner, destroy, handle).atexit = False


def create(function: Callable[..., None], *arguments: object) -> int:
    """Calls a function whose last parameter receives a pointer, and gives that pointer."""
    pointer = c_void_p()
    function(*arguments, ctypes.byref(pointer))
    return pointer.value or 0


def c_array(element: Any, values: list[Any] | tuple[Any, ...]) -> Any:
    return (element * len(values))(*values)


def encode(text: str) -> bytes:
    if "\0" in text:
        raise Error(f"a name cannot hold a zero character, got {text!r}")
    return text.encode(errors="surrogateescape")


def decode(text: bytes) -> str:
    return text.decode(errors="replace")
