"""The DFR table as Markdown and as LaTeX. Whatever a label holds, it stays text."""

import re
from collections.abc import Sequence

from qcdfr._report.records import Row
from qcdfr._views.dfr_table import TEXT_COLUMNS, dfr_columns, dfr_notes
from qcdfr._views.tables import latex_table, markdown_table

_RATE_COLUMNS = ["DFR", "interval", "at least", "upper", "binomial", "classic"]
_LATEX_SPECIALS = {char: "\\" + char for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    # After a line's end, these would be read as part of the command that ends it.
    "[": "{[}",
    "*": "{*}",
    "\u2264": r"$\leq$",
    "\u2265": r"$\geq$",
}
# pdfLaTeX stops at a Greek letter, and labels such as "delta = 5" are often written with one.
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi - pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_LATEX_SPECIALS |= {
    chr(0x3B1 + at): f"$\\{name}$" for at, name in enumerate(_GREEK.split()) if name != "-"
} | {"\u0394": r"$\Delta$", "\u03a3": r"$\Sigma$"}


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$@:])", r"\\\1", text)


def as_markdown(rows: Sequence[Row]) -> str:
    columns = {
        _markdown_text(name): cells if name in _RATE_COLUMNS else list(map(_markdown_text, cells))
        for name, cells in dfr_columns(rows).items()
    }
    return "\n\n".join([markdown_table(columns, left=TEXT_COLUMNS), *dfr_notes(rows)])


def _latex_text(text: str) -> str:
    escaped = "".join(_LATEX_SPECIALS.get(char, char) for char in text)
    return re.sub("-(?=-)", "-{}", escaped)


def _latex_rates(cell: str) -> str:
    if cell == "-":
        return "--"
    if cell[0].isalpha():
        return cell
    powers = re.sub(r"e([+-]\d+)", lambda power: rf"\cdot 10^{{{int(power[1])}}}", cell)
    return f"${powers}$"


def as_latex(rows: Sequence[Row]) -> str:
    """A tabular for \\input, with the notes as comments for its caption."""
    columns = {
        _latex_text(name): list(map(_latex_rates if name in _RATE_COLUMNS else _latex_text, cells))
        for name, cells in dfr_columns(rows).items()
    }
    comments = [f"% {note}" for note in [r"Needs \usepackage{booktabs}.", *dfr_notes(rows)]]
    return "\n".join([*comments, latex_table(columns, left=TEXT_COLUMNS)])
