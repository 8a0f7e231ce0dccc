import doctest
import inspect
import re

import pytest
import qcdfr

pytestmark = pytest.mark.slow

FUNCTIONS = [name for name in qcdfr.__all__ if inspect.isfunction(getattr(qcdfr, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_docstring_describes_each_argument_and_the_result(name):
    function = getattr(qcdfr, name)
    arguments, found, _ = inspect.getdoc(function).partition("\nReturns:\n")
    assert found
    described = re.findall(r"^    \*?(\w+): ", arguments, re.MULTILINE)
    assert described == list(inspect.signature(function).parameters)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_example_prints_what_it_shows_in_an_empty_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(getattr(qcdfr, name))
    example = doctest.DocTestParser().get_doctest(text, {"qcdfr": qcdfr}, name, None, None)
    assert any(step.want for step in example.examples)
    assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example).failed == 0
