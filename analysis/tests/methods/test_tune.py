import itertools
import signal
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
import qcdfr
from qcdfr._methods.steering import search_seed
from qcdfr._methods.tune import counting, search, stage
from qcdfr._methods.tune.candidates import starting_points
from qcdfr._methods.tune.goals import Goal
from qcdfr._methods.tune.scope import Scope
from qcdfr._methods.tune.state import State, saved_state
from qcdfr._runs.resources import Resources
from qcdfr._study.study import read_study
from running import ending_of, started, wait_until

pytestmark = pytest.mark.slow

CODE = {"r": 211, "d": 11, "t": 7}
POOR = {"max_iterations": 5, "threshold": {"rule": "schedule", "values": [6]}}
QUICK = ["--budget", "5e4", "--quiet"]


@pytest.fixture(autouse=True)
def plots_only_where_checked(request, monkeypatch):
    """Drawing takes longer than a search on a toy code."""
    if "with_plot" not in request.fixturenames:
        monkeypatch.setattr("qcdfr._views.tune.save_plot", lambda tuning: None)


@pytest.fixture
def with_plot():
    pass


def tuned(tmp_path, decoder, *, budget=1e5, trials=2e4, code=CODE, study=None, **flags):
    """The table, and the winner as the written study has it."""
    study = {"code": code, "decoder": decoder} | (study or {})
    table = qcdfr.tune(study, budget=budget, trials=trials, out=tmp_path, quiet=True, **flags)
    [winner] = read_study(tmp_path / "tuned.toml").tasks
    assert [winner.id] == list(table.task[table.kept])
    return table, winner.decoder


@pytest.mark.long
def test_it_finds_the_best_of_all_schedules_on_a_toy_code(tmp_path):
    code, cap = {"r": 101, "d": 7, "t": 4}, 3

    def failures(schedules, trials, seed):
        threshold = {"rule": "schedule", "values": schedules}
        study = {"code": code, "decoder": {"max_iterations": cap, "threshold": threshold}}
        table = qcdfr.run(study, trials=trials, seed=seed, out=tmp_path / str(seed), quiet=True)
        return table.sort_values("failures")

    # A threshold of d + 1 flips nothing, and so stands for all higher ones.
    everything = failures(list(itertools.product(range(1, 9), repeat=cap)), 400, seed=2)
    assert len(everything) == 512
    contenders = everything[everything.ci_low <= everything.ci_high.min()]
    best = failures(list(contenders["threshold.values"]), 2e4, seed=3)["threshold.values"].iloc[0]

    start = {"max_iterations": cap, "threshold": {"rule": "schedule", "values": [2]}}
    _, winner = tuned(tmp_path / "tune", start, code=code, budget=2e5, trials=100)
    found = winner["threshold"]["values"]
    if found != best:
        failures([found, best], 1e5, seed=4)
        assert not qcdfr.compare(tmp_path / "4").different[0]


@pytest.mark.long
def test_moves_improve_on_every_analytic_start(tmp_path):
    code, poor = CODE | {"t": 9}, POOR | {"max_iterations": 10}
    [start] = read_study({"code": code, "decoder": poor}).tasks
    table, _ = tuned(tmp_path / "tune", poor, code=code, budget=1.5e5, trials=3e4)
    study = {"code": code, "decoder": starting_points(start, "schedule")}
    starts = qcdfr.run(study, trials=3e4, out=tmp_path / "starts", quiet=True)
    assert table.ci_high[1] < starts.ci_low.min()


@pytest.mark.parametrize("newcomer", [[9, 8, 7], [6]], ids=["better", "worse"])
def test_a_run_off_on_new_trials_checks_the_last_leader(newcomer, tmp_path):
    def decoder(values):
        return POOR | {"threshold": {"rule": "schedule", "values": values}}

    old, new = (
        read_study({"code": CODE, "decoder": decoder(values)}).tasks[0]
        for values in ([7], newcomer)
    )
    state = State({}, old.decoder, [])
    running = counting.CountingSearch(
        Scope(old, "schedule"), Goal("dfr", None), state, tmp_path, Resources()
    )
    running._screen(50_000)
    state.leader = new.decoder
    assert running.step(10_000)
    assert state.run_off_trials == 5000
    assert not running.step(0)
    assert state.winner == (old if newcomer == [6] else new).decoder


