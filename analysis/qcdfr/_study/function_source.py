"""Writes a function, with all that it uses of its notebook or script, as a Python file.

A pickle would run too, but nobody could read it, and it differs from one session to the next.
"""

import ast
import dis
import inspect
import math
import sys
import textwrap
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

import numpy as np

from qcdfr._base.errors import InputError

_REMEDY = "put the decoder in a file of its own"
_MOST_ELEMENTS = 2**18


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (op.argval for op in dis.get_instructions(code) if op.opname in _LOADS)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


_LOADS = ("LOAD_GLOBAL", "LOAD_NAME")


def _used_by(function: FunctionType) -> dict[str, object]:
    known, code = function.__globals__, function.__code__
    used = {name: known[name] for name in _global_names(code) if name in known}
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
    raise InputError(f"`{name}` holds a {type(value).__name__}, which has no source; {_REMEDY}")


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
    return f"from {module} import {own_name}" + f" as {name}" * (name != own_name)


def _definition(function: FunctionType, name: str) -> str:
    """Its defaults become values, and its annotations go, since either may name anything."""
    if function.__name__ == "<lambda>":
        raise InputError(f"`{name}` is a lambda; define it with def")
    try:
        [tree] = ast.parse(textwrap.dedent(inspect.getsource(function.__code__))).body
    except (OSError, SyntaxError):
        raise InputError(f"Python has not kept the source of `{name}`; {_REMEDY}") from None
    if not isinstance(tree, ast.FunctionDef) or tree.decorator_list:
        raise InputError(f"`{name}` is not a plain function; {_REMEDY}")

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
    return ast.unparse(tree)


def source_of(step: object) -> str:
    """A file that defines the function as `step`, with the values that its variables have now."""
    if not isinstance(step, FunctionType):
        raise InputError(f"must be a function defined with def, not a {type(step).__name__}")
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
        if value is not step and (line := _import_of(value, name, step.__module__)):
            lines.append(line)
        elif isinstance(value, FunctionType):
            functions.append(_definition(value, name))
            waiting += _used_by(value).items()
        else:
            lines.append(f"{name} = {_literal(value, name)}")
    parts = ["\n".join(sorted(lines)), *reversed(functions)]
    source = "\n\n\n".join(filter(None, parts)) + "\n"
    try:
        compile(source, "step", "exec", dont_inherit=True)
    except SyntaxError as error:
        raise InputError(f"the function cannot stand alone ({error.msg}); {_REMEDY}") from None
    return source
