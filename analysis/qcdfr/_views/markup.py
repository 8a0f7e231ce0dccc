"""The DFR table as Markdown and as LaTeX. Whatever a label holds, it stays text."""

import re
from collections.abc import Callable, Sequence

from qcdfr._report.rows import Row
from qcdfr._views.dfr_table import dfr_columns, dfr_notes

TEXT_COLUMNS = ["decoder", "method"]
_RATE_COLUMNS = ["DFR", "interval", "upper", "binomial", "classic"]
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


def with_code(note: str, text: Callable[[str], str], code: str) -> str:
    """Escapes a note, and puts what it has in backquotes into the template `code`."""
    parts = enumerate(map(text, note.split("`")))
    return "".join(code % part if at % 2 else part for at, part in parts)


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$@:])", r"\\\1", text)


def markdown_table(columns: dict[str, list[str]], *, left: Sequence[str]) -> str:
    """Columns by heading, already escaped; all but those in `left` are aligned right."""
    padded = []
    for heading, cells in columns.items():
        column = [heading, *cells]
        width = max(3, *map(len, column))
        is_text = heading in left
        column.insert(1, "-" * width if is_text else "-" * (width - 1) + ":")
        padded.append([cell.ljust(width) if is_text else cell.rjust(width) for cell in column])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*padded, strict=True))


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
    powers = re.sub(r"e([+-]\d+)", lambda power: rf"\cdot 10^{{{int(power[1])}}}", cell)
    return f"${powers}$"


def as_latex(rows: Sequence[Row]) -> str:
    """A tabular for \\input, with the notes as comments for its caption."""
    columns = dfr_columns(rows)
    cells = [
        map(_latex_rates if heading in _RATE_COLUMNS else _latex_text, column)
        for heading, column in columns.items()
    ]
    alignment = "".join("l" if heading in TEXT_COLUMNS else "r" for heading in columns)
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            *(f"% {note}" for note in dfr_notes(rows)),
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            " & ".join(map(_latex_text, columns)) + r" \\",
            r"\midrule",
            *(" & ".join(line) + r" \\" for line in zip(*cells, strict=True)),
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )
