"""Compiles real models after small changes. Each must compile, or be refused with a weft.Error."""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
from tqdm import tqdm

import weft
import workers
from mutations import mutate

_LIMITS = {"seconds": 60, "max_bytes": 2**31}


def make_mutant(corpus, seed):
    """The original's path, and the changed bytes. Small models come up more, being quicker."""
    rng, paths = Random(seed), sorted(corpus.glob("*/model.*"))
    (path,) = rng.choices(paths, [max(x.stat().st_size, 50_000) ** -0.75 for x in paths])
    return path, mutate(path.read_bytes(), path.suffix, rng)


def compile_mutant(case):
    """Gives "compiled" or "refused", and raises for all else."""
    original, data = make_mutant(*case)
    inputs = [np.load(x, mmap_mode="r") for x in sorted(original.parent.glob("input_*.npy"))]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, original.name).write_bytes(data)
        try:
            model = weft.load(Path(folder, original.name), target="baseline")
            model.compile(*(weft.Spec(x.shape, x.dtype) for x in inputs))
        except weft.Error as error:
            if "internal error" in str(error):
                raise
            return "refused"
    return "compiled"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    workers.add_arguments(parser, 5000)
    options = parser.parse_args()
    corpus = Path(os.environ["WEFT_CORPUS"])
    os.environ["WEFT_CACHE_DIR"] = ""

    def try_seed(worker, seed):
        outcome = worker.call(compile_mutant, (corpus, seed))
        if not isinstance(outcome, workers.Crash):
            return outcome
        original, data = make_mutant(corpus, seed)
        saved = Path(options.failures, f"model-{seed}{original.suffix}")
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_bytes(data)
        tqdm.write(f"seed {seed}: {saved}, from {original.parent.name}: {outcome.cause}")
        return "crashed"

    seeds = range(options.first, options.first + options.count)
    outcomes = workers.for_each(try_seed, seeds, options.jobs, **_LIMITS)
    counts = Counter(tqdm(outcomes, total=len(seeds), disable=None))
    print(dict(counts))
    return 1 if counts["crashed"] else 0


if __name__ == "__main__":
    sys.exit(main())
