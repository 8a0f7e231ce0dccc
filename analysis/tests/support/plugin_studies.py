"""What the tests of users' decoders share."""

from pathlib import Path

import qcdfr
from qcdfr._store.results import read_results

EXAMPLES = Path(__file__).parents[3] / "examples"
TOY_CODE = {"r": 211, "d": 11, "t": 10}
LARGEST = {"kind": "python", "file": EXAMPLES / "largest.py", "max_iterations": 12}


def max_delta(delta):
    return {"max_iterations": 12, "threshold": {"rule": "max-delta", "delta": delta}}


def counted_in_order(*folders):
    """For each task, in its study's order: the counts at every cap, and the failing trials."""
    return [
        (
            [result.counts(cap) for cap in range(result.task.max_iterations + 1)],
            result.ranges.recorded.tolist(),
        )
        for result in read_results(folders)
    ]


def counts_of(decoders, folder, *, code=TOY_CODE, trials=300, instances=None, **resources):
    study = {"code": code, "decoder": decoders, "instances": instances or {}}
    qcdfr.run(study, trials=trials, out=folder, quiet=True, **{"threads": 1} | resources)
    return counted_in_order(folder)
