"""Rules for the whole source that the import contracts in pyproject.toml cannot state."""

import ast
import re
from collections import namedtuple
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = ("hybrid", "logic", "renderer", "training")


def private_names(source):
    """The private names that a module defines; and the others that it imports, or uses as attributes of an object."""
    defined, used = set(), set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(ast.Name("self" | "cls"), name, ast.Store()) | ast.Name(name, ast.Store()):
                defined.add(name)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                defined.add(name)
            case ast.Attribute(ast.Name("self" | "cls") | ast.Call(ast.Name("super"))):
                pass
            case ast.Attribute(_, name):
                used.add(name)
            case ast.ImportFrom(_, names):
                used.update(each.name for each in names)
    return [{name for name in names if re.fullmatch(r"_[^_].*", name)} for names in (defined, used - defined)]


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and under TYPE_CHECKING count too."""
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    assert "hybrid.game.game" in graph.find_modules_directly_imported_by("hybrid")
    imports = {name: graph.find_modules_directly_imported_by(name) - {name} for name in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" <- ".join(error.args[1]))


def test_no_module_uses_the_private_names_of_another():
    """The names are those of our own modules. A library's, such as a named tuple's `_replace`, are its affair."""
    assert private_names("from a import _b\nc._d()\ndef _e(other): other._e, self._f") == [{"_e"}, {"_b", "_d"}]
    paths = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    found = {str(path.relative_to(ROOT)): private_names(path.read_text(encoding="utf-8")) for path in paths}
    ours = set().union(*(defined for defined, _ in found.values())) - set(dir(namedtuple("Any", ())))
    assert {path: used & ours for path, (_, used) in found.items() if used & ours} == {}
