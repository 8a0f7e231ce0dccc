"""The Python interface to the analysis commands. docs/commands.md describes their fields."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from qcdfr._api.arguments import in_python_terms, public
from qcdfr._api.frames import Results, as_files, frame, frame_of_rows, origins, remember
from qcdfr._base.files import Folder
from qcdfr._methods.compare import comparisons
from qcdfr._methods.extrapolate import extrapolations
from qcdfr._methods.importing import import_rows
from qcdfr._methods.params import block_sizes
from qcdfr._methods.r_search import smallest_sizes
from qcdfr._methods.targets import fewest_trials, smallest_caps
from qcdfr._report.selection import Where, at_largest_caps, select
from qcdfr._runs.resources import Resources
from qcdfr._stats.bounds import DEFAULT_CONFIDENCE
from qcdfr._study.study import StudySource, read_study


@public
def params(
    *r: int,
    near: int | None = None,
    between: tuple[int, int] | None = None,
    prime: bool = False,
    primitive: bool = False,
    n0: int = 2,
    d: int | None = None,
    t: int | None = None,
    security: int = 128,
) -> pd.DataFrame:
    """Gives the algebraic conditions and the costs of block sizes.

    Give exactly one of `r`, `near` and `between`.

    Args:
        *r: Block sizes.
        near: Lists this r, and the five primes on each side of it.
        between: Lists the primes from the first r to the second.
        prime: Whether r must be prime.
        primitive: Whether r must be a prime modulo which 2 is primitive.
        n0: The number of blocks.
        d: The column weight, which adds the number of fake bits and the cost of attacking the key.
        t: The error weight, which adds the cost of attacking the message.
        security: The security level in bits, for the fake bits and for `broken`.

    Returns:
        One row for each block size, with the fields of `qcdfr params --format json`.

    Example:
        >>> qcdfr.params(32719, 32749, d=137)[["r", "two_is_primitive", "fake_bits"]]
               r  two_is_primitive  fake_bits
        0  32719             False        124
        1  32749              True        124
    """
    conditions: dict[str, Any] = {"prime": prime, "primitive": primitive, "security": security}
    return frame(block_sizes(r, near=near, between=between, n0=n0, d=d, t=t, **conditions))


@public
def compare(
    *folders: Results,
    counts: Sequence[str | tuple[float, float]] = (),
    where: Where = None,
    baseline: Where = None,
    cap: int | None = None,
    rerun: bool = True,
    run_code: bool = False,
    threads: int | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
) -> pd.DataFrame:
    """Tests whether failure rates differ.

    Args:
        *folders: Results folders, or DataFrames such as `load` returns.
        counts: Plain counts in place of folders, each as (failures, trials) or "7/1e8".
        where: Keeps only the rows with these values, such as `{"r": 12323}`. A list allows any of
            its values.
        baseline: Picks, as `where` does, the one task that every other is compared with. By
            default, every pair is compared.
        cap: Gives the DFR after at most this many iterations. By default, the decoder's own cap.
        rerun: Whether trials may be decoded again, where a paired test needs that.
        run_code: Whether the code of a user's decoder in the results may be run.
        threads: The threads of each rank. By default, one for each CPU.
        confidence: The confidence level of every interval and bound.

    Returns:
        One row for each pair, with the ratio of the two rates, its interval and a `conclusion`.

    Example:
        >>> qcdfr.compare(counts=[(7, 1e8), (2, 1e8)])[["ratio", "different"]]
           ratio  different
        0    3.5      False
    """
    return frame(
        comparisons(
            origins(folders), counts, where, baseline, cap, rerun, threads, confidence, run_code
        )
    )


@public
def extrapolate(
    *folders: Results,
    points: Sequence[str | tuple[int, float, float]] = (),
    to: int | None = None,
    target: float | str | None = None,
    where: Where = None,
    cap: int | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
) -> pd.DataFrame:
    """Extends log DFR along a line in r. The result is not a measurement.

    Args:
        *folders: Results folders, or DataFrames such as `load` returns.
        points: Counts in place of folders, each as (r, failures, trials).
        to: Gives the DFR at this r.
        target: Gives the r that reaches this DFR. Without `to`, the default is 2^-128.
        where: Keeps only the rows with these values, such as `{"r": 12323}`. A list allows any of
            its values.
        cap: Gives the DFR after at most this many iterations. By default, the decoder's own cap.
        confidence: The confidence level of every interval and bound.

    Returns:
        One row for each series of tasks that differ only in r. Read its `warnings` too.

    Example:
        >>> points = [(10037, 66391, 3747161784), (10253, 5, 1445221866)]
        >>> qcdfr.extrapolate(points=points, to=12323)[["log2_dfr", "log2_high"]].round(1)
           log2_dfr  log2_high
        0    -146.2     -133.3
    """
    answers = extrapolations(origins(folders), points, to, target, where, cap, confidence)
    return frame(
        replace(each, refused=each.refused and in_python_terms(each.refused)) for each in answers
    )


@public
def search_cap(
    *folders: Results,
    target: float | str,
    where: Where = None,
    confidence: float = DEFAULT_CONFIDENCE,
) -> pd.DataFrame:
    """Finds the smallest iteration cap at which the upper bound meets a target.

    Args:
        *folders: Results folders, or DataFrames such as `load` returns.
        target: The DFR to show, such as 1e-7 or "2^-20".
        where: Keeps only the rows with these values, such as `{"r": 12323}`. A list allows any of
            its values.
        confidence: The confidence level of every interval and bound.

    Returns:
        One row for each task, with its `verdict`, its `smallest_cap`, and its counts at that cap.

    Example:
        >>> decoder = {"max_iterations": 8, "threshold": {"rule": "schedule", "values": [9, 8, 7]}}
        >>> study = {"code": {"r": 211, "d": 11, "t": 8}, "decoder": decoder, "trials": 1000}
        >>> _ = qcdfr.run(study, out="results/toy", quiet=True)
        >>> qcdfr.search_cap("results/toy", target=0.05)[["verdict", "smallest_cap"]]
          verdict  smallest_cap
        0   meets             5
    """
    rows = select(origins(folders), where=where, confidence=confidence)
    remember((row.task, row.source) for row in rows)
    return frame(smallest_caps(at_largest_caps(rows), target))


@public
def search_trials(
    target: float | str, *, failures: int = 0, confidence: float = DEFAULT_CONFIDENCE
) -> int:
    """Finds how many independent trials it takes to show a target DFR.

    Args:
        target: The DFR to show, such as 1e-7 or "2^-20".
        failures: The number of failures to allow for.
        confidence: The confidence level of every interval and bound.

    Returns:
        The fewest trials whose upper bound meets the target.

    Example:
        >>> qcdfr.search_trials(1e-3)
        2995
    """
    return fewest_trials(target, failures, confidence).trials


@public
def search_r(
    study: StudySource,
    *,
    target: float | str,
    between: tuple[int, int],
    step: int = 1,
    prime: bool = False,
    primitive: bool = False,
    trials: float | str | None = None,
    seed: int | None = None,
    out: Folder | None = None,
    threads: int | None = None,
    ranks: int | None = None,
    backend: str | None = None,
    quiet: bool = False,
    confidence: float = DEFAULT_CONFIDENCE,
    budget: float | str | None = None,
) -> pd.DataFrame:
    """Runs a study's decoders to find the smallest r that is shown to meet a target.

    Args:
        study: A path, the name of a shipped study, or a dictionary shaped like a study file.
        target: The DFR to show, such as 1e-7 or "2^-20".
        between: The first and the last r to consider, in place of the study's r.
        step: Considers only every `step`-th r.
        prime: Whether r must be prime.
        primitive: Whether r must be a prime modulo which 2 is primitive.
        trials: The most trials for one r. By default, the study's.
        seed: Replaces the study's seed.
        out: The results folder. By default, results/NAME-search.
        threads: The threads of each rank. By default, one for each CPU.
        ranks: The number of MPI ranks. By default, MPI is not used.
        backend: One of `info()["backends"]`, or "constant-time". By default, the fastest.
        quiet: Whether to show no progress.
        confidence: The confidence level of every interval and bound.
        budget: Estimates each r with this many decodings, in place of counting trials.

    Returns:
        One row for each decoder. `r` is the answer, and `probes` lists every r that was run.

    Example:
        >>> decoder = {"max_iterations": 8, "threshold": {"rule": "schedule", "values": [9, 8, 7]}}
        >>> study = {"code": {"r": 211, "d": 11, "t": 8}, "decoder": decoder, "trials": 1000}
        >>> qcdfr.search_r(study, target=0.1, between=(100, 300), step=50, quiet=True).r.tolist()
        [200]
    """
    answers = smallest_sizes(
        read_study(study, trials=trials, seed=seed),
        Resources.read(threads=threads, ranks=ranks, backend=backend),
        target=target,
        between=between,
        step=step,
        prime=prime,
        primitive=primitive,
        budget=budget,
        confidence=confidence,
        out=out,
        quiet=quiet,
    )
    return frame(answers)


@public
def import_counts(
    *files: Results,
    out: Folder = "results/imported",
    settings: Mapping[str, Any] | None = None,
    ignore: Sequence[str] = (),
    columns: Sequence[str] | None = None,
) -> pd.DataFrame:
    r"""Adds the counts of other programs to a results folder.

    Args:
        *files: CSV, or the output of qcmdpc_decoder, rust_bike_decoder or BIKE-error-floor.
            A DataFrame is read as CSV.
        out: The results folder.
        settings: What the files do not say, such as the decoder's name or d.
        ignore: CSV columns that are not settings.
        columns: Names for the columns of CSV, in place of its headings. "_" skips a column.

    Returns:
        One row for each point, with its runs added up and the columns of `load`.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("bgf.csv").write_text("r,failures,trials\n9803,12,1e8\n")
        >>> qcdfr.import_counts("bgf.csv", settings={"d": 71})[["decoder", "r", "d", "dfr"]]
          decoder     r   d           dfr
        0     bgf  9803  71  1.200000e-07
    """
    with as_files(files) as paths:
        rows = import_rows(paths, out, settings=settings, ignore=ignore, columns=columns)
    return frame_of_rows(rows)
