"""Keeps the note of an estimate under way. The runner cannot, since it sees only one stage."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from qcdfr._base.errors import InputError, RunError
from qcdfr._store.estimates import SUBFOLDER, Series, StoredEstimates, estimate_files
from qcdfr._store.notes import FAILED, RUNNING, STOPPED, Note, TaskNote, write_note
from qcdfr._store.requests import Request
from qcdfr._store.shards import Shard, common_bytes, part_for, shard_in_name
from qcdfr._study.schema import Settings
from qcdfr._study.study import Study


@dataclass
class EstimateNotes:
    study: Study
    folder: Path
    shard: Shard
    flags: list[str]  # those of `qcdfr estimate` that decide what is computed
    decodings: int | None  # the budget for each task, unless it is a time
    deadline: float  # when a budget in time ends, on the monotonic clock

    _started: float = field(default_factory=time.monotonic)
    _next_note: float = 0
    _report: Settings = field(default_factory=dict)  # the runner's latest
    # The stage under way has either series, each with its task's id, or trials by task id.
    _series: Sequence[tuple[str, Series]] = ()
    _missing_trials: Mapping[str, int] = field(default_factory=dict)
    # By task id. The first three are what the shard had stored when the stage began.
    _replicas: Counter[str] = field(default_factory=Counter)
    _spent_on_replicas: Counter[str] = field(default_factory=Counter)
    _trials: Counter[str] = field(default_factory=Counter)
    _computed_before: Counter[str] = field(default_factory=Counter)

    def _trials_in_stage(self) -> Counter[str]:
        """The runner reports only their sum, so each task gets its share of that."""
        missing, computed = sum(self._missing_trials.values()), self._report.get("computed", 0)
        return Counter({i: computed * n // missing for i, n in self._missing_trials.items() if n})

    def _in_stage(self) -> tuple[Counter[str], Counter[str]]:
        """By task id, the replicas finished and the decodings."""
        replicas, decodings = Counter[str](), self._trials_in_stage()
        by_series = self._report.get("by_series", [])
        for (task_id, series), (finished, more) in zip(self._series, by_series, strict=False):
            replicas[task_id] += finished if series.plan else 0
            decodings[task_id] += more
        return replicas, decodings

    def _end_stage(self, stored: Sequence[StoredEstimates]) -> None:
        self._computed_before += self._in_stage()[1]
        self._trials += self._trials_in_stage()
        self._series, self._missing_trials = (), {}
        self._report = self._report | {"by_series": [], "computed": 0}
        index, count = self.shard
        for each in stored:
            own = [r for r in each.all_replicas if r.index % count == index]
            self._replicas[each.id] = len(own)
            self._spent_on_replicas[each.id] = sum(replica.decodings for replica in own)

    def begin_replicas(
        self, stored: Sequence[StoredEstimates], series: Sequence[tuple[str, Series]]
    ) -> None:
        self._end_stage(stored)
        self._series = series

    def begin_trials(
        self,
        stored: Sequence[StoredEstimates],
        *,
        done: Mapping[str, int],
        missing: Mapping[str, int],
    ) -> None:
        self._end_stage(stored)
        self._trials |= Counter(done)
        self._missing_trials = missing

    def update(self, report: Settings) -> None:
        self._report = report
        if time.monotonic() >= self._next_note:
            self.write(RUNNING)

    @contextmanager
    def stopping_on_exceptions(self) -> Iterator[None]:
        """Otherwise a signal between two stages would leave a note that says `running`."""
        try:
            yield
        except (InputError, RunError) as error:
            self.write(FAILED, reason=str(error))
            raise
        except BaseException:
            if self._report:
                self.write(STOPPED)
            raise

    def _seconds_left(self, in_stage: Counter[str], now: float) -> float | None:
        if not self.decodings:
            return max(self.deadline - now, 0)
        share = self.decodings / self.shard[1]
        spent = self._spent_on_replicas + self._trials + in_stage
        left = sum(max(share - spent[task.id], 0) for task in self.study.tasks)
        computed = (self._computed_before + in_stage).total()
        return left * (now - self._started) / computed if computed else None

    def write(self, state: str, reason: str | None = None) -> None:
        if not (self.folder / SUBFOLDER).is_dir():
            return
        now, study, interval = time.monotonic(), self.study, self._report.get("interval", 0)
        self._next_note = now + interval
        replicas, decodings = self._in_stage()
        files = estimate_files(part_for(self.shard, self.folder))
        seed = study.tasks[0].seed
        note = Note(
            self.shard,
            state,
            seconds=now - self._started,
            interval=interval,
            threads=self._report.get("threads", 0),
            own_files=sum(shard_in_name(file.name) == self.shard for file in files),
            common_bytes=common_bytes(files, self.shard[1]),
            tasks=[
                TaskNote(
                    id=task.id,
                    request=Request(study=study.name),
                    computed=self._computed_before[task.id] + decodings[task.id],
                    own=[self._replicas[task.id] + replicas[task.id]],
                )
                for task in study.tasks
            ],
            reason=reason,
            seconds_left=self._seconds_left(decodings, now),
            arguments=[str(study.path.absolute()), f"--seed={seed}", *self.flags]
            if study.path
            else None,
        )
        caps = sorted({task.max_iterations for task in study.tasks})
        write_note(self.folder / SUBFOLDER, [study.name, seed, caps], note)
