"""What a column's heading means: a field of the count, a result, a job's name or a setting."""

import re
from decimal import Decimal

from qcdfr._base.errors import InputError
from qcdfr._base.reading import read_number

_TRIALS = ["trials", "tests", "samples", "runs", "decodings"]
_PER_KEY = [*_TRIALS, "errors", "error_vectors", "vectors", "ciphertexts", "messages"]
# In order of preference. Of two columns for one field, the other stays a plain setting.
OTHER_NAMES = {
    "trials": [*_TRIALS, "total", "n"],
    "failures": ["failures", "fails", "failed", "failure", "decoding_failures", "k"],
    "r": ["r", "r_bits", "block_size", "block_length"],
    "d": ["d", "column_weight", "block_weight"],
    "t": ["t", "error_weight"],
    "n0": ["n0"],
    "cap": ["cap", "max_iterations", "max_iter", "iterations"],
    "trials_per_key": [f"{name}_per_key" for name in _PER_KEY],
    "label": ["decoder", "label", "name", "algorithm", "algo"],
}
KEY_COUNTS = ["keys", "key_count"]
JOB_NAMES = re.compile(r"(slurm_)?job(_?id)?|run_id|shard")
_STATISTIC = r"avg|average|mean|median|std|stdev|stddev|stderr|sd|variance"
_LEVEL = r"(_?0?\.?\d+(\.\d+)?)?"
# Figures that follow from a run, and so differ between the runs of one series.
_RESULT = re.compile(
    r"(.*_)?dfr([_\d].*)?|(log(2|10)?_?)?(dfr|rate|fer|bler)|(fail(ure)?|error|success)_rate"
    r"|p_?fail(ure)?|fail(ure)?_prob(ability)?|success(es)?|miscorrect(ed|ions)"
    rf"|((log(2|10)?|\d+|ci|cp)_)?(upper|lower|ub|lb|ci|bound){_LEVEL}"
    rf"(_(bound|limit|ci|cl|cp|exact|classic|method|over_keys|low|high|lower|upper){_LEVEL})?"
    rf"|ci_.*|({_STATISTIC})([_.].*)?|.*_({_STATISTIC})|classic_method|confidence(_.*)?"
    r"|histogram|complete|current|basis|missing_trials|imported"
    r"|failing_keys|design_effect|multiplicity"
    r"|(log2_)?density|share(_low|_high)?|floor(_low|_high|_overlaps|_rare_from|_is_lower_bound)?"
    r"|(uniform_)?cycles|cost_backend|cost_cpu|pareto|max_iterations|decoder"
    r"|notes?|remarks?|comments?|date|timestamp|(run_?|wall_?|cpu_?|total_)?time(_m?s|_sec)?"
    r"|seconds|elapsed(_.*)?|duration|(core_|cpu_)?hours"
)
# The patterns below take quadratic time, and a file that is no table can be one long "heading".
_LONGEST_HEADING = 500
_BRACKETS = re.compile(r"\s*[(\[](.*)[)\]]\s*$")
_SCALES = {"thousand": 10**3, "million": 10**6, "mio": 10**6, "billion": 10**9, "bn": 10**9}
_UNIT_AFTER = re.compile(
    rf"(.+?)(?:[\s_,/]+(?:in[\s_])?((?:{'|'.join(_SCALES)})s?|percent|pct|x?\s?(?:1e|10\^)\d+)"
    r"|[\s_,]*(?:in )?(%))"
)
# A unit such as M could be mega or a symbol, and bytes or logarithms lose digits.
_UNCLEAR_UNIT = re.compile(r"[kmg]|.*(\d|\u2030|\bper\b|/|log|byte|ppm|mill|mrd|hundred).*")


def name_and_unit(heading: str) -> tuple[str, str]:
    """`Number of Trials (N)` gives `trials` and `n`, and `trials_millions` its two words."""
    name = re.sub(r"^%\s*(?:of )?(.+)", r"\1 %", heading.strip().lower()[:_LONGEST_HEADING])
    unit = ""
    if (brackets := _BRACKETS.search(name)) and brackets.start():
        name, unit = name[: brackets.start()], brackets[1].strip()
    elif after := _UNIT_AFTER.fullmatch(name):
        name, unit = after[1], after[2] or after[3]
    if re.fullmatch(_STATISTIC, unit.rstrip(".")) or re.fullmatch(r"log(2|10)?|p", name):
        name, unit = f"{name} {unit}", ""
    name = re.sub(r"[^\w.]+", "_", re.sub(r"\s*/\s*key$", " per key", name)).strip("_.")
    return re.sub(r"^(n|num|nb|no\.?|number)_(of_)?(?=\w{3})|(?<!^key)_count$", "", name), unit


def plain_name(heading: str) -> str:
    return name_and_unit(heading)[0]


def field_named(name: str) -> str | None:
    return next((field for field, names in OTHER_NAMES.items() if name in names), None)


def is_result(name: str) -> bool:
    return bool(_RESULT.fullmatch(name))


def is_percent(unit: str) -> bool:
    return unit.removeprefix("in ") in ("%", "percent", "pct", "per cent")


def scale_of(unit: str, field: str) -> Decimal | None:
    """What a unit multiplies a field's numbers by; None if the unit says nothing of that."""
    if unit in ("", "bit", "bits", "count", "total", "#", *OTHER_NAMES[field]):
        return Decimal(1)
    text = re.sub(r"^(in |[x*\u00d7]\s*)", "", unit).rstrip("s.")
    if text in _SCALES:
        return Decimal(_SCALES[text])
    if re.fullmatch(r"1e\+?\d+|10(\^|\*\*)\d+|1(,?000)+", text):
        return read_number(text)
    if is_percent(unit) or _UNCLEAR_UNIT.fullmatch(unit):
        raise InputError(
            f"the unit {unit!r} is unclear; write plain numbers, or a unit such as (millions)"
        )
    return None
