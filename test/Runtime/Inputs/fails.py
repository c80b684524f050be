"""fails.py STATUS TEXT COMMAND...: the command must exit with STATUS, having written
nothing but one line on standard error, which holds TEXT. In TEXT, * stands for anything."""

import re
import subprocess
import sys

status, text, *command = sys.argv[1:]
result = subprocess.run(command, capture_output=True, text=True)
pattern = ".*".join(map(re.escape, f"*{text}*".split("*"))) + "\n"
if result.returncode != int(status) or result.stdout or not re.fullmatch(pattern, result.stderr):
    sys.exit(f"expected status {status} and '{text}', got {result}")
