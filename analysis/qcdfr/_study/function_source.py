"""Writes a function, with all that it uses of its notebook or script, as a Python file.

A pickle would run too, but nobody could read it, and it differs from one session to the next. So
only those values are pickled that cannot be written down.
"""

import ast
import base64
import dis
import inspect
import math
import pickle
import sys
import textwrap
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

import cloudpickle
import numpy as np

from qcdfr._base.errors import InputError

_REMEDY = "put the decoder in a file of its own"
_MOST_ELEMENTS = 2**18


class _UnwritableError(Exception):
    """The value has no source."""


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (op.argval for op in dis.get_instructions(code) if op.opname in _LOADS)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


_LOADS = ("LOAD_GLOBAL", "LOAD_NAME")


def _used_by(function: FunctionType) -> dict[str, object]:
    known, code = function.__globals__, function.__code__
    # Tools that rewrite a function, as pytest does, add names that its source cannot have.
    names = filter(str.isidentifier, _global_names(code))
    used = {name: known[name] for name in names if name in known}
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    return used | {name: cell.cell_contents for name, cell in cells}


def _literal(value: object, name: str) -> str:
    """An expression for plain data. `name` is the variable that holds it."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        if value.size > _MOST_ELEMENTS:
            raise InputError(
                f"`{name}` has more than 2^18 elements; {_REMEDY}, and compute it there"
            )
        array = f"__import__('numpy').array({_literal(value.tolist(), name)}, '{value.dtype}')"
        return array if isinstance(value, np.ndarray) else f"{array}[()]"
    if type(value) is float and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or type(value) in (bool, int, float, str, bytes, range):
        return repr(value)
    if type(value) is dict:
        pairs = (f"{_literal(key, name)}: {_literal(each, name)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if type(value) is list:
        return f"[{', '.join(_literal(each, name) for each in value)}]"
    if type(value) is tuple:
        return f"({''.join(f'{_literal(each, name)}, ' for each in value)})"
    raise _UnwritableError


def _import_as(module: str, own_name: str, name: str) -> str:
    return f"from {module} import {own_name}" + ("" if name == own_name else f" as {name}")


def _import_of(value: object, name: str, home: str) -> str | None:
    if isinstance(value, ModuleType):
        return f"import {name}" if value.__name__ == name else f"import {value.__name__} as {name}"
    own_name = getattr(value, "__name__", "")
    # NumPy's ufuncs do not say where they are from.
    module = "numpy" if isinstance(value, np.ufunc) else getattr(value, "__module__", None)
    if (
        module in (home, "__main__")
        or getattr(sys.modules.get(module or ""), own_name, 0) is not value
    ):
        return None
    return _import_as(str(module), own_name, name)


def _import_by_search(value: object, name: str, home: str) -> str | None:
    """For what a library exports without saying so, such as SciPy's functions and laws."""
    own_name = getattr(value, "__name__", None) or getattr(value, "name", name)
    holders = [
        module_name
        for module_name, module in list(sys.modules.items())
        if module_name != home
        and not any(part.startswith("_") for part in module_name.split("."))
        and getattr(module, "__dict__", {}).get(str(own_name)) is value
    ]
    if not holders:
        return None
    return _import_as(min(holders, key=lambda each: (each.count("."), each)), own_name, name)


def _pickled(value: object, name: str) -> str:
    try:
        data = base64.b64encode(cloudpickle.dumps(value)).decode()
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"`{name}` cannot go to another process ({error}); {_REMEDY}") from None
    # Helper files are found by the imports in the source, and a pickle hides its own.
    used = _used_by(value).items() if isinstance(value, FunctionType) else ()
    modules = {getattr(each, "__module__", None) for each in [value, *dict(used).values()]}
    modules |= {each.__name__ for _, each in used if isinstance(each, ModuleType)}
    known = sorted(each for each in modules if each in sys.modules and each != "__main__")
    imports = "".join(f"import {each} as _\n" for each in known)
    return f"{imports}{name} = __import__('pickle').loads(__import__('base64').b64decode('{data}'))"


def _definition(value: object, name: str) -> tuple[str, dict[str, object]]:
    """With the variables that it uses. Its defaults become values, and its annotations go, since
    either may name anything."""
    function = inspect.unwrap(value) if callable(value) else None
    if not isinstance(function, FunctionType):
        raise _UnwritableError
    try:
        [tree] = ast.parse(textwrap.dedent(inspect.getsource(function.__code__))).body
    except (OSError, SyntaxError, ValueError):
        raise _UnwritableError from None
    if not isinstance(tree, ast.FunctionDef) or tree.name != function.__code__.co_name:
        raise _UnwritableError
    decorating = [node for each in tree.decorator_list for node in ast.walk(each)]
    names = [node.id for node in decorating if isinstance(node, ast.Name)]
    if bool(names) == (function is value) or not set(names) <= set(function.__globals__):
        raise _UnwritableError

    def expression(value: object) -> ast.expr:
        return ast.parse(_literal(value, f"a default of {name}"), mode="eval").body

    arguments, keywords = tree.args, function.__kwdefaults__ or {}
    tree.name, tree.returns = name, None
    arguments.defaults = list(map(expression, function.__defaults__ or ()))
    arguments.kw_defaults = [
        expression(keywords[each.arg]) if each.arg in keywords else None
        for each in arguments.kwonlyargs
    ]
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    return ast.unparse(tree), _used_by(function) | {n: function.__globals__[n] for n in names}


def source_of(step: object) -> str:
    """A file that defines the function as `step`, with the values that its variables have now."""
    if not callable(step):
        raise InputError(f"must be a function, not a {type(step).__name__}")
    home = getattr(step, "__module__", "__main__")
    values: dict[str, object] = {}
    lines: list[str] = []
    functions: list[str] = []
    waiting: list[tuple[str, object]] = [("step", step)]
    for name, value in waiting:
        if name in values:
            if values[name] is not value:
                raise InputError(f"`{name}` stands for two things; rename one")
            continue
        values[name] = value
        if value is not step and (line := _import_of(value, name, home)):
            lines.append(line)
            continue
        try:
            if callable(value):
                definition, used = _definition(value, name)
                functions.append(definition)
                waiting += used.items()
            else:
                lines.append(f"{name} = {_literal(value, name)}")
        except _UnwritableError:
            found = value is not step and _import_by_search(value, name, home)
            lines.append(found or _pickled(value, name))
    parts = ["\n".join(sorted(lines)), *reversed(functions)]
    source = "\n\n\n".join(filter(None, parts)) + "\n"
    try:
        compile(source, "step", "exec", dont_inherit=True)
    except SyntaxError as error:
        raise InputError(f"the function cannot stand alone ({error.msg}); {_REMEDY}") from None
    return source
