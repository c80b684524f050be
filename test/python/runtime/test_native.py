"""The C API as Python sees it."""

import subprocess
import sys

import pytest

import weft
from harness import ROOT
from weft._native import compiler, compiler_api, runtime, runtime_api
from weft._native.library import ERROR, Library


def test_the_declarations_are_current():
    subprocess.run([sys.executable, ROOT / "scripts/generate-ctypes", "--check"], check=True)


@pytest.mark.parametrize(("load", "api"), [(compiler, compiler_api), (runtime, runtime_api)])
def test_the_library_exports_every_declared_function(load, api):
    for name in api.FUNCTIONS:
        assert getattr(load(), name).__name__ == name


def test_a_function_that_an_old_build_lacks_is_named():
    library = Library(runtime().path.name, {"weft_newer": (ERROR,)}, runtime_api.ERROR_TYPE)
    with pytest.raises(weft.Error, match=r"weft_newer.*build it with scripts/setup"):
        library.weft_newer()
