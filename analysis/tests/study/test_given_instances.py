"""Keys and errors from files, and the settings of families and kinds that are refused."""

import json
import struct

import pytest
from qcdfr._base.errors import InputError
from qcdfr._study.study import read_study

CODE = {"r": 31, "d": 3, "t": 2}
KEY = [[0, 1, 3], [0, 4, 9]]
GOOD = {"h": KEY, "e": [5, 40]}
MAX_DELTA = {"rule": "max-delta", "delta": 0}
OTHER_KEY = [[2, 8, 30], [1, 17, 23]]


def known_answer(key, *, with_indices=True):
    public, blocks = b"\x11" * 4, b"".join(struct.pack("<I", sum(2**i for i in b)) for b in key)
    indices = struct.pack("<6I", *key[0][::-1], *key[1])
    secret = (indices + blocks + public if with_indices else blocks) + bytes(32)
    return f"count = 0\nseed = 00\npk = {public.hex()}\nsk = {secret.hex().upper()}\nss = 00\n\n"


@pytest.fixture
def decode(cli, tmp_path):
    (tmp_path / "s.toml").write_text('code = {r = 31, d = 3, t = 2}\ndecoder = {kind = "bf-max"}')

    def run(*records, indent=None):
        (tmp_path / "i.json").write_text("\n".join(json.dumps(r, indent=indent) for r in records))
        return cli("decode", "s.toml", "--instances", "i.json")

    return run


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"e": [5, 5]}, "e: index 5 is repeated"),
        ({"e": [5, 62]}, "61"),
        ({"e": [-1, 6]}, "-1"),
        ({"e": [5, 6.5]}, "6.5"),
        ({"e": [5]}, "has weight 1, but t = 2"),
        ({"h": [[0, 1, 31], KEY[1]]}, "block 0"),
        ({"h": [KEY[0], [4, 9]]}, "block 1: has weight 2, but d = 3"),
        ({"h": [KEY[0]]}, "n0 = 2"),
        ({"noise": [3]}, "syndrome_noise = 0"),
        ({"r": 37}, "r = 37"),
    ],
)
def test_a_bad_instance_is_refused_with_its_line(decode, change, message):
    finished = decode(GOOD, GOOD, GOOD | change)
    assert (finished.status, finished.out) == (2, "")
    assert "i.json, line 3" in finished.err
    assert message in finished.err


@pytest.mark.parametrize("indent", [None, 2])
def test_each_failure_of_rust_bike_decoder_is_read_once(decode, indent):
    errors = [[5, 40], [0, 1], [7, 61]]
    failures = [{"h0": KEY[0], "h1": KEY[1], "e_supp": e, "thread": 1} for e in errors]
    reports = [CODE | {"num_trials": 10 * n, "decoding_failures": failures[:n]} for n in (1, 3)]
    expected = decode(*({"h": KEY, "e": e} for e in errors)).out
    assert len(expected.splitlines()) == 3
    assert decode(*reports, indent=indent).out == expected
    assert decode(reports[0], CODE | {"decoding_failures": failures[1:]}).out == expected
    assert "d = 15" in decode(reports[1] | {"d": 15}).err
    failures[1]["e_supp"] = [1, 1]
    assert "failure 2" in decode(*reports).err


def test_failures_listed_by_overlap_are_read(decode):
    failure = {"H0": KEY[0], "H1": KEY[1], "e_in": GOOD["e"], "e_out": [], "l": 1}
    nested = decode(CODE | {"dfrs": [], "decoding_failures": [[], [failure, failure]]})
    assert nested.out == decode(GOOD, GOOD).out != ""


@pytest.mark.parametrize("records", [[], [[]], [CODE | {"decoding_failures": []}]])
def test_a_file_without_instances_is_refused(decode, records):
    finished = decode(*records)
    assert finished.status == 2
    assert "holds no instances" in finished.err


def test_a_warning_names_the_settings_that_the_failures_were_recorded_with(cli, decode, tmp_path):
    stated = {"iterations": 7, "bf_masked_threshold": 3, "bf_threshold_min": 2}
    report = CODE | stated | {"decoding_failures": [GOOD]}
    study = 'code = {r = 31, d = 3, t = 2}\n[decoder]\npreset = "error-floor-bgf"\n'
    (tmp_path / "s.toml").write_text(study)
    remedy = decode(report).err.strip().partition("to repeat them, set ")[2]
    assert remedy == "masked_threshold = 3 and threshold.minimum = 2"
    (tmp_path / "s.toml").write_text(study + remedy.replace(" and ", "\n"))
    finished = decode(report)
    assert finished.status == 0
    assert "recorded with" not in finished.err


def test_entry_chooses_among_the_keys_of_a_file(tmp_path):
    def keys(text, **entry):
        (tmp_path / "keys").write_text(text)
        instances = {"keys": {"family": "fixed", "file": tmp_path / "keys", **entry}}
        study = read_study({"code": CODE, "decoder": {"kind": "bf-max"}, "instances": instances})
        return [task.instances["keys"]["h"] for task in study.tasks]

    answers = known_answer(KEY) + known_answer(OTHER_KEY)
    listed = json.dumps([{"h": KEY}, {"h": OTHER_KEY}])
    assert keys(answers, entry={"from": 0, "to": 1}) == [KEY, OTHER_KEY]
    assert keys(listed, entry=1) == [OTHER_KEY]
    for text, entry, cause in [
        (listed, {}, "choose with `entry`"),
        (answers, {"entry": 2}, "from 0 to 1"),
        (answers.replace("sk = 03", "sk = 05"), {}, "not laid out"),
        (answers[:90], {}, "cut short|whole bytes"),
    ]:
        with pytest.raises(InputError, match=cause):
            keys(text, **entry)


