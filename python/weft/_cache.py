"""Where the driver's compiled pipelines are kept between processes."""

import contextlib
import hashlib
import json
import os
from pathlib import Path
from typing import Any

_MOST_BYTES = 2**29


def pipeline_cache_path(device: str, program: dict[str, Any]) -> Path | None:
    """One file for each program, so that a load reads only what it needs. Weights do not count.

    The driver checks what it finds, so a stale file or a shared name only costs time.
    """
    folder = _folder()
    if folder is None:
        return None
    digest = hashlib.sha256(json.dumps([device, program["dispatch_list"]]).encode())
    path = folder / f"{digest.hexdigest()[:32]}.pipelines"
    with contextlib.suppress(OSError):
        if path.exists():
            os.utime(path)
        else:
            folder.mkdir(parents=True, exist_ok=True)
            _evict(folder)
    return path


def _folder() -> Path | None:
    if (chosen := os.environ.get("WEFT_CACHE_DIR")) is not None:
        return Path(chosen) if chosen else None
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(base, "weft") if Path(base).is_absolute() else None


def _evict(folder: Path) -> None:
    """Removes the files that were used longest ago, beyond the limit."""
    files = [(path.stat(), path) for path in folder.glob("*.pipelines")]
    total = 0
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        total += status.st_size
        if total > _MOST_BYTES:
            path.unlink()
