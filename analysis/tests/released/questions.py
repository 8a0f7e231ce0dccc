"""What is asked of qcdfr, through its public interface only. `pin.py` stores the answers.

Every question is asked in a folder that holds a copy of `inputs/` and `stored/`.
"""

import csv
import inspect
import io
import json
import re
import shlex
import shutil
import subprocess
import tempfile
import tomllib
from contextlib import chdir, redirect_stdout
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path

import h5py
import pandas as pd
import qcdfr
from matplotlib.figure import Figure

HERE = Path(__file__).parent
main = entry_points(group="console_scripts")["qcdfr"].load()

STUDIES = ["decoders", "keys", "qcbits", "errors", "noise", "sweep", "shared-keys", "stop"]
TUNE = "tune inputs/tune.toml --threads 1 --format json --out"
IMPORT = "import inputs/counts.csv inputs/qcmdpc.txt inputs/rust.json"

COMMANDS = [
    *(f"report stored/{name} --format json" for name in [*STUDIES, "imported", "tune"]),
    "report stored/shard-0 --format json",
    "report stored/shard-0 stored/shard-1 stored/later-trials --format json",
    "report stored/sweep stored/imported --cap 2 --confidence 0.99 --format csv",
    "report stored/sweep --where r=211 --cap all --costs stored/costs.json --format csv",
    "report stored/shared-keys stored/stop stored/errors --cap 4 --format csv",
    *(f"report stored/{name}" for name in ["sweep", "shared-keys", "stop", "errors", "imported"]),
    "report stored/shard-0",
    "report stored/sweep --costs stored/costs.json",
    "report stored/sweep stored/imported --format markdown",
    "report stored/sweep stored/imported --format latex",
    "run inputs/toy.toml --out new --trials 300 --seed 5 --first-trial 1e6 --backend reference",
    "merge stored/shard-0 stored/shard-1 stored/imported --out merged",
    "verify stored/sweep --seed 1 --threads 1 --max-time 1h",
    "compare stored/sweep stored/imported --where r=211 --format json",
    "compare stored/sweep --where r=211 --baseline decoder=toy --cap 2 --threads 1 --format csv",
    "compare stored/sweep --where r=211 --cap 2 --no-rerun --format json",
    "compare stored/shared-keys --format json",
    "compare stored/sweep --where r=211",
    "compare --counts 7/1e8 2/1e8 --confidence 0.9 --format json",
    "extrapolate stored/sweep --target 2^-40 --format json",
    "extrapolate --point 10037:66391/3747161784 10253:5/1445221866 --to 12323 --format json",
    "extrapolate stored/sweep --where decoder=toy --to 401",
    "search cap stored/sweep --target 0.05 --format json",
    "search cap stored/sweep --target 0.05",
    "search trials --target 2^-30 --failures 3 --format json",
    "search r inputs/toy.toml --target 0.05 --between 150 250 --primitive --format json",
    "params 32719 32749 32771 --d 137 --t 264",
    "params --near 12300 -d 71 -t 134 --security 192 --format csv",
    "params --between 12000 12200 --primitive --n0 3 --format json",
    "bench --show stored/costs.json",
    "bench --show stored/costs.json --format json",
    "bench --show stored/costs.json --format csv",
    "failures stored/shard-0 --limit 3",
    "failures stored/shard-0 --limit 3 --format json",
    "failures stored/shard-0 --limit 2 --format jsonl",
    "failures stored/errors --limit 1 --task toy --format csv",
    "replay stored/shard-0 --trial 3",
    "replay stored/shard-0 --trial 3 --decoder classic --format json",
    "replay stored/shard-0 --trial 1e12 --format csv",
    "decode inputs/toy.toml --instances inputs/instances.jsonl",
    "bounds 1 1e8",
    "bounds 0 1e8 --format json",
    "bounds 25 1000 --confidence 0.99 --format json",
    "bounds 2 1",
    "report nowhere",
    # The stored search has spent more than the first budget, so its winner stands.
    f"{TUNE} stored/tune --budget 25000 --trials 6000",
    f"{TUNE} stored/tune --budget 2e5",
]

