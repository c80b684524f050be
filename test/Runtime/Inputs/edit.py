"""edit.py SCHEMA IN OUT STATEMENT: copies a .weft file, changed and with a right checksum.

The statement sees the description as `program`, its first `dispatch`, and that
dispatch's `kernel` and first `binding`.
"""

import ctypes
import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

HEADER = struct.Struct("<4sIQQQ")

schema, source, target, statement = sys.argv[1:]
file = Path(source).read_bytes()
magic, version, _, program_bytes, weight_bytes = HEADER.unpack_from(file)
weights = file[HEADER.size + program_bytes :]

with tempfile.TemporaryDirectory() as folder:
    binary, text = Path(folder, "program.bin"), Path(folder, "program.json")
    flatc = ["flatc", "-o", folder, "--strict-json", "--defaults-json", "--raw-binary"]
    binary.write_bytes(file[HEADER.size : HEADER.size + program_bytes])
    subprocess.run([*flatc, "--json", schema, "--", binary], check=True)
    program = json.loads(text.read_text())
    dispatch = program["dispatches"][0]
    kernel, binding = program["kernels"][dispatch["kernel"]], dispatch["bindings"][0]
    exec(statement)
    text.write_text(json.dumps(program))
    subprocess.run([*flatc, "--binary", schema, text], check=True)
    body = binary.read_bytes() + weights

xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
xxh3.restype = ctypes.c_uint64
checksum = xxh3(body, ctypes.c_size_t(len(body)))
header = HEADER.pack(magic, version, checksum, len(body) - weight_bytes, weight_bytes)
Path(target).write_bytes(header + body)
