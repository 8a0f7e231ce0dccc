from argparse import ArgumentParser, Namespace

from qcdfr._base.errors import InputError
from qcdfr._base.text import percent
from qcdfr._cli import flags
from qcdfr._methods.extrapolate import (
    CAVEAT,
    DEFAULT_TARGET,
    Question,
    extrapolate_points,
    extrapolate_rows,
    read_point,
)
from qcdfr._report.rows import Row
from qcdfr._report.selection import require_one_cap, select
from qcdfr._views.tables import as_json


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", nargs="*", help="a results folder")
    parser.add_argument(
        "--point",
        metavar="R:K/N",
        nargs="+",
        action="extend",
        help="K failures in N trials at block size R, in place of folders",
    )
    parser.add_argument("--to", metavar="R", help="give the DFR at this r")
    parser.add_argument(
        "--target", metavar="P", help=f"give the r for this DFR (default: {DEFAULT_TARGET})"
    )
    flags.add_where(parser)
    flags.add_cap(parser)
    flags.add_confidence(parser)
    flags.add_format(parser, "json")


def _paragraph(row: Row) -> str:
    if "refused" in row:
        return f"{row['series']}\n  No extrapolation: {row['refused']}."
    level = percent(row["confidence"])
    lines = [
        f"extrapolated log2 DFR at r = {row['r']}: {row['log2_dfr']:.2f}, "
        f"{level} interval [{row['log2_low']:.2f}, {row['log2_high']:.2f}]"
    ]
    if "log2_target" in row:
        low, high = (row[name] or "unbounded" for name in ("r_low", "r_high"))
        lines.insert(
            0,
            f"extrapolated r for a DFR of 2^{row['log2_target']:.5g}: {row['r']}, "
            f"{level} interval [{low}, {high}]",
        )
    lines += [f"from {' and '.join(row['points'])}", *row["warnings"]]
    return "\n  ".join([row["series"], *lines]) if "series" in row else "\n".join(lines)


def main(arguments: Namespace) -> None:
    if bool(arguments.folders) == bool(arguments.point):
        raise InputError("give either result folders, or --point R:FAILURES/TRIALS twice or more")
    question = Question.read(arguments.to, arguments.target, arguments.confidence)
    require_one_cap(arguments.cap)
    if not arguments.point:
        rows = select(arguments.folders, where=flags.where(arguments), cap=arguments.cap).rows
        answers = extrapolate_rows(rows, question)
    elif arguments.where or arguments.cap:
        raise InputError("--where and --cap are for result folders, not for --point")
    else:
        answers = [extrapolate_points(list(map(read_point, arguments.point)), question)]
    if arguments.format == "json":
        print(as_json(answers[0] if arguments.point else answers))
    else:
        print("\n\n".join([*map(_paragraph, answers), CAVEAT]))
