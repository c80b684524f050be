"""libFuzzer, through Atheris, on the files that Python reads. Each is then used on a model.

python test/fuzz/files.py tuning|calibration [LIBFUZZER'S FLAGS]
"""

import functools
import logging
import os
import shutil
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["weft", "json"]):
    import weft

RELEASED = Path(__file__).parents[1] / "python/released"


@functools.cache
def load_model():
    return weft.load(RELEASED / "v1/convolution.mlir", target=RELEASED / "v1/target.json")


def use_tuning(path):
    # Not through `compile`, which would remember a program by the path.
    model = load_model()
    options = model._options.updated({"tuning": path})
    graph = model._trace([port.spec() for port in model._inputs], options)
    graph.compile(options.resolve_target(), fuse=True)


def use_calibration(path):
    weft.quantize(load_model(), table=path).compile()


def main():
    kind, *flags = sys.argv[1:]
    use = {"tuning": use_tuning, "calibration": use_calibration}[kind]
    os.environ["WEFT_CACHE_DIR"] = ""
    logging.disable()
    folder = Path(tempfile.mkdtemp())
    (folder / "corpus").mkdir()
    for sample in RELEASED.glob(f"*/*.{kind}.json"):
        use(shutil.copy(sample, folder / "corpus" / sample.parent.name))

    def try_file(data):
        (folder / "file.json").write_bytes(data)
        try:
            use(folder / "file.json")
        except weft.Error as error:
            assert "internal error" not in str(error)

    atheris.Setup([sys.argv[0], "-timeout=20", *flags, str(folder / "corpus")], try_file)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
