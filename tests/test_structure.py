"""Imports point one way: nn -> engine; view and jit -> the core; the core -> Python itself."""

import ast
import sys

import pytest

from tests.conftest import ROOT

CORE = {f"engine.{path.stem}" for path in (ROOT / "engine").glob("*.py")}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield f"engine.{alias.name}" if node.module == "engine" else node.module


def foreign(paths):
    names = {name for path in paths for name in imports(path)} - CORE
    names = {".".join(name.split(".")[: 1 + name.startswith("engine.")]) for name in names}
    return names - sys.stdlib_module_names


def test_the_core_needs_only_the_standard_library():
    assert foreign(p for p in (ROOT / "engine").glob("*.py") if p.stem != "__init__") == set()


@pytest.mark.parametrize(
    ("part", "libraries"),
    [("view", {"graphviz", "pygraphviz"}), ("jit", {"numba", "llvmlite", "numpy"})],
)
def test_view_and_jit_need_only_the_core_and_their_libraries(part, libraries):
    assert foreign((ROOT / "engine" / part).glob("*.py")) == {f"engine.{part}", *libraries}


def test_the_layers_know_nothing_of_drawing_compiling_or_files():
    used = {name for part in ("layers", "module") for name in imports(ROOT / "nn" / f"{part}.py")}
    used -= {*CORE, "engine.Value", "engine.dot", "nn.checks", "nn.module"}
    assert {name.split(".")[0] for name in used} <= sys.stdlib_module_names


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
