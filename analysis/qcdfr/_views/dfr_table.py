"""Lays report rows out for people: which columns to show, and the notes under them."""

from collections import defaultdict
from collections.abc import Sequence

from qcdfr._base.text import count, percent, rate, setting
from qcdfr._report.rows import Row
from qcdfr._report.selection import label_of, setting_names
from qcdfr._report.shares import RARE
from qcdfr._stats.bounds import FEWEST_FAILING_KEYS
from qcdfr._views.tables import aligned


def distinguishing_settings(rows: Sequence[Row]) -> list[str]:
    """The settings that differ between rows of one label and code."""
    groups: dict[tuple[object, ...], list[Row]] = defaultdict(list)
    for row in rows:
        groups[label_of(row), *(row[key] for key in ("n0", "r", "d", "t"))].append(row)
    names = dict.fromkeys(name for row in rows for name in setting_names(row))
    names.pop("max_iterations", None)
    return [
        name
        for name in names
        if any(row.get(name) != group[0].get(name) for group in groups.values() for row in group)
    ]


def identity_columns(rows: Sequence[Row]) -> dict[str, list[str]]:
    names = ["decoder", "r", "d", "t", *distinguishing_settings(rows)]
    if any(row["n0"] != 2 for row in rows):
        names.insert(1, "n0")
    columns = {name: [setting(row.get(name)) for row in rows] for name in names}
    return columns | {"decoder": [label_of(row) for row in rows]}


def _decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def dfr_columns(rows: Sequence[Row]) -> dict[str, list[str]]:
    columns = identity_columns(rows)
    columns["cap"] = [setting(row["cap"]) for row in rows]
    columns["trials"] = [f"{row['trials']:,}" for row in rows]
    if not all(row["complete"] for row in rows):
        columns["missing"] = [f"{row['missing_trials']:,}" for row in rows]
    columns["failures"] = [f"{row['failures']:,}" for row in rows]
    if any(row["miscorrected"] for row in rows):
        columns["miscorrected"] = [count(row["miscorrected"]) for row in rows]
    columns["DFR"] = [rate(row["dfr"]) for row in rows]
    columns["interval"] = [f"[{rate(row['ci_low'])}, {rate(row['ci_high'])}]" for row in rows]
    columns["upper"] = [rate(row["upper"]) for row in rows]
    if any(row["upper_method"] != "clopper-pearson" for row in rows):
        columns["method"] = [row["upper_method"] for row in rows]
        columns["binomial"] = [rate(row["upper_exact"]) for row in rows]
    if any(row.get("design_effect") is not None for row in rows):
        columns["design effect"] = [_decimal(row.get("design_effect")) for row in rows]
    columns["classic"] = [rate(row["upper_classic"]) for row in rows]
    columns["mean iter."] = [_decimal(row["mean_iterations"]) for row in rows]
    if "cycles" in rows[0]:
        columns["cycles"] = [count(row["cycles"]) for row in rows]
        columns["uniform"] = [count(row["uniform_cycles"]) for row in rows]
        columns["Pareto"] = [{True: "yes", False: "no", None: "-"}[row["pareto"]] for row in rows]
    if any("multiplicity" in row for row in rows):
        columns["multiplicity"] = [setting(row.get("multiplicity")) for row in rows]
    elif any("density" in row for row in rows):
        columns["log2 density"] = [_decimal(row.get("log2_density")) for row in rows]
        columns["share"] = [_share(row) for row in rows]
    return columns


def _share(row: Row) -> str:
    if "density" not in row:
        return "-"
    return rate(row["share"]) if row["failures"] else f"<{rate(row['share_high'])}"


def _floor_notes(rows: Sequence[Row]) -> list[str]:
    sums = [
        row for row in rows if row.get("floor_overlaps", [None])[0] == row.get("errors.overlap", -1)
    ]
    told_apart = [name for name in distinguishing_settings(sums) if name != "errors.set"]
    notes = [
        f"Error-floor estimate for {row['decoder']} at ({row['r']}, {row['d']}, {row['t']}), "
        + "".join(f"{name} {setting(row.get(name))}, " for name in told_apart)
        + f"cap {row['cap']}, set {row['errors.set']}: {rate(row['floor'])} in "
        f"[{rate(row['floor_low'])}, {rate(row['floor_high'])}], from overlaps "
        f"{', '.join(map(str, row['floor_overlaps']))}; "
        f"overlaps are rare from {row['floor_rare_from']}."
        for row in sums
    ]
    assumptions = (
        f"It sums the shares of the rare overlaps (K p < {RARE}); smaller ones describe ordinary "
        "errors. It is an estimate: an error near several words counts for each, and other causes "
        "of failure are left out. Larger overlaps that were not run count as certain failures in "
        "the upper end."
    )
    return [*notes, assumptions] if notes else []


def dfr_notes(rows: Sequence[Row]) -> list[str]:
    methods = {row["upper_method"] for row in rows}
    notes = [
        f"At {percent(rows[0]['confidence'])} confidence. Quote `upper`; `classic` is the "
        "Rule of Three, chi-square or Gaussian bound."
    ]
    if methods != {"clopper-pearson"}:
        notes.append("`binomial` and `classic` assume a fixed number of trials, and no clustering.")
    if any(row["upper_method"] == "over-keys" and not row["imported"] for row in rows):
        notes.append(
            f"over-keys: fewer than {FEWEST_FAILING_KEYS} keys failed, too few to estimate how "
            "failures cluster, so `upper` bounds the share of keys that fail at all."
        )
    if any("density" in row and "multiplicity" not in row for row in rows):
        notes.append(
            "`share` is density times DFR: what the family adds to the average DFR. The densities "
            "of weak, gathering, filtered and near-codeword families are estimates."
        )
    notes += _floor_notes(rows)
    if any(row.get("cycles") is not None for row in rows):
        notes.append(
            "`cycles` is the cost of decoding in constant time at the cap, and `uniform` the mean "
            "when it stops early. `Pareto`: no row beats this one in both `cycles` and `upper`."
        )
    if any(row.get("threshold.errors") == "oracle" for row in rows):
        notes.append(
            "An oracle threshold uses the true number of errors, which no real decoder knows."
        )
    if not all(row["complete"] for row in rows):
        notes.append(
            "Incomplete: the `missing` trials were asked for, and are not in these counts."
        )
    if any(row["imported"] for row in rows):
        notes.append(
            "Imported counts come from another program, which may count iterations otherwise. "
            "Their trials are taken as independent and fixed in number, unless the file says not."
        )
    return notes


def as_table(rows: Sequence[Row]) -> str:
    return "\n".join([aligned(dfr_columns(rows), left=["decoder", "method"]), "", *dfr_notes(rows)])