CALLS = [
    "run('inputs/toy.toml', out='new', trials=300, threads=1, shard=(1, 2), quiet=True)",
    "run({'code': {'r': 211, 'd': 11, 't': 8}, 'decoder': {'max_iterations': 4,"
    " 'threshold': lambda i, s: 9.5 - i}}, trials=300, threads=1, quiet=True)",
    "load('stored/sweep', 'stored/imported', where={'r': [211]}, cap=3, confidence=0.9)",
    "load('stored/sweep', where={'r': 181}, costs='stored/costs.json')",
    "load('stored/shared-keys', 'stored/stop', 'stored/noise')",
    "bounds(1, 1e8, 0.99)",
    "decode('inputs/toy.toml', 'inputs/instances.jsonl', backend='portable')",
    "failures('stored/shard-0', task='toy', limit=2)",
    "replay('stored/shard-0', trial=3)",
    "params(32719, 32749, d=137, t=264)",
    "compare('stored/sweep', where={'r': 181})",
    "compare(counts=[(7, 1e8), '2/1e8'])",
    "extrapolate('stored/sweep', where={'decoder': 'toy'}, target='2^-40')",
    "extrapolate(points=[(10037, 66391, 3747161784), '10253:5/1445221866'], to=12323)",
    "search_cap('stored/sweep', target=0.05, where={'r': 211})",
    "search_trials(1e-3, failures=1)",
    "search_r('inputs/toy.toml', target=0.05, between=(150, 250), step=50, quiet=True)",
    "report('stored/sweep', format='markdown', cap=2)",
    "tune('inputs/tune.toml', budget=25000, out='stored/tune', threads=1, quiet=True)",
    "log2_inversion_failure(32749, 0.5255)",
    "log2_multiplication_failure(4801, 45, 512, 8)",
]


def copy_files(folder, source=HERE):
    for name in ["inputs", "stored"]:
        shutil.copytree(source / name, folder / name)


def execute(line):
    """The exit code and the standard output of a command, run in this process."""
    with redirect_stdout(io.StringIO()) as out:
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
    return status, out.getvalue()


def output(line):
    status, text = execute(line)
    assert status == 0, line
    return text


def _number_or_text(cell):
    return float(cell) if re.fullmatch(r"-?\d+\.\d+(e[-+]\d+)?|\de-\d+", cell) else cell


def command(line):
    status, text = execute(line)
    if status:
        return {"exit code": status}
    if line.endswith("--format json"):
        return {"json": json.loads(text)}
    if line.endswith("--format jsonl") or line.startswith("decode"):
        return {"json": [json.loads(each) for each in text.splitlines()]}
    if line.endswith("--format csv"):
        columns, *rows = csv.reader(io.StringIO(text))
        return {"columns": columns, "rows": [list(map(_number_or_text, row)) for row in rows]}
    return {"lines": text.splitlines()}


def call(expression):
    value = eval(f"qcdfr.{expression}")
    if isinstance(value, str):
        return {"lines": value.splitlines()}
    if not isinstance(value, pd.DataFrame):
        return {"type": type(value).__name__, "value": value}
    return {
        "columns": list(value),
        "rows": value.astype(object).where(value.notna(), None).to_numpy().tolist(),
        "numeric": {name: kind.kind for name, kind in value.dtypes.items() if kind.kind in "bif"},
    }


def _flags_in(text):
    """Flag -> its choices. Sets are dictionaries here, because a dictionary may grow."""
    found = re.findall(r"(?<![\w-])(--?[a-z][\w-]*)(?: \{([\w,]+)\})?", text)
    return {flag: dict.fromkeys(filter(None, choices.split(","))) for flag, choices in found}


def flags(name):
    text = output(f"{name} --help")
    usage = text.partition("\n\n")[0]
    options = "\n".join(line for line in text.splitlines() if line.startswith("  -"))
    required = _flags_in(re.sub(r"\[[^][]*\]", "", re.sub(r"\[[^][]*\]", "", usage)))
    return {"flags": _flags_in(options) | _flags_in(usage), "required": sorted(required)}


def signature(name):
    assert name in qcdfr.__all__
    function = getattr(qcdfr, name)
    if isinstance(function, type):
        return {"bases": {b.__name__: None for b in function.__mro__ if b.__module__ == "builtins"}}
    return parameters(function)


def parameters(function):
    described, required = {}, []
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        facts = described[each.name] = {"kind": each.kind.name}
        if each.kind != each.KEYWORD_ONLY:
            facts["position"] = position
        if each.default is not each.empty:
            facts["default"] = repr(each.default)
        elif each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            required.append(each.name)
    return {"parameters": described, "required": required}


def _task_ids(study):
    """Id -> digest of the threshold tables: counts are added only where both agree."""
    folder = Path("ids")
    # This shard owns none of the trials, so nothing is decoded.
    ids = qcdfr.run(study, out=folder, trials=1, shard="0/1000", threads=1, quiet=True).task
    digests = {}
    for path in folder.glob("*.h5"):
        with h5py.File(path) as file:
            tasks = json.loads(file["about"][()].tobytes())["tasks"]
        digests |= {task["id"]: task["tables_digest"][:8] for task in tasks}
    shutil.rmtree(folder)
    return [f"{task} {digests[task]}" for task in ids]