AFFINE = {"rule": "affine", "intercept": 9, "slope": 0.01}
SCHEDULE = {"rule": "schedule", "values": [9, 8, 7]}
POOR_TTL = {"rule": "affine", "intercept": 0, "slope": 0.1}


@pytest.mark.parametrize(
    ("decoder", "rule", "changed"),
    [
        ({"threshold": "gallager"}, None, "threshold.values"),
        ({"threshold": AFFINE}, None, "threshold.intercept"),
        ({"threshold": AFFINE}, "affine-per-iteration", "threshold.breakpoints"),
        ({"threshold": {"rule": "max-delta", "delta": 5}}, None, "threshold.delta"),
        (
            {"kind": "black-gray", "variant": "B", "threshold": SCHEDULE, "masked_threshold": 3},
            None,
            "masked_threshold",
        ),
        ({"kind": "backflip", "ttl": POOR_TTL}, None, "ttl.intercept"),
        ({"kind": "backflip", "ttl": {"rule": "alpha", "alphas": [40, 30]}}, None, "ttl.alphas"),
    ],
)
@pytest.mark.long
def test_each_kind_of_setting_is_improved(decoder, rule, changed, tmp_path):
    table, _ = tuned(tmp_path, {"max_iterations": 5} | decoder, rule=rule, budget=4e4)
    assert table[changed][1] != table[changed][0]
    assert table.method[1] == "mcnemar"
    assert table.ratio_high[1] < 1


def test_the_smallest_cap_meets_the_target_on_fresh_trials(tmp_path):
    slow = {
        "max_iterations": 12,
        "threshold": {"rule": "schedule", "values": [11, 11, 10, 9, 8, 7]},
    }
    table, winner = tuned(
        tmp_path, slow, code=CODE | {"t": 5}, minimize="cap", target=0.02, budget=6e4
    )
    assert list(table.verdict) == ["meets", "meets"]
    assert table.smallest_cap[1] <= winner["max_iterations"] < table.smallest_cap[0]


@pytest.mark.long
def test_fewer_iterations_are_bought_with_failures_up_to_the_limit(tmp_path):
    careful = {
        "max_iterations": 10,
        "threshold": {"rule": "schedule", "values": [14, 13, 12, 11, 10, 9]},
    }
    flags = {"code": {"r": 587, "d": 15, "t": 23}, "minimize": "iterations", "budget": 1e5}
    strict, loose = (
        tuned(tmp_path / str(target), careful, target=target, **flags)[0] for target in (0.015, 0.5)
    )
    assert strict.verdict[1] == loose.verdict[1] == "meets"
    assert loose.mean_iterations[1] < strict.mean_iterations[1] < strict.mean_iterations[0]
    assert strict.ci_high[1] < loose.ci_low[1]


def test_a_winner_that_fresh_trials_do_not_confirm_is_not_kept(cli, toy):
    toy.write_text(toy.read_text().replace("[9, 8, 7]", "[9, 7]"))
    finished = cli("tune", toy, *QUICK, "--trials", 20)
    assert "is not shown to be better" in finished.out
    assert read_study("results/toy-tune/tuned.toml").tasks == read_study(toy).tasks
    candidate = read_study("results/toy-tune/candidate.toml").tasks
    assert "[tuned] is kept" in cli("tune", toy, *QUICK, "--trials", 5e4).out
    assert read_study("results/toy-tune/tuned.toml").tasks == candidate


@pytest.mark.parametrize(
    ("kind", "file", "low", "budget"),
    [("c", "largest.c", 1, 1e5), ("python", "largest.py", 3, 25e3)],
)
def test_a_users_decoder_is_tuned_within_the_given_range(kind, file, low, budget, tmp_path):
    path = Path(__file__).parents[3] / "examples" / file
    decoder = {"kind": kind, "file": path, "max_iterations": 3, "settings": {"gap": 9}}
    table, winner = tuned(tmp_path, decoder, budget=budget, trials=500, vary={"gap": (low, 5)})
    swept = decoder | {"settings": {"gap": range(low, 6)}}
    each = qcdfr.run(
        {"code": CODE, "decoder": swept}, trials=1000, out=tmp_path / "all", quiet=True
    )
    assert winner["settings"] == {"gap": each["settings.gap"][each.failures.idxmin()]}
    assert table.ratio_high[1] < 1


