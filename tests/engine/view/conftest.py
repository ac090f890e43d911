import shutil
import sys

import pytest


@pytest.fixture(params=["no dot on PATH", "system dot alone"])
def layout(request, monkeypatch, tmp_path):
    """Each of the two ways in which Graphviz may be installed."""
    if request.param == "no dot on PATH":
        pytest.importorskip("pygraphviz")
        monkeypatch.setenv("PATH", str(tmp_path))
    else:
        if not shutil.which("dot"):
            pytest.skip("needs Graphviz's dot on PATH")
        monkeypatch.setitem(sys.modules, "pygraphviz", None)
