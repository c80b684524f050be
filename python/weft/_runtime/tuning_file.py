"""Tuning files, and how their choices reach the compiler."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from weft._error import Error, concerning
from weft._runtime.device import Description
from weft._support.files import read_file, write_file

_VERSION_KEY = "weft_tuning"
_VERSION = 1


@dataclass
class Choices:
    """By the keys that the compiler gives to kernels and to optional fusions."""

    schedules: dict[str, str] = field(default_factory=dict)
    fusions: dict[str, bool] = field(default_factory=dict)

    def apply(self, target: Description) -> Description:
        return target | {kind: target.get(kind, {}) | made for kind, made in asdict(self).items()}


def read_tuning(path: Path) -> dict[str, Choices]:
    """The choices for each target, by its name."""
    data = read_file(path)
    with concerning(path):
        try:
            document = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise Error(f"not a tuning file, or a damaged one: {error}") from None
        version = document.get(_VERSION_KEY) if isinstance(document, dict) else None
        if version is None:
            raise Error(f"not a tuning file: it has no version under '{_VERSION_KEY}'")
        if type(version) is not int or version < 1:
            raise Error(
                f"a damaged tuning file: '{_VERSION_KEY}' must be a version such as {_VERSION}, "
                f"got {json.dumps(version)}"
            )
        if version > _VERSION:
            raise Error(
                f"a tuning file of version {version} needs a newer Weft: "
                f"this one reads up to version {_VERSION}"
            )
        return {
            name: Choices(_table(device, "schedules", str), _table(device, "fusions", bool))
            for name, device in _table(document, "devices", dict).items()
        }


def read_tuning_if_any(path: Path) -> dict[str, Choices]:
    return read_tuning(path) if path.exists() and path.stat().st_size else {}


def update_tuning(path: Path, target: str, choices: Choices, fusion_keys: set[str]) -> None:
    """Keeps all else in the file. Those of `fusion_keys` not chosen go back to the cost model."""
    devices = read_tuning_if_any(path)
    old = devices.get(target, Choices())
    kept = {key: taken for key, taken in old.fusions.items() if key not in fusion_keys}
    devices[target] = Choices(old.schedules | choices.schedules, kept | choices.fusions)
    document = {_VERSION_KEY: _VERSION, "devices": {name: asdict(c) for name, c in devices.items()}}
    write_file(path, f"{json.dumps(document, indent=1, sort_keys=True)}\n".encode())


def _table(parent: Description, name: str, kind: type) -> dict[str, Any]:
    table = parent.get(name, {})
    if not isinstance(table, dict) or not all(isinstance(x, kind) for x in table.values()):
        raise Error(f"a damaged tuning file: '{name}' must map names to values of {kind.__name__}")
    return table
