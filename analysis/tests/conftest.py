import json
from dataclasses import dataclass, replace

import pytest
from hypothesis import settings
from qcdfr._cli import main
from qcdfr._methods.probes import Prober
from running import TOY_STUDY

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Finished(status, *capsys.readouterr())

    return run


@pytest.fixture
def made_up_estimates(monkeypatch):
    """Gives a search the readings `reading_at(code)` and the fresh figures `dfr_at(budget)`, and
    returns the budgets that it asks for the second."""

    def install(dfr_at, reading_at, converged_from=0, factor=3):
        budgets, estimated = [], Prober._estimated

        def made_up(prober, task, label, amount, confidence, folder, method=None):
            is_fresh, budget = folder == prober.folder, amount.decodings
            if is_fresh:
                budgets.append(budget)
            row = estimated(
                prober, task, label, replace(amount, decodings=10), confidence, folder, "plain"
            )
            value = dfr_at(budget) if is_fresh else reading_at(task.code)
            figure = {"value": value, "low": value / factor, "high": factor * value}
            converged = budget >= converged_from or not is_fresh
            mean = replace(row.estimate.mean, **figure)
            estimate = replace(row.estimate, converged=converged, mean=mean, rests_on=())
            dfr = replace(row.dfr, **figure, at_least=value / 100, converged=converged)
            return replace(row, dfr=dfr, estimate=estimate)

        monkeypatch.setattr(Prober, "_estimated", made_up)
        return budgets

    return install


@pytest.fixture
def toy(tmp_path):
    path = tmp_path / "toy.toml"
    path.write_text(TOY_STUDY)
    return path
