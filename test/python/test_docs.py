"""docs/python.md says what the package does."""

import re
import subprocess
import sys

import harness
from weft import ops

TEXT = (harness.ROOT / "docs" / "python.md").read_text(encoding="utf-8")


def table_column(section):
    rows = re.findall(r"^\|.*", TEXT.split(f"## {section}\n")[1].split("\n## ")[0], re.MULTILINE)
    return " ".join(row.split("|")[2] for row in rows[2:])


def test_the_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", TEXT, re.DOTALL)[1], names)
    assert names["program"].dispatches == 1


def test_every_operator_is_listed():
    assert set(re.findall(r"`([a-z]\w*)[(`]", table_column("Operators"))) == set(ops.__all__)


def test_the_image_example_runs():
    text, names = (harness.ROOT / "docs" / "images.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    assert names["mask"].shape == (48, 64)


def test_the_readme_example_runs():
    text, names = (harness.ROOT / "README.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    assert (names["background"].numpy() == 10).all()


def test_the_layout_example_runs():
    text, names = (harness.ROOT / "docs" / "quantization.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    assert names["program"].dispatches == 1


def test_the_importers_tables_are_current():
    script = harness.ROOT / "scripts" / "generate-support"
    subprocess.run([sys.executable, script, "--check"], check=True)
