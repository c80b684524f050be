"""Keeps compiled programs, and the driver's compiled pipelines, between processes."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

from weft._error import Error
from weft._native import compiler_identity
from weft._runtime.device import Description, describe_program
from weft._support.files import PARTIAL_PREFIX, read_file, write_file

_MAX_BYTES = 2**31
# What a file takes of the disk at the least, which also bounds their number.
_BLOCK_BYTES = 2**16
# Nothing else in the folder is ours to remove.
_PATTERNS = ("[0-9a-f]" * 32 + ".program", "[0-9a-f]" * 32 + ".pipelines", f"{PARTIAL_PREFIX}*")


def find_or_compile(describe: Callable[[], object], compile: Callable[[], bytes]) -> bytes:
    """What `compile` gives, which `describe` identifies. Trouble with the cache only costs time."""
    folder = _folder()
    if folder is None:
        return compile()
    path = _entry(folder, [compiler_identity(), describe()], ".program")
    with contextlib.suppress(Error):
        binary = read_file(path)
        describe_program(binary)  # It checks the size and the checksum.
        _mark_used(path)
        return binary

    binary = compile()
    if len(binary) <= _MAX_BYTES // 2:
        with contextlib.suppress(Error, OSError):
            _make_room(folder, len(binary))
            write_file(path, binary)
    return binary


def pipeline_cache_path(device: str, program: Description) -> Path | None:
    """One file for each program, so that a load reads only what it needs. Weights do not count.

    The driver checks what it finds, so a stale file or a shared name only costs time.
    """
    folder = _folder()
    if folder is None:
        return None
    path = _entry(folder, [device, program["dispatch_list"]], ".pipelines")
    with contextlib.suppress(OSError):
        if path.exists():
            _mark_used(path)
        else:
            _make_room(folder, 0)
    return path


def _folder() -> Path | None:
    if (chosen := os.environ.get("WEFT_CACHE_DIR")) is not None:
        return Path(chosen) if chosen else None
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(base, "weft") if Path(base).is_absolute() else None


def _entry(folder: Path, key: object, suffix: str) -> Path:
    return folder / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]}{suffix}"


def _mark_used(path: Path) -> None:
    with contextlib.suppress(OSError):
        os.utime(path)


def _make_room(folder: Path, wanted: int) -> None:
    """Removes the files that were used longest ago. Other processes may be doing the same."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    files = []
    for path in (path for pattern in _PATTERNS for path in folder.glob(pattern)):
        with contextlib.suppress(FileNotFoundError):
            files.append((path.stat(), path))
    total = max(wanted, _BLOCK_BYTES)
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
        total += max(status.st_size, _BLOCK_BYTES)
        if total > _MAX_BYTES:
            path.unlink(missing_ok=True)
