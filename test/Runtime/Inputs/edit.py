"""edit.py IN OUT STATEMENT: copies a .weft file, whose `program` the statement changes."""

import sys
from pathlib import Path

from container import pack, unpack

program, weights = unpack(Path(sys.argv[1]).read_bytes())
exec(sys.argv[3])
Path(sys.argv[2]).write_bytes(pack(program, weights))
