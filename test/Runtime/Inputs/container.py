"""Reads and writes .weft files without the compiler."""

import ctypes
import json
import struct
import subprocess
import tempfile
from pathlib import Path

SCHEMA = Path(__file__).resolve().parents[3] / "include/weft/Format/Program.fbs"


def pack(program, weights=b""):
    """`program` is the schema's root table, as flatc reads it from JSON."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "program.json").write_text(json.dumps(program))
        subprocess.run(["flatc", "--binary", SCHEMA, "program.json"], cwd=folder, check=True)
        description = Path(folder, "program.bin").read_bytes()
    version = 2 if "expressions" in program else 1
    header = struct.pack("<4sIQQQ", b"WEFT", version, 0, len(description), len(weights))
    return seal(header + description + weights)


def unpack(file):
    """The two arguments of `pack`."""
    end = 32 + struct.unpack_from("<Q", file, 16)[0]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "program.bin").write_bytes(file[32:end])
        command = ["flatc", "--json", "--strict-json", "--raw-binary", SCHEMA, "--", "program.bin"]
        subprocess.run(command, cwd=folder, check=True)
        return json.loads(Path(folder, "program.json").read_text()), file[end:]


def seal(file):
    """The file with the checksum of what follows its header."""
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    xxh3.restype = ctypes.c_uint64
    body = file[32:]
    return file[:8] + struct.pack("<Q", xxh3(body, ctypes.c_size_t(len(body)))) + file[16:]
