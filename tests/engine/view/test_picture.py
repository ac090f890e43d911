import base64
import io
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image

from engine import Value, dot, draw, walk
from tests.engine.view.reading import network, textbook

DRAW = "from engine import Value, draw; picture = draw(Value(1) + 1)\n"


@pytest.mark.parametrize(
    ("name", "start"),
    [("g.svg", b"<svg"), ("g.PNG", b"\x89PNG"), ("g.pdf", b"%PDF"), ("g.dot", b"digraph")],
)
def test_saving(name, start, layout, tmp_path):
    for root in (Value(1, "α") + 1, network([2, 2])[1]):
        draw(root).save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"\.svg, \.png"):
        draw(Value(1)).save(tmp_path / "g.jpg")
    assert not list(tmp_path.iterdir())


def test_a_notebook_gets_an_img_that_survives_being_untrusted_and_a_plain_png(layout):
    picture = draw(textbook())
    shown, _ = DisplayFormatter().format(picture)
    [data] = re.findall(r'<img [^>]*src="data:image/svg\+xml;base64,(.*?)"', shown["text/html"])
    assert base64.b64decode(data).decode() == picture.svg
    png = Image.open(io.BytesIO(shown["image/png"]))
    assert png.width / png.height == pytest.approx(picture.size[0] / picture.size[1], rel=0.02)


def test_without_any_graphviz_one_error_says_what_to_install(monkeypatch, tmp_path):
    # As on a slim Debian image: pygraphviz is there, but a library that it needs is not.
    (tmp_path / "pygraphviz.py").write_text("raise ImportError('libglib-2.0.so.0: no such file')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "pygraphviz", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    picture = draw(textbook())
    with pytest.raises(RuntimeError, match=r"(?s)apt install graphviz.*libglib"):
        picture.save(tmp_path / "g.svg")
    picture.save(tmp_path / "g.dot")
    assert [path.name for path in tmp_path.glob("g.*")] == ["g.dot"]


def test_where_no_program_can_run_the_error_is_the_same(monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(138, "emscripten does not support processes.")

    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setattr("subprocess.Popen", refuse)
    with pytest.raises(RuntimeError, match=r"(?s)picture.source.*emscripten"):
        draw(textbook()).svg.strip()


@pytest.mark.parametrize("closing", ["pass", "os.close(2)"])
def test_drawing_needs_no_stderr(closing, python):
    program = f"import os, sys; sys.stderr = None; {closing}\n{DRAW}print(picture.svg[:4])"
    assert python("-c", program) == "<svg\n"


def test_drawing_is_quiet_but_swallows_nothing_of_other_threads(python):
    program = f"""{DRAW}
import os, threading, time
os.dup2(1, 2)
drawing, said = threading.Thread(target=lambda: picture.png), 0
drawing.start()
while drawing.is_alive():
    said += os.write(2, b".\\n") // 2
    time.sleep(0.0002)
print(said)"""
    *heard, said = python("-c", program).split()
    assert heard == ["."] * int(said)


def test_threads_can_draw_at_once():
    roots = [Value(i) + 1 for i in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda root: draw(root).svg, roots)) == [
            draw(root).svg for root in roots[:]
        ]


def test_only_a_picture_loads_graphviz(python):
    program = "import sys; from engine import Value, explain; x = Value(1); explain(x + 1, x).latex"
    assert python("-c", f"{program}; print([m for m in sys.modules if 'graphviz' in m])") == "[]\n"


def test_a_pages_still_table_writes_a_sum_as_its_picture_does():
    w, x = Value(2), Value(3)
    assert ">w·x</td>" in walk(dot([w], [x]))._repr_html_()


def test_pages_need_no_graphviz(python, tmp_path):
    code = (
        "import sys; sys.modules['pygraphviz'] = None; import engine, nn; from nn.xor import X, Y\n"
        "pages = [engine.walk(engine.Value(2) * 3), nn.playground(nn.MLP(2, [2]), X, Y)]\n"
        "pages.append(nn.lab(lambda: nn.MLP(2, [2]), {'XOR': (X, Y)}, {}))\n"
        "for i, page in enumerate(pages): page.save(f'{i}.html'); print(page._repr_png_())"
    )
    assert python("-c", code, PATH="/nonexistent").split() == ["None"] * 3
    for i in range(3):
        assert "</i></p><table>" in (tmp_path / f"{i}.html").read_text("utf-8")
