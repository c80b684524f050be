"""Reading and writing whole files, with failures as weft.Error."""

import contextlib
import os
import stat
import sys
from collections.abc import Mapping
from pathlib import Path

from weft._error import Error

PathLike = str | os.PathLike[str]

# How the name of a file starts while it is being written.
PARTIAL_PREFIX = ".weft-"
_ACCESS_LIST = "system.posix_acl_access"


def as_path(path: PathLike) -> Path:
    try:
        return Path(path)
    except TypeError:
        raise Error(f"expected a path, got {type(path).__name__}") from None


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None


def write_file(path: Path, data: bytes | memoryview) -> None:
    write_files({path: data})


def write_files(files: Mapping[Path, bytes | memoryview]) -> None:
    """Replaces no file until all are written, so that a failure leaves the old ones whole.

    A file keeps its owner and permissions, and a symbolic link keeps pointing to it.
    """
    partials: dict[Path, Path] = {}
    try:
        for path, data in files.items():
            old = _status_if_any(path)
            # A pipe, a device or a nameless file behind /dev/stdout cannot be replaced.
            if old and not (stat.S_ISREG(old.st_mode) and old.st_nlink):
                path.write_bytes(data)
                continue
            partial = path.resolve().with_name(f"{PARTIAL_PREFIX}{os.urandom(6).hex()}")
            partials[path] = partial
            # Private at first, since whoever opens it now can read it later.
            partial.touch(0o600 if old else 0o666, exist_ok=False)
            partial.write_bytes(data)
            if old:
                _copy_access(path, partial)
        for path, partial in partials.items():
            partial.replace(path.resolve())
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
    finally:
        for partial in partials.values():
            with contextlib.suppress(OSError):
                partial.unlink()


def _status_if_any(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def _copy_access(old: Path, new: Path) -> None:
    """As far as the file system and this user's rights allow, and never to more people."""
    status = old.stat()
    with contextlib.suppress(OSError):
        os.chown(new, -1, status.st_gid)
        os.chown(new, status.st_uid, -1)
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.removexattr(new, _ACCESS_LIST)  # The folder's default.
        with contextlib.suppress(OSError):
            os.setxattr(new, _ACCESS_LIST, os.getxattr(old, _ACCESS_LIST))
    mode = stat.S_IMODE(status.st_mode)
    if new.stat().st_gid != status.st_gid:
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3  # No more than others had.
    with contextlib.suppress(OSError):
        new.chmod(mode)
