"""A public function's docstring lists its parameters, and says what it returns."""

import inspect
import re

import pytest

import rfr_sweep as rfr


def public_callables():
    """The exported functions and classes, and the classes' methods."""
    for name in rfr.__all__:
        if callable(exported := getattr(rfr, name)):
            yield pytest.param(exported, id=name)
        if inspect.isclass(exported):
            for key, method in inspect.getmembers(exported, inspect.isroutine):
                if not key.startswith("_"):
                    yield pytest.param(method, id=f"{name}.{key}")


def section(function, title):
    """The indented lines below `title`."""
    found = re.search(rf"^{title}:\n((?:    .*\n?)+)", inspect.getdoc(function) or "", re.M)
    return found[1] if found else ""


@pytest.mark.parametrize("function", list(public_callables()))
def test_the_docstring_matches_the_signature(function):
    entries = re.findall(r"^    (\w+(?:, \w+)*): \S", section(function, "Parameters"), re.M)
    listed = [name for entry in entries for name in entry.split(", ")]
    taken = [p for p in inspect.signature(function).parameters if p != "self" and p[0] != "_"]
    assert sorted(listed) == sorted(taken)
    assert inspect.isclass(function) or section(function, "Returns")