def shipped_study(name):
    return {"tasks": _task_ids(name)}


def presets():
    listed = json.loads(output("presets --format json"))
    return {group: {each["name"]: each for each in listed[group]} for group in listed}


def preset_ids(codes, decoders):
    schedule = {"threshold": {"rule": "schedule", "values": [9]}}
    return {
        "codes": _task_ids({"code": [{"preset": name} for name in codes], "decoder": schedule}),
        "decoders": _task_ids({"decoder": [{"preset": name} for name in decoders]}),
    }


def machine_dependent_fields():
    """Only the names: the values are times, paths and versions."""
    timed = "bench inputs/toy.toml --only decoder --backend portable --format json"
    costs = json.loads(output(timed))
    return {
        "info": dict.fromkeys(json.loads(output("info --format json"))),
        "qcdfr.info": dict.fromkeys(qcdfr.info()),
        "bench": dict.fromkeys([*costs, *costs["machine"], *costs["decoders"][0]]),
        "version": output("--version").split()[0],
    }


def runner():
    """`plan`, and the runner that it names, with each of the runner's documented flags."""
    plan = json.loads(output("plan inputs/toy.toml --out planned --format json"))
    usage = subprocess.check_output([plan["runner"], "--help"], text=True)
    given = "--threads 1 --backend portable --max-time 30m --shard 1/2"
    subprocess.run([plan["runner"], plan["job"], *given.split()], check=True, capture_output=True)
    return {
        "plan": dict.fromkeys(plan),
        "task": plan["tasks"][0] | {"seconds_per_trial": None, "core_hours": None},
        "flags": _flags_in(usage),
        "counts": command("report planned --format json"),
    }


def file_layout():
    output("run inputs/toy.toml --out new --trials 300 --threads 1")
    with h5py.File(next(Path("new").glob("*.h5"))) as file:
        about = json.loads(file["about"][()].tobytes())
        for request in about["tasks"][0]["requests"]:
            request["time_ns"] = None
        return {
            "qcdfr_format": int(file.attrs["qcdfr_format"]),
            "run": dict.fromkeys(about["runs"][0]),
            "tasks": about["tasks"],
            "tables": file["tables"][()].tolist(),
            **{
                name: {column: file[name][column].tolist() for column in file[name].dtype.names}
                for name in ["ranges", "outcomes", "failures"]
            },
        }


def tuned_study():
    output(f"{TUNE} stored/tune --budget 25000")
    return tomllib.loads(Path("stored/tune/tuned.toml").read_text())


def new_imports():
    """Without the tasks' ids, which depend on the path of the imported file."""
    answers = {
        "command": command(f"{IMPORT} --out new --set lab=elsewhere --format json"),
        "function": call(
            "import_counts('inputs/counts.csv', out='more', settings={'lab': 'x'}, ignore=['cap'])"
        ),
    }
    return json.loads(re.sub(r"imported-[0-9a-f]{16}", "imported", json.dumps(answers)))


def plots():
    status, text = execute("plot stored/sweep --kind iterations --where r=211 --out plot.svg")
    axes = qcdfr.plot("stored/sweep", x="r", cap=3, title="Title", ax=Figure().subplots())
    return {
        "command": [status, text, "<svg" in Path("plot.svg").read_text()],
        "axes": [axes.get_title() or axes.get_title("left"), axes.get_yscale()],
    }


def all_questions(names):
    """Title -> a function that answers. `names` lists the released commands, presets and so on."""
    singles = [presets, machine_dependent_fields, runner, file_layout]
    singles += [tuned_study, new_imports, plots]
    return {
        **{f"qcdfr {line}": partial(command, line) for line in COMMANDS},
        **{f"qcdfr.{expression}": partial(call, expression) for expression in CALLS},
        **{f"flags of {name}": partial(flags, name) for name in names["commands"]},
        **{f"signature of {name}": partial(signature, name) for name in names["functions"]},
        **{f"task ids of {name}": partial(shipped_study, name) for name in names["studies"]},
        "task ids of the presets": partial(preset_ids, names["codes"], names["decoders"]),
        **{question.__name__.replace("_", " "): question for question in singles},
    }


def command_names():
    return re.findall(r"^    (\w+)\s", output("--help"), re.MULTILINE)


def ask(question):
    """The answer as JSON would store it."""
    return json.loads(json.dumps(question(), default=lambda value: value.tolist()))


def write_answers(source, names, questions):
    lines = [["names", names]]
    for title, question in questions.items():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            copy_files(Path(folder), source)
            lines.append([title, ask(question)])
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    (source / "answers.jsonl").write_text(text)


def read_answers(source):
    return dict(map(json.loads, (source / "answers.jsonl").read_text().splitlines()))