@pytest.mark.parametrize(
    "text",
    [
        '{"h": [[3, 1, 0], [0, 4, 9]]}',
        '{"h0": [0, 1, 3], "h1": [0, 4, 9]}',
        '{"fixed_key": {"h0": [0, 1, 3], "h1": [0, 4, 9]}, "decoding_failures": []}',
        known_answer(KEY) + known_answer(OTHER_KEY),
        known_answer(KEY, with_indices=False),
        "[[0, 1, 3],\n [0, 4, 9]]",
        "0 1 3\r\n0, 4, 9\r\n\r\n",
    ],
)
def test_a_key_file_lies_beside_its_study_and_only_its_key_matters(tmp_path, text):
    (tmp_path / "key.txt").write_text(text)
    (tmp_path / "s.toml").write_text(
        'code = {r = 31, d = 3, t = 2}\ndecoder = {kind = "bf-max"}\n'
        'instances.keys = {family = "fixed", file = "key.txt"}'
    )
    instances = {"keys": {"family": "fixed", "h": KEY}}
    inline = read_study({"code": CODE, "decoder": {"kind": "bf-max"}, "instances": instances})
    assert read_study(tmp_path / "s.toml").tasks == inline.tasks


@pytest.mark.parametrize(
    ("code", "instances", "message"),
    [
        ({"r": 587, "d": 15}, {"keys": {"family": "filtered", "threshold": 1}}, "almost no key"),
        ({"r": 9901, "d": 71}, {"keys": {"family": "filtered", "threshold": 3}}, "almost no key"),
        ({}, {"keys": {"family": "weak-1", "f": 4}}, "f: "),
        ({}, {"keys": {"family": "weak-2", "m": 3}}, "m: "),
        ({"r": 3}, {"keys": {"family": "weak-2", "m": 2}}, "m: "),
        ({"r": 4}, {"keys": {"family": "weak-3", "m": 1}}, "m: "),
        ({}, {"keys": {"family": "gathering", "window": 2, "outside": 0}}, "window: "),
        ({}, {"keys": {"family": "fixed", "h": KEY}, "trials_per_key": 2}, "trials_per_key: "),
        ({}, {"keys": {"family": "fixed", "file": "absent.json"}}, "absent.json"),
        ({}, {"errors": {"family": "near-codeword", "overlap": 3}}, "from 0 to 2"),
        ({"n0": 3}, {"errors": {"family": "near-codeword", "set": "C", "overlap": 1}}, "n0 = 2"),
        ({"t": 3}, {"errors": {"family": "pairs", "distance": 1}}, "even t"),
        ({"t": 3}, {"errors": {"family": "gathered", "window": 9, "outside": 0}}, "multiple of"),
        ({"t": 0}, {"errors": {"family": "gathered", "window": 9, "outside": 0}}, "below t/n0"),
        ({"t": 8}, {"errors": {"family": "gathered", "window": 2, "outside": 1}}, "window: "),
        ({}, {"keys": {"family": "ledacrypt", "correctable": 2}}, "almost no key"),
        ({"t": 30}, {"errors": {"family": "pairs", "distance": 1}}, "overlap"),
        ({}, {"syndrome_noise": 32}, "syndrome_noise: "),
    ],
)
def test_an_impossible_family_is_refused(code, instances, message):
    with pytest.raises(InputError, match=message):
        read_study({"code": CODE | code, "instances": instances, "decoder": {"kind": "bf-max"}})


@pytest.mark.parametrize(
    ("decoder", "message"),
    [
        ({"kind": "black-gray", "threshold": MAX_DELTA, "update": "sequential"}, "update"),
        ({"kind": "black-gray", "threshold": MAX_DELTA, "variant": "B", "gray_gap": 2}, "no gray"),
        ({"kind": "step-by-step", "threshold": MAX_DELTA, "reduced_weight": 1}, "reduced_weight"),
        ({"kind": "pickyfix", "threshold": MAX_DELTA}, "fix_flips"),
        ({"kind": "backflip", "threshold": MAX_DELTA}, "sets its own thresholds"),
        ({"kind": "bf-max", "threshold": MAX_DELTA}, "threshold"),
        ({"kind": "belief-propagation", "scale": 1.5}, "at most 1"),
        ({"threshold": {"rule": "syndrome", "form": "arpin", "errors": "oracle"}}, "errors"),
        ({"threshold": {"rule": "bike-flip", "delta": 1, "slope": 0.1}}, "both intercept"),
        ({"threshold": {"rule": "table", "breakpoints": [[5, 2]]}}, "start at 0"),
        ({"threshold": {"rule": "table", "breakpoints": [3, 2, 1]}}, "pairs"),
        ({"threshold": lambda iteration, s: None}, "gives None"),
    ],
)
def test_what_a_kind_does_not_support_is_refused(decoder, message):
    with pytest.raises(InputError, match=message):
        read_study({"code": CODE, "decoder": decoder})
