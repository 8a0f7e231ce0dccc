"""Finds secure codes that reach a target DFR: pilots choose them, and counts or replicas judge."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder
from qcdfr._base.reading import MAX_TRIALS, read_confidence, read_integer, read_target
from qcdfr._methods.design.candidates import Candidate, Series, find_candidates, series_of
from qcdfr._methods.design.curve import tolerance
from qcdfr._methods.design.cycles import cycles_of
from qcdfr._methods.design.designs import Design, ranked
from qcdfr._methods.probes import Probe, Prober, confidence_of_each, search_folder
from qcdfr._methods.rare.pilots import Reading, copy_pilot, read_by_pilots
from qcdfr._runs.resources import Resources
from qcdfr._study.study import Study
from qcdfr._study.task import Task
from qcdfr._theory.attacks import HOW_TO_INSTALL, has_estimator
from qcdfr._theory.block_sizes import admissible

DEFAULT_BUDGET = 100_000_000
# Below this, an attack costs no more than its linear algebra, whatever the weights.
_LEAST_SECURITY, _MOST_SECURITY = 32, 256
_MOST_SERIES = 32
# Shares of the budget: for one pilot, and for a code that has not the smallest key.
_PILOT_SHARE = 1 / 8
_RUNNER_UP_SHARE = 1 / 4
_MOST_SIZES_ESTIMATED = 3
# A target is counted if the budget pays for the first number of failures at that rate. A count
# ends at the second, which tells the rate to about a fifth.
_FEWEST_FAILURES, _MOST_FAILURES = 50, 400


def _name(series: Series, task: Task) -> str:
    return f"{series.name} at ({task.code.r}, {task.code.d}, {task.code.t})"


@dataclass(frozen=True)
class _Search:
    prober: Prober
    budget: int
    confidence: float

    @property
    def counts(self) -> bool:
        return self.budget * self.prober.target >= _FEWEST_FAILURES

    @property
    def aim(self) -> float:
        """The log2 DFR to look for. It lies below the target by the upper arm of an estimate's
        interval and by what a pilot typically misses, and both grow with the depth."""
        return 1.03 * math.log2(self.prober.target) - 1.25

    @property
    def pilots_folder(self) -> Path:
        """Among the results, a report would list each pilot as an empty estimate."""
        return self.prober.folder / "pilots"

    def _log2_dfr(self, name: str, reading: Reading) -> float:
        if not reading.finished and reading.log2_dfr > self.aim:
            raise InputError(
                f"--budget: an eighth of it took a pilot of {name} only to 2^{reading.log2_dfr:.0f}"
                f", and the search needs 2^{self.aim:.0f}; give more, and it goes on from there"
            )
        verb = "reads" if reading.finished else "stops at"
        self.prober.tell(f"{name}: a pilot {verb} 2^{reading.log2_dfr:.1f}")
        return reading.log2_dfr

    def read_pilots(self, wanted: Sequence[tuple[Series, Task]]) -> list[float]:
        readings = read_by_pilots(
            [(series.label, task) for series, task in wanted],
            self.prober.study_name,
            self.pilots_folder,
            self.prober.resources,
            most_decodings=math.ceil(self.budget * _PILOT_SHARE),
            log2_deepest=self.aim - tolerance(self.aim),
        )
        return [self._log2_dfr(_name(*w), each) for w, each in zip(wanted, readings, strict=True)]

    def _count(self, candidate: Candidate, r: int) -> Probe:
        """Bisects around r for the smallest size that meets the target."""
        series, target = candidate.series, self.prober.target
        too_small = [s for s, log2 in candidate.points.items() if s < r and 2**log2 > 2 * target]
        lowest = max(too_small, default=series.size_from(r / 2))
        sizes = list(admissible(range(lowest, 2 * r - lowest + 1), prime=True, primitive=True))
        level = confidence_of_each(self.confidence, len(sizes))
        most_trials = min(self.budget, math.ceil(_MOST_FAILURES / target))
        probes = {}

        def meets(size: int) -> bool:
            task = series.task_at(size)
            probe = probes[size] = self.prober.count(task, series.label, most_trials, level)
            self.prober.tell_verdict(_name(series, task), probe)
            return probe.suffices

        return probes[sizes[min(bisect.bisect_left(sizes, True, key=meets), len(sizes) - 1)]]

    def _is_too_high(self, probe: Probe) -> bool:
        """No affordable number of replicas would bring such an interval below the target."""
        dfr, target = probe.row.dfr, self.prober.target
        return (dfr.value or 0) > target / 2 and min(dfr.high, dfr.upper) > target

    def _estimate_size(self, series: Series, r: int, budget: float, *, is_last: bool) -> Probe:
        task = series.task_at(r)
        copy_pilot(task, self.pilots_folder, self.prober.folder)
        probe = self.prober.estimate(
            task,
            series.label,
            budget,
            self.confidence,
            is_hopeless=None if is_last else self._is_too_high,
        )
        self.prober.tell_verdict(_name(series, task), probe)
        return probe

    def _estimate(self, candidate: Candidate, r: int, budget: float) -> Probe:
        for sizes_left in reversed(range(_MOST_SIZES_ESTIMATED)):
            probe = self._estimate_size(candidate.series, r, budget, is_last=not sizes_left)
            if not (probe.row.dfr.value and self._is_too_high(probe)):
                break
            excess = math.log2(probe.row.dfr.value) - self.aim
            step = excess / -candidate.slope if candidate.slope else math.inf
            r = candidate.series.size_from(r + min(step, r / 5))
        return probe

    def _timed(self, designs: Sequence[Design]) -> list[Design]:
        labelled = [(each.series.label, each.task) for each in designs if each.task]
        cycles = cycles_of(labelled, self.prober.folder / "costs.json")
        return [replace(e, cycles=cycles.get(e.task.id)) if e.task else e for e in designs]

    def _judged(self, draft: Design, candidate: Candidate, before: Sequence[Design]) -> Design:
        assert candidate.r
        plausible = [each for each in before if each.is_plausible]
        if any(each.is_no_dearer_than(draft) for each in plausible):
            return draft
        if self.counts:
            probe = self._count(candidate, candidate.r)
        else:
            share = _RUNNER_UP_SHARE if plausible else 1
            probe = self._estimate(candidate, candidate.r, share * self.budget)
        return replace(draft, task=draft.series.task_at(probe.row.by_name["r"]), probe=probe)

    def judge(self, candidates: Sequence[Candidate]) -> list[Design]:
        """From the smallest key up, so that no work goes to a code that another has beaten."""
        design = partial(Design, target=self.prober.target, confidence=self.confidence)
        found = [
            (design(each.series, task=each.series.task_at(each.r)), each)
            for each in candidates
            if each.r
        ]
        timed = zip(self._timed([draft for draft, _ in found]), found, strict=True)
        in_order = sorted(((d, c) for d, (_, c) in timed), key=lambda pair: pair[0].costs)
        designs = [draft for draft, _ in in_order]
        for at, (draft, candidate) in enumerate(in_order):
            designs[at] = self._judged(designs[at], candidate, designs[:at])
            if draft.cycles and designs[at].task != draft.task:
                designs = self._timed(designs)
        return ranked(designs + [design(each.series) for each in candidates if not each.r])


def search_codes(
    study: Study,
    resources: Resources,
    *,
    security: object,
    target: object,
    budget: object = DEFAULT_BUDGET,
    confidence: object,
    out: Folder | None = None,
    quiet: bool = False,
) -> list[Design]:
    """By rising key size."""
    rate, level = read_target(target), read_confidence(confidence)
    bits = read_integer(security, _LEAST_SECURITY, _MOST_SECURITY, "--security")
    decodings = read_integer(budget, 1, MAX_TRIALS, "--budget")
    if not has_estimator():
        raise InputError(f"this search needs the costs of attacks; {HOW_TO_INSTALL}")
    all_series = series_of(study, bits)
    if len(all_series) > _MOST_SERIES:
        raise InputError(
            f"the study has {len(all_series):,} decoders, counting each cap and setting, and this "
            f"search takes at most {_MOST_SERIES}"
        )
    prober = Prober(study.name, rate, search_folder(study, out), resources, quiet)
    search = _Search(prober, decodings, level)
    return search.judge(find_candidates(all_series, search.aim, search.read_pilots))
