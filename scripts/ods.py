"""The records of a TableGen file, for the scripts that generate from them."""

import json
import subprocess
from pathlib import Path
from typing import Any

Record = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]


class Records:
    def __init__(self, llvm: Path, source: Path) -> None:
        command = [llvm / "bin/llvm-tblgen", "--dump-json", source]
        command += ["-I", ROOT / "include", "-I", llvm / "include"]
        self._all = json.loads(subprocess.check_output(command))

    def __getitem__(self, reference: Record) -> Record:
        return self._all[reference["def"]]

    def instances(self, kind: str) -> list[Record]:
        """In the order of their definitions."""
        records = (self._all[name] for name in self._all["!instanceof"][kind])
        return sorted(records, key=lambda record: int(record["!locs"][0].split(":")[-1]))
