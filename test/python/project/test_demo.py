"""examples/classify.py, which scripts/demo runs. It downloads a model on its first run."""

import re
import runpy
import sys
from importlib import resources

import pytest

import harness
import validation

for module in ("huggingface_hub", "safetensors", "skimage"):
    pytest.importorskip(module)


@pytest.fixture
def demo(monkeypatch, capfd):
    def run(*arguments):
        device = ["--device", harness.DEVICE] if harness.DEVICE else []
        monkeypatch.setattr(sys, "argv", ["classify.py", *device, *map(str, arguments)])
        try:
            runpy.run_path(str(harness.ROOT / "examples" / "classify.py"), run_name="__main__")
        except SystemExit as exit:
            if str(exit).startswith("cannot download"):
                pytest.skip(str(exit))
            raise
        out = capfd.readouterr().out
        validation.assert_layers_are_silent(out)
        return out

    return run


def test_the_demo_names_the_cat(demo):
    out = demo()
    assert re.search(r"\bcat\b", out.splitlines()[1]), out
    assert harness.device_description()["name"] in out
    assert re.search(r"^dispatches +\d+\ntime +[\d.]+ ms", out, re.MULTILINE)


def test_the_demo_names_the_coffee_that_it_is_given(demo):
    out = demo(resources.files("skimage") / "data" / "coffee.png", "--precision", "f32")
    assert "espresso" in out.splitlines()[1], out


def test_the_demo_refuses_what_is_not_a_photograph(demo):
    with pytest.raises(SystemExit, match="cannot read the photograph"):
        demo(__file__)
