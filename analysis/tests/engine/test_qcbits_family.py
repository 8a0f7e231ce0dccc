"""The key family `qcbits`, with its draws rebuilt from docs/format.md."""

import ctypes
import ctypes.util
import itertools
import struct

import pytest
from qcdfr import InputError
from qcdfr._runs.resources import installation_info
from qcdfr._study.study import read_study
from running import decoded_one_by_one, everything_counted, extended, report, run, traced_instances
from stream_model import ERROR, KEY, Population

QCBITS = '[instances]\nkeys = { family = "qcbits" }'


def study_of(code, **instances):
    return {
        "code": code,
        "instances": {"keys": {"family": "qcbits"}} | instances,
        "decoder": {"kind": "bitflip", "threshold": {"rule": "max-delta", "delta": 1}},
    }


def engine_instances(study, trials, backend=None):
    [task] = read_study(study).tasks
    lines = traced_instances(task, trials, backend)
    return [(line["key"], line["error"]) for line in lines]


PINNED = study_of({"r": 101, "d": 5, "t": 4})


@pytest.fixture(scope="module")
def crypto():
    try:
        engine_instances(PINNED, [0])
    except InputError as refusal:
        assert "built without" in str(refusal)
        pytest.skip("built without OpenSSL and libsodium")


def prf_words(draws):
    library = ctypes.CDLL(ctypes.util.find_library("crypto"))
    schedule, block = ctypes.create_string_buffer(256), ctypes.create_string_buffer(16)
    library.AES_set_encrypt_key(
        struct.pack("<8I", *(draws.word() for _ in range(8))), 256, schedule
    )
    for counter in itertools.count():
        library.AES_encrypt(counter.to_bytes(16, "little"), block, schedule)
        yield from struct.unpack("<4I", block.raw)


def positions(words, count, length):
    kept = []
    while len(kept) < count:
        draw = next(words) % 2 ** (length - 1).bit_length()
        if draw < length and draw not in kept:
            kept.append(draw)
    return kept


def has_inverse(support, r):
    f, g = 1 << r | 1, sum(1 << i for i in support)
    while g:
        while f.bit_length() >= g.bit_length():
            f ^= g << f.bit_length() - g.bit_length()
        f, g = g, f
    return f == 1


def modelled(study, trial):
    population = Population(study)
    n0, r, d, t = (population.code[name] for name in ("n0", "r", "d", "t"))
    words = prf_words(population.stream(KEY, trial // study["instances"].get("trials_per_key", 1)))
    while not has_inverse(key := positions(words, d, r), r):
        pass
    for _ in range(1, n0):
        key += positions(words, d, r)
    return key, positions(prf_words(population.stream(ERROR, trial)), t, n0 * r)


@pytest.mark.parametrize(
    "study",
    [
        study_of({"r": 587, "d": 15, "t": 18}),
        study_of({"r": 256, "d": 7, "t": 5, "n0": 3}, trials_per_key=3),
        # Over half of these keys have no inverse.
        study_of({"r": 63, "d": 5, "t": 2}),
    ],
    ids=["prime", "shared", "composite"],
)
def test_every_back_end_draws_as_documented(crypto, study):
    trials = [7, 0, 1, 2, 3, 4, 10**12]
    expected = [modelled(study, trial) for trial in trials]
    for backend in installation_info()["backends"]:
        assert engine_instances(study, trials, backend) == expected, backend


def test_a_trial_is_pinned(crypto):
    assert engine_instances(PINNED, [0]) == [
        ([39, 49, 27, 59, 72, 74, 62, 22, 92, 5], [45, 193, 123, 8])
    ]


def test_decryption_fails_exactly_where_decoding_does(crypto, cli, toy):
    """The runner decrypts every trial, and would stop at a difference."""
    study = extended(toy, QCBITS)
    run(cli, study, "one", "--trials", 1500, "--threads", 1)
    run(cli, study, "two", "--trials", 1500, "--threads", 2, "--backend", "constant-time")
    failures = sum(line["residual_weight"] > 0 for line in decoded_one_by_one(study, range(1500)))
    assert report(cli, "one")[0]["failures"] == failures > 0
    assert everything_counted("one") == everything_counted("two")


def test_a_decoder_without_a_constant_time_form_is_refused(crypto, cli, toy):
    done = cli("run", extended(toy, f'{QCBITS}\n[[decoder]]\nkind = "bf-max"'), "--out", "out")
    assert done.status == 2
    assert "qcbits cannot decrypt with this bf-max decoder" in done.err


@pytest.mark.parametrize(
    ("code", "instances", "message"),
    [
        ({"d": 4}, {}, "odd d below r"),
        ({"d": 101}, {}, "odd d below r"),
        ({"r": 9001, "t": 16385}, {}, "t up to 16384"),
        ({}, {"errors": {"family": "split"}}, "errors: with qcbits keys"),
        ({}, {"syndrome_noise": 2}, "syndrome_noise: a qcbits ciphertext"),
    ],
)
def test_what_the_scheme_cannot_do_is_refused(code, instances, message):
    with pytest.raises(InputError, match=message):
        read_study(study_of({"r": 101, "d": 5, "t": 4} | code, **instances))
