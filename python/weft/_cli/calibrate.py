"""weft calibrate."""

import json
from argparse import Namespace

from weft._cli.output import print_table, show_progress, write_output
from weft._cli.overwriting import TARGET, check_output
from weft._tuning import calibration


def calibrate(arguments: Namespace) -> None:
    """Measure the device, and write a description of it for --target."""
    check_output(arguments.output, TARGET, arguments)
    with show_progress("calibrating") as report_progress:
        description = calibration.calibrate(arguments.device or "", report_progress)
    write_output(f"{json.dumps(description, indent=2)}\n".encode(), arguments.output)
    if arguments.output not in (None, "-"):
        measurements = description["machine"]["measurements"]
        rows = [(name, measurements.get(name, "not measured")) for name in calibration.PROBES]
        print_table([("device", description["name"]), *rows])
