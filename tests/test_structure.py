"""Imports point one way: nn -> engine; view and jit -> the tape -> the core -> Python itself."""

import ast
import sys

import pytest

from tests.conftest import ROOT

CORE = {"engine", "engine.plumbing", *(f"engine.{p.stem}" for p in (ROOT / "engine").glob("*.py"))}
STUDENTS = ["module", "layers", "embedding", "losses", "optimizers", "training"]


def imports(*paths):
    """The modules that these files import, less the standard library."""
    found = set()
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                found |= {module_of(node.module, alias.name) for alias in node.names}
    return {name for name in found if name.split(".")[0] not in sys.stdlib_module_names}


def module_of(package, name):
    path = ROOT.joinpath(*package.split("."), name)
    return f"{package}.{name}" if path.is_dir() or path.with_suffix(".py").exists() else package


def beyond_the_core(paths):
    names = imports(*paths)
    return {".".join(name.split(".")[: 1 + name.startswith("engine.")]) for name in names} - CORE


def test_the_core_needs_only_the_standard_library():
    files = [*ROOT.glob("engine/[a-z]*.py"), *ROOT.glob("engine/plumbing/*.py")]
    assert beyond_the_core(files) == {"numpy"}  # and that only once it has been given an array


@pytest.mark.parametrize(
    ("part", "allowed"),
    [
        ("tape", set()),
        ("view", {"engine.tape", "graphviz", "pygraphviz"}),
        ("jit", {"engine.tape", "numba", "llvmlite", "numpy"}),
    ],
)
def test_each_part_needs_only_what_lies_below_it(part, allowed):
    assert beyond_the_core((ROOT / "engine" / part).rglob("*.py")) == {f"engine.{part}", *allowed}


@pytest.mark.parametrize("name", STUDENTS)
def test_what_a_student_reads_knows_nothing_of_drawing_compiling_or_files(name):
    path = ROOT / "nn" / f"{name}.py"
    assert beyond_the_core([path]) <= {"nn"}
    assert not [n for n in imports(path) if n.startswith(("nn.files", "nn.pages", "nn.plot"))]


def test_importing_loads_no_third_party_package(python):
    code = "import sys; old = set(sys.modules); import engine, nn; print(*set(sys.modules) - old)"
    loaded = {name.split(".")[0] for name in python("-c", code).split()}
    assert loaded - sys.stdlib_module_names == {"engine", "nn"}


@pytest.mark.parametrize(
    ("package", "use", "extra"),
    [
        ("matplotlib", "nn.plot", "plot"),
        ("numba", "engine.jit", "fast"),
        ("numpy", "nn.fit(nn.MLP(1, [2]), [0], [0], jit=True)", "fast"),
    ],
)
def test_a_missing_extra_gives_the_install_command(package, use, extra, python):
    code = f"import sys, engine, nn; sys.modules[{package!r}] = None\n"
    code += f"try: {use}\nexcept ImportError as error: print(error)"
    assert f'pip install ".[{extra}]"' in python("-c", code)