def test_a_list_that_is_varied_gets_an_entry_for_each_iteration():
    decoder = {"max_iterations": 3, "threshold": {"rule": "bike-flip", "delta": 1}}
    [start] = read_study({"code": CODE, "decoder": decoder}).tasks
    places = [each.place for each in Scope.read(start, None, ["offsets=-1:1"]).ranges]
    assert places == [("threshold", "offsets", i) for i in range(3)]


def test_only_what_is_named_is_varied(tmp_path):
    decoder = {"kind": "black-gray", "max_iterations": 3, "threshold": AFFINE}
    _, winner = tuned(tmp_path, decoder, budget=4e4, trials=2000, vary=["intercept=7.5:9.5"])
    [start] = read_study({"code": CODE, "decoder": decoder}).tasks
    assert 7.5 <= winner["threshold"].pop("intercept") < start.decoder["threshold"].pop("intercept")
    assert winner == start.decoder


def test_a_target_out_of_reach_is_reported_as_missed(cli, toy):
    finished = cli("tune", toy, *QUICK, "--minimize", "cap", "--target", "1e-9")
    assert "[tuned] misses a DFR of 1e-09" in finished.out


def test_a_decoder_that_is_not_beaten_is_reported_as_such(cli, toy):
    toy.write_text(toy.read_text().replace("t = 8", "t = 0"))
    finished = cli("tune", toy, *QUICK)
    assert "found nothing better" in finished.out
    assert read_study("results/toy-tune/tuned.toml").tasks == read_study(toy).tasks


def test_the_reported_rate_is_an_ordinary_run_of_trials_that_the_search_never_saw(
    cli, toy, monkeypatch, with_plot
):
    seeds, decodings, decode_all = set(), [], stage.decode_all

    def watched(tasks, trials, *where):
        seeds.update(task.seed for task in tasks)
        decodings.append(len(tasks) * len(trials))
        return decode_all(tasks, trials, *where)

    monkeypatch.setattr(stage, "decode_all", watched)
    start, winner = cli("tune", toy, *QUICK, "--seed", 7, "--out", "out", "--format", "json").json
    assert seeds == {search_seed(7)} != {7}
    assert 3e4 < sum(decodings) <= 5e4
    [again] = qcdfr.run("out/tuned.toml", out="again", quiet=True).to_dict("records")
    assert (again["seed"], again["trials"], again["failures"]) == (7, 5000, winner["failures"])
    assert winner["ratio"] == winner["failures"] / start["failures"]
    assert cli("verify", "out").status == 0
    assert Path("out/dfr-against-cap.png").read_bytes().startswith(b"\x89PNG")


def saved(folder):
    state = saved_state(Path(folder), {})
    return vars(state) | {"seconds": None, "pool": state.pool.trials.tolist()}


def test_threads_and_interruptions_change_nothing(cli, toy, monkeypatch):
    flags = ["--budget", "1e5", "--format", "json"]
    whole = cli("tune", toy, *flags, "--threads", 1, "--out", "whole").json
    save, saves = State.save, itertools.count(1)

    def save_or_stop(state, folder):
        if next(saves) % 3 == 0:
            raise KeyboardInterrupt
        save(state, folder)

    monkeypatch.setattr(State, "save", save_or_stop)
    stops = 0
    while (finished := cli("tune", toy, *flags, "--threads", 2, "--out", "parts")).status == 3:
        stops += 1
    assert stops > 1
    assert saved("parts") == saved("whole")
    assert [row["histogram"] for row in finished.json] == [row["histogram"] for row in whole]


def test_a_signal_stops_a_timed_search_and_a_later_one_goes_on(cli, toy, tmp_path):
    out = tmp_path / "out"
    command = [sys.executable, "-m", "qcdfr", "tune", toy, "--budget", "1h", "--out", out]
    with started(command, tmp_path) as process:
        wait_until((out / "search.npz").exists)
        process.send_signal(signal.SIGTERM)
        status, errors = ending_of(process)
    assert (status, "resume" in errors) == (3, True)
    before = saved(out)
    assert cli("tune", toy, "--budget", before["decodings"] + 50_000, "--out", out).status == 0
    assert saved(out)["steps"] > before["steps"]


