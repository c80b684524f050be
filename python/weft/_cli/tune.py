"""weft tune."""

import json
from argparse import Namespace
from dataclasses import asdict

from weft._cli.inputs import load_model, read_inputs, require_uncompiled
from weft._cli.output import print_table, show_progress
from weft._cli.overwriting import check_output
from weft._cli.verify import verify
from weft._tuning import search


def tune(arguments: Namespace) -> None:
    """Time a model's schedules and fusions on the device, and add the best to a tuning file."""
    # The search reads the file first, and so refuses one of another kind.
    check_output(arguments.output, None, arguments)
    model = require_uncompiled(load_model(arguments), arguments)
    inputs, typed = read_inputs(model._inputs, arguments, random_if_missing=True)
    if arguments.verify:
        program = model.compile(*typed)
        verdict = verify(program, inputs, program._run(inputs))
    with show_progress("tuning") as report_progress:
        result = search.tune(
            model, inputs, arguments.output, arguments.seconds, report_progress, typed
        )
    if arguments.json:
        print(json.dumps(asdict(result), indent=2))
        return
    ending = "every schedule was tried" if result.complete else "more time may find more"
    print_table(
        [
            ("device", result.device),
            ("filed under", result.target),
            ("kernels", result.kernels),
            ("candidates", f"{result.candidates}, of which {result.rejected} rejected; {ending}"),
            ("untuned", f"{result.untuned_ms:.3f} ms"),
            ("tuned", f"{result.tuned_ms:.3f} ms"),
        ]
    )
    if arguments.verify:
        print(verdict)
