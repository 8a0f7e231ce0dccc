import pytest
from qcdfr._runs import timing
from qcdfr._study.study import read_study


@pytest.mark.parametrize(
    ("sizes", "deltas", "all_measured"), [(1, 25, True), (60, 5, False), (2, 250, False)]
)
def test_a_time_is_scaled_only_from_a_like_decoder(monkeypatch, sizes, deltas, all_measured):
    def seconds(task, *_):
        return task.code.n * {"bitflip": 1, "belief-propagation": 100}[task.decoder["kind"]]

    cheap = {"threshold": {"rule": "max-delta", "delta": range(deltas)}}
    code = {"r": range(587, 587 + sizes), "d": 15, "t": 18}
    tasks = read_study({"code": code, "decoder": [cheap, {"kind": "belief-propagation"}]}).tasks
    monkeypatch.setattr(timing, "_measure", seconds)
    costs = timing.seconds_per_trial(tasks, None)
    assert [each for each, _ in costs] == pytest.approx(list(map(seconds, tasks)))
    measured = [task for task, (_, is_measured) in zip(tasks, costs, strict=True) if is_measured]
    assert len(measured) == len(tasks) if all_measured else len(measured) <= 120
    if deltas < 100:
        assert len({repr(task.decoder) for task in measured}) == deltas + 1
