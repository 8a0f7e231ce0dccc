"""Makes the methods, which the command line shares, speak Python: in arguments and in messages."""

import inspect
import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from qcdfr._base.errors import InputError, RunError
from qcdfr._runs.progress import REWORD_WARNING

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_SEQUENCES = (list, set, np.ndarray, pd.Series, pd.Index, pd.api.extensions.ExtensionArray)
# The arguments that are not named like their flags.
_RENAMED = {
    "point": "points",
    "set": "settings",
    "no_rerun": "rerun=False",
    "all": "all=True",
    "run_code": "run_code=True",
}
# A quoted command or text, which stays as it is; or a flag, with any value or placeholder after it.
_FLAG = re.compile(
    r"`[^`]*`|(?<!\w)'[^']*'|(?<!\S)--(?P<name>[a-z][a-z0-9-]*)"
    r"(?: (?P<number>\d[\de+-]*\b)| (?P<key>[\w.]+)=(?P<value>[^\s,;]+)"
    r"|(?:(?<=--kind)|(?<=--minimize)) (?P<choice>[a-z]+)|(?: [A-Z][A-Z:/]*\b)+)?"
)


def _as_argument(flag: re.Match[str]) -> str:
    name = (flag["name"] or "").replace("-", "_")
    name = _RENAMED.get(name, name)
    if not name:
        return flag[0]
    if flag["key"]:
        value = flag["value"] if re.fullmatch(r"[\d.]+", flag["value"]) else repr(flag["value"])
        return f"`{name}={{{flag['key']!r}: {value}}}`"
    if value := flag["number"] or (flag["choice"] and repr(flag["choice"])):
        return f"`{name}={value}`"
    return name if flag.string.startswith(":", flag.end()) else f"`{name}`"


def in_python_terms(message: str) -> str:
    """`--first-trial: ...` becomes `first_trial: ...`, and `--kind cap` becomes `kind='cap'`."""
    return _FLAG.sub(_as_argument, message)


def _plain(value: Any) -> Any:
    """With lists and Python's own numbers in place of those of NumPy and pandas."""
    if type(value) is int:  # lists of instances hold millions of them
        return value
    if isinstance(value, timedelta | np.timedelta64):
        return f"{pd.Timedelta(value).total_seconds():f}s"
    if isinstance(value, np.floating):
        return float(str(value))  # a float32 of 0.95 stays 0.95
    if isinstance(value, np.ndarray) and not value.ndim:
        return _plain(value[()])
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    return list(map(_plain, value)) if isinstance(value, _SEQUENCES) else value


def public(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Takes NumPy values and a list for *arguments, and names arguments in errors and warnings."""
    parameters = inspect.signature(function).parameters
    takes_many = any(each.kind == each.VAR_POSITIONAL for each in parameters.values())

    @wraps(function)
    def call(*positional: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        values = _plain(positional)
        if takes_many:
            lists = (each if isinstance(each, list | tuple | range) else [each] for each in values)
            values = [value for each in lists for value in each]
        token = REWORD_WARNING.set(in_python_terms)
        try:
            return function(*values, **_plain(keywords))
        except (InputError, RunError) as error:
            error.args = (in_python_terms(str(error)),)
            raise
        finally:
            REWORD_WARNING.reset(token)

    return call
