"""Finds secure codes that reach a DFR: readings choose them, and counts or replicas judge."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from qcdfr._base.errors import InputError
from qcdfr._base.files import Folder
from qcdfr._base.reading import MAX_TRIALS, read_confidence, read_integer, read_target
from qcdfr._methods.bisection import SizeSearch
from qcdfr._methods.design.candidates import Candidate, Series, find_candidates, series_of
from qcdfr._methods.design.cycles import cycles_of
from qcdfr._methods.design.designs import Design, ranked
from qcdfr._methods.probes import Probe, Prober, search_folder
from qcdfr._runs.resources import Resources
from qcdfr._study.study import Study
from qcdfr._study.task import Task
from qcdfr._theory.attacks import HOW_TO_INSTALL, has_estimator

DEFAULT_BUDGET = 100_000_000
# Below this, an attack costs no more than its linear algebra, whatever the weights.
_LEAST_SECURITY, _MOST_SECURITY = 32, 256
_MOST_SERIES = 32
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

    def size_search(self, series: Series) -> SizeSearch:
        return SizeSearch(self.prober, series.label, series.task_at, partial(_name, series))

    def _verdict(self, candidate: Candidate) -> Probe:
        """On the smallest size that suffices, or else on the largest that was tried."""
        search, sizes = candidate.search, candidate.sizes_for_verdict()
        if self.counts:
            most_trials = min(self.budget, math.ceil(_MOST_FAILURES / self.prober.target))
            probes = search.by_counts(sizes, most_trials, self.confidence)
        else:
            probes = search.by_estimates(sizes, self.budget, self.confidence)
        return next((probe for probe in probes if probe.suffices), probes[-1])

    def _timed(self, designs: Sequence[Design]) -> list[Design]:
        labelled = [(each.series.label, each.task) for each in designs if each.task]
        cycles = cycles_of(labelled, self.prober.folder / "costs.json")
        return [replace(e, cycles=cycles.get(e.task.id)) if e.task else e for e in designs]

    def _judged(self, draft: Design, candidate: Candidate, before: Sequence[Design]) -> Design:
        if any(each.is_plausible and each.is_no_dearer_than(draft) for each in before):
            return draft
        probe = self._verdict(candidate)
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
    found = (find_candidates(series, search.size_search, decodings) for series in all_series)
    return search.judge([candidate for own in found for candidate in own])
