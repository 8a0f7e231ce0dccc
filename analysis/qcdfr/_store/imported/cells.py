"""Numbers in the cells of a table, whose separators depend on the writer's country."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from qcdfr._base.errors import InputError
from qcdfr._base.reading import read_number
from qcdfr._store.imported.values import one_line, setting_value

_BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]0+)?")
# As one number, this is far above any usual r, d, t or threshold.
_PAIR = re.compile(r"[1-9]\d\d[, ][1-9]\d\d")


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANKS


@dataclass(frozen=True)
class Notation:
    delimiter: str
    unclear: str  # the marks that may be decimal points

    @classmethod
    def of(cls, text: str, delimiter: str) -> "Notation":
        """A mark that stands twice in one number is no decimal point anywhere in the file."""
        marks = "." if delimiter == "," else ".,"
        millions = r"(?<![\d{0}])[1-9]\d{{0,2}}(\{0}\d{{3}}){{2}}"
        return cls(delimiter, "".join(m for m in marks if not re.search(millions.format(m), text)))

    def _plain(self, cell: str, *, whole: bool) -> str:
        """Rewrites thousands separators and decimal commas."""
        cell = unicodedata.normalize("NFKC", re.sub("(?<=10)(?=[⁰¹²³⁴-⁹])", "^", cell))
        cell = cell.replace("\u2019", "'").replace("\u00d7", "x").removeprefix("'")
        if grouped := _GROUPED.fullmatch(cell):
            mark, groups = grouped[1], re.split(r"\D", cell)
            may_be_decimal = len(groups) == 2 and mark in self.unclear
            if may_be_decimal and whole and (groups[1] == "000" or self.delimiter == ","):
                raise _ambiguous(cell)
            if whole or not may_be_decimal:
                return "".join(re.findall(rf"^\d+|(?<={re.escape(mark)})\d+", cell))
        return cell.replace(",", ".") if re.fullmatch(r"-?\d+,\d+([eE][+-]?\d+)?", cell) else cell

    def count(self, cell: str) -> str:
        return self._plain(cell, whole=True)

    def parameter(self, cell: str) -> str:
        """A whole number in a column where people also write lists."""
        if _PAIR.fullmatch(cell):
            raise InputError(
                f"{cell!r} could be two values; give each a row of its own, "
                "or write one number without a separator"
            )
        return self.count(cell)

    def fraction(self, cell: str) -> Decimal:
        """A number in a unit such as millions, where 1.500 is as likely as 1,500."""
        text = self._plain(cell, whole=False)
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
            raise _ambiguous(cell)
        return read_number(text)

    def setting(self, cell: str) -> int | float | str:
        if _PAIR.fullmatch(cell) and "," not in self.unclear:
            return cell
        value = setting_value(self._plain(cell, whole=False))
        return one_line(cell) if isinstance(value, str) else value


def _ambiguous(cell: str) -> InputError:
    return InputError(
        f"{cell!r} could be a decimal or hold a thousands separator; write it without one"
    )


def failures_from_percent(percent: Decimal, trials: int) -> int:
    exact = percent * trials / 100
    last_digit = Decimal(10) ** int(percent.as_tuple().exponent) * trials / 100
    if exact != round(exact) and last_digit > 1:
        raise InputError(
            f"{percent} % of {trials:,} trials is no whole number, and has too few digits to "
            "tell the count; give the number of failures"
        )
    return round(exact)