def test_a_signal_whose_exception_is_dropped_still_stops_the_search(cli, toy, monkeypatch):
    def save(state, folder):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(State, "save", save)
    assert cli("tune", toy, *QUICK).status == 3


def test_a_time_budget_ends_by_the_clock(cli, toy, monkeypatch):
    monkeypatch.setattr(search, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    finished = cli("tune", toy, "--budget", "8s", "--out", "out")
    assert 4 <= saved("out")["steps"] <= 8
    assert "25% of the budget" in finished.err


def test_the_written_study_keeps_the_instances_the_stop_rule_and_the_label(tmp_path):
    label = 'a "b" \\ # ]\u00e9'
    keys = {"family": "filtered", "threshold": 4}
    study = {"instances": {"trials_per_key": 10, "keys": keys}, "stop": {"failures": 500}}
    tuned(tmp_path, POOR | {"name": label}, code=CODE | {"t": 0}, study=study, budget=3e4)
    written = tomllib.loads((tmp_path / "tuned.toml").read_text(encoding="utf-8"))
    assert {key: written[key] for key in study} == study
    assert written["decoder"][0]["name"] == label


@pytest.mark.parametrize(
    ("change", "flags", "cause"),
    [
        (("t = 8", "t = [7, 8]"), [], "2 tasks"),
        (("", ""), ["--vary", "values"], "NAME=LOW:HIGH"),
        (("", ""), ["--vary", "least=1:5"], "threshold.minimum"),
        (("", ""), ["--vary", "values=9:6"], "must lie below"),
        (("", ""), ["--vary", "values=6.5:9"], "whole number"),
        (("", ""), ["--vary", "reduced_weight=0:11"], "d - 1"),
        (("", ""), ["--vary", "max_iterations=2:9"], "--minimize cap"),
        (("", ""), ["--vary", "values=6:9", "--vary", "threshold.values=7:8"], "twice"),
        (("", ""), ["--vary", "values=6:9", "--rule", "schedule"], "--rule already"),
        (('"bitflip"\nmax_iterations = 8\nthreshold', '"bf-max"\n#'), [], "no thresholds"),
        (('"bitflip"\nmax_iterations = 8\nthreshold', '"backflip"\n#'), ["--rule=affine"], "alpha"),
        (("", ""), ["--budget", "soon"], "--budget"),
        (("", ""), ["--budget", "600"], "such as 10m"),
        (("", ""), ["--rule", "afine"], "did you mean 'affine'"),
        (("", ""), ["--minimize", "time"], "--minimize"),
        (("", ""), ["--minimize", "cap"], "--target"),
        (("", ""), ["--target", "1e-3"], "--minimize"),
        (("", ""), ["--minimize", "cap", "--target", "2"], "between 0 and 1"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, toy, change, flags, cause):
    toy.write_text(toy.read_text().replace(*change))
    finished = cli("tune", toy, *flags)
    assert (finished.status, finished.err.count("\n")) == (2, 1)
    assert cause in finished.err
    assert not Path("results").exists()


def test_a_folder_with_another_search_or_a_damaged_one_is_refused(cli, toy):
    flags = ["--budget", "3e4", "--out", "out"]
    assert cli("tune", toy, *flags).status == 0
    assert "another study or seed" in cli("tune", toy, *flags, "--seed", 2).err
    assert "another rule" in cli("tune", toy, *flags, "--rule", "affine").err
    path = Path("out/search.npz")
    path.write_bytes(path.read_bytes()[:-100])
    finished = cli("tune", toy, *flags)
    assert (finished.status, "damaged" in finished.err) == (2, True)


@pytest.mark.parametrize("goal", [[], ["--minimize", "cap", "--target", 0.1]])
def test_a_table_in_another_style_says_which_decoder_is_kept(cli, toy, goal):
    toy.write_text(toy.read_text().replace("[9, 8, 7]", "[6]"))
    table = cli("tune", toy, *QUICK, "--trials", 2000, "--rates", "log2", *goal).out
    heading, _, start, winner = table.splitlines()[:4]
    assert [line.split()[-1] for line in (heading, start, winner)] == ["kept", "no", "yes"]
