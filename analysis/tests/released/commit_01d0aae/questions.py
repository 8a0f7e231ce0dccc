"""What is asked about the parts that 01d0aae added. `pin.py` stores the answers.

How the methods of an estimate combine into one figure is not promised, so no answer holds it.
"""

import json
from functools import partial
from pathlib import Path

import qcdfr

from ..questions import call, command, flags, output, parameters, signature

HERE = Path(__file__).parent

SHARD = "estimate inputs/rare.toml --method subset --budget 1e5 --threads 1 --shard"
IMPORT = "import inputs/runs.csv inputs/qcmdpc.txt inputs/rust.json"
# The folders in `stored/`, with spaces between those that are read together.
ESTIMATES = ["methods", "gave-up", "near-codeword", "shard-0 shard-1"]

COMMANDS = [
    "report stored/decoders --format json",
    "report stored/decoders --format code",
    "verify stored/decoders --seed 1 --threads 1 --max-time 1h --run-code",
    "verify stored/decoders",
    "failures stored/decoders --limit 2 --run-code --format json",
    "replay stored/every-function --trial 1 --run-code --format json",
    "report stored/imported --format json",
    "report stored/imported --cap 3 --format csv",
    "merge stored/imported stored/decoders --out merged",
    # Each run counts once, however often it is imported.
    f"{IMPORT} --out stored/imported --format json",
]
CALLS = ["load('stored/decoders', 'stored/imported')"]

_ENGINE_METHODS = ["__init__", "instances", "counters", "decode"]
_OF_THE_TASK = ["task", "decoder", "n0", "r", "d", "t", "cap", "study", "current", "seed"]


def _stored(folders):
    return " ".join(f"stored/{name}" for name in folders.split())


def methods(paths):
    """The task, and what each method has found on its own."""
    [row] = json.loads(output(f"report {paths} --format json"))
    return {name: row[name] for name in _OF_THE_TASK} | {
        "methods": {
            method: {name: own[name] for name in ["log2_dfr", "replicas", "decodings"]}
            for method, own in row["methods"].items()
        }
    }


def merged(paths):
    output(f"merge {paths} --out merged")
    return methods("merged")


def listed_failures(paths):
    return map(json.loads, output(f"failures {paths} --format jsonl").splitlines())


def kept_failures(paths):
    """A set, since neither their order nor the names of their causes are promised."""
    return dict.fromkeys(
        sorted(f"trial {f['trial']}, h {f['h']}, e {f['e']}" for f in listed_failures(paths))
    )


def audit(paths):
    """Which replicas can be recomputed depends on the installed samplers."""
    table = qcdfr.verify(*paths.split(), max_time="1h", seed=1, threads=1)
    names = ["task", "replicas", "recorded_failures", "replayed_failures"]
    return {"fields": dict.fromkeys(table), "tasks": table[names].to_dict("records")}


def status(path):
    found = json.loads(output(f"status {path} --format json"))
    return found | {"shards": [each | {"seconds_since_note": None} for each in found["shards"]]}


def fields_of_an_estimate():
    """Only the names."""
    lines = {
        "report": "report stored/methods",
        "estimate": "estimate inputs/rare.toml --method subset --budget 1e5 --threads 1 --out new",
    }
    rows = {name: json.loads(output(f"{line} --format json"))[0] for name, line in lines.items()}
    return {
        **{name: dict.fromkeys(row) for name, row in rows.items()},
        "methods": {name: dict.fromkeys(own) for name, own in rows["report"]["methods"].items()},
        "failures": dict.fromkeys(next(listed_failures("stored/methods"))),
    }


def all_questions(names):
    """Title -> a function that answers. `names` lists the commands, functions and kept trials."""
    about_estimates = [methods, merged, kept_failures, audit]
    with_status = ["methods", "gave-up", "shard-0", "decoders"]
    replays = [f"replay stored/{name} --trial {i} --format json" for name, i in names["trials"]]
    engine = {name: getattr(qcdfr.Engine, name) for name in _ENGINE_METHODS}
    return {
        **{f"qcdfr {line}": partial(command, line) for line in [*COMMANDS, *replays]},
        **{f"qcdfr.{expression}": partial(call, expression) for expression in CALLS},
        **{f"flags of {name}": partial(flags, name) for name in names["commands"]},
        **{f"signature of {name}": partial(signature, name) for name in names["functions"]},
        **{f"signature of Engine.{n}": partial(parameters, each) for n, each in engine.items()},
        **{
            f"{question.__name__.replace('_', ' ')} of {folders}": partial(
                question, _stored(folders)
            )
            for question in about_estimates
            for folders in ESTIMATES
        },
        **{f"status of {name}": partial(status, _stored(name)) for name in with_status},
        "fields of an estimate": fields_of_an_estimate,
    }
