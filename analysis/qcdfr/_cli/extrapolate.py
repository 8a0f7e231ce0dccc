"""Extends log DFR as a straight line in r, which is no measurement
(docs/statistics.md#extrapolation). Tasks that differ only in r and the seed form one line.

- `r`, `log2_dfr`, `log2_low`, `log2_high`, `confidence`, `extrapolated`: the answer.
- `r_low`, `r_high`: where the interval's ends reach the target. Design for the second.
- `points`, `other_pairs`: the two points used, and what other pairs give.
- `floor`: whether the counts show an error floor. False does not rule one out.
- `warnings`, `caveat`, `interval_covers`, `refused`: what a reader must be told.
"""

from argparse import ArgumentParser, Namespace

from qcdfr._base.text import percent
from qcdfr._cli import flags
from qcdfr._methods.extrapolate import (
    CAVEAT,
    DEFAULT_TARGET,
    INTERVAL_COVERS,
    Answer,
    extrapolations,
)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", nargs="*", help="a results folder")
    flags.add(
        parser,
        "--point R:K/N",
        "K failures in N trials at block size R, in place of folders",
        dest="points",
        nargs="+",
        action="extend",
    )
    flags.add(parser, "--to R", "give the DFR at this r")
    flags.add(parser, "--target P", f"give the r for this DFR (default: {DEFAULT_TARGET})")
    flags.add_shared(parser, "where", "cap", "confidence")
    flags.add_format(parser)


def _paragraph(answer: Answer) -> str:
    if not (found := answer.extrapolation):
        return f"{answer.series}\n  No extrapolation: {answer.refused}."
    dfr, level, lines = found.log2_dfr, percent(found.log2_dfr.confidence), []
    if target := found.target:
        lines.append(
            f"extrapolated r for a DFR of 2^{target.log2_target:.5g}: {found.r}, "
            f"{level} interval [{target.r_low or 'unbounded'}, {target.r_high or 'unbounded'}]"
        )
    lines.append(
        f"extrapolated log2 DFR at r = {found.r}: {dfr.value:.2f}, "
        f"{level} interval [{dfr.low:.2f}, {dfr.high:.2f}]"
    )
    lines.append(f"from {' and '.join(found.points)}")
    for pair in found.other_pairs:
        reaching = f", and the target at r = {pair.r}" if pair.r else ""
        lines.append(f"r = {pair.r1} and {pair.r2} would give {pair.log2_dfr:.2f}{reaching}")
    lines += found.warnings
    return "\n  ".join([answer.series, *lines]) if answer.series else "\n".join(lines)


def main(arguments: Namespace) -> None:
    answers = extrapolations(**flags.given(arguments))
    scope = f"Intervals cover {INTERVAL_COVERS}, and not the error of taking the curve for a line."
    text = "\n\n".join([*map(_paragraph, answers), f"{CAVEAT}\n{scope}"])
    flags.show(arguments, answers[0] if arguments.points else answers, lambda _: text)
