"""The static site, on a bare host, in browsers that can reach nothing else.

A kernel takes seconds to start, so the tests share the few that they need.
"""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.conftest import ROOT, lacking
from tests.hosts import SCHOOL, confined_chromium, confined_firefox, serving
from tests.notebook_tabs import (
    HAS_UNSAVED_CHANGES,
    SLOWLY,
    choose,
    download,
    follow,
    open_notebook,
    output_of,
    run_from_the_top,
    run_from_the_top_in_firefox,
    start,
    upload,
    wait_for_kernel,
)

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
LAPTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 390, "height": 760}, "is_mobile": True, "has_touch": True}
PICTURES_SHOWN = "images => images.length > 0 && images.every((image) => image.naturalWidth)"


def build(project, folder):
    command = [sys.executable, project / "notebooks" / "build_site.py", folder]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def write_a_changed_course(project):
    """Its library, its helpers and its notebooks each have something new."""
    for name in ("engine", "nn", "notebooks"):
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, project)
    for name in ("engine/__init__.py", "notebooks/exercises/__init__.py"):
        with (project / name).open("a") as file:
            file.write("NEWS = 'new'\n")
    for path in project.glob("notebooks/*.ipynb"):
        notebook = json.loads(path.read_text("utf-8"))
        notebook["cells"][0]["source"] += ["\n\nThis is [a new link](../engine/tape/terms.py)."]
        path.write_text(json.dumps(notebook), "utf-8")


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """The site, and the next edition of it. They are built side by side, to save time."""
    if not shutil.which("npm"):
        lacking("npm on PATH")
    write_a_changed_course(changed := tmp_path_factory.mktemp("changed"))
    folders = [tmp_path_factory.mktemp("host") / "any" / "path", changed / "site"]
    (folders[0] / "course" / "runtime" / "earlier").mkdir(parents=True)
    with ThreadPoolExecutor() as pool:
        for done in pool.map(build, [ROOT, changed], folders):
            assert done.returncode == 0, done.stderr
    return folders


@pytest.fixture(scope="module")
def site(builds):
    return builds[0]


@pytest.fixture(scope="module")
def port(site):
    with serving(site.parents[1]) as port:
        yield port


@pytest.fixture(scope="module")
def address(port):
    """Over plain HTTP."""
    return f"http://{SCHOOL}:{port}/any/path/"


@pytest.fixture(scope="module")
def student():
    """One student's browser, with its cache and its storage."""
    with confined_chromium() as chromium, chromium.new_context(**LAPTOP) as context:
        yield context


@pytest.fixture(scope="module")
def own(student, address):
    """The shortest notebook, over plain HTTP, where the kernel cannot see the site's files."""
    page = open_notebook(student, address, "Your own formula")
    assert not page.evaluate("isSecureContext")
    return page


@pytest.fixture(scope="module")
def sixth(student, port):
    """Notebook 6, as over HTTPS, where a service worker shows the kernel the site's files."""
    page = open_notebook(student, f"http://127.0.0.1:{port}/any/path/", "6. Build")
    page.wait_for_function("navigator.serviceWorker.controller")
    return page


@pytest.fixture
def front(student, address):
    with student.new_page() as page:
        page.goto(address)
        yield page


def test_an_earlier_build_is_replaced_but_a_folder_with_other_files_is_refused(site, tmp_path):
    assert not (site / "course" / "runtime" / "earlier").exists()
    (tmp_path / "index.html").write_text("mine")
    assert "name a new folder" in build(ROOT, tmp_path).stderr
    assert (tmp_path / "index.html").read_text() == "mine"


def test_the_front_page_trains(front):
    front.get_by_label("data").select_option("circle")
    front.get_by_label("features").select_option("squares and product")
    front.get_by_label("depth").select_option("0")
    front.get_by_role("button", name="Train").click()
    expect(front.get_by_text("120 of 120")).to_be_visible(**SLOWLY)


def test_the_front_page_links_every_notebook_and_says_what_it_needs(front):
    links = front.locator("nav a[href*='?path=']").all()
    names = [link.get_attribute("href").split("?path=")[1] for link in links]
    assert sorted(names) == [path.name for path in NOTEBOOKS]
    course = front.get_by_role("listitem")
    expect(front.get_by_role("link", name="Your own formula")).to_be_in_viewport()
    expect(course.filter(has_text="Your own formula")).to_have_count(0)
    expect(course.filter(has_text="needs the internet")).to_contain_text(["2.", "3.", "5."])
    expect(course.filter(has_text="needs a local install")).to_contain_text(["4."])
    expect(course.filter(has_text="needs")).to_have_count(4)


def test_each_work_that_is_shipped_has_its_licence_and_its_source(front, site):
    front.get_by_role("link", name="Licences").click()
    for name, words, source in [
        ("Pyodide", "Mozilla Public License Version 2.0", "github.com/pyodide/pyodide"),
        ("Python", "PYTHON SOFTWARE FOUNDATION LICENSE", "github.com/python/cpython"),
        ("Graphviz", "Eclipse Public License - v 2.0", "gitlab.com/graphviz/graphviz"),
        ("jupyterlite-core", "Redistribution and use", "github.com/jupyterlite/jupyterlite"),
    ]:
        work = front.locator("details", has=front.get_by_text(re.compile(rf"^{name} \d")))
        expect(work).to_contain_text(words)
        assert source in work.get_by_role("link").get_attribute("href")
    for wheel in site.rglob("*.whl"):
        if not wheel.name.startswith("gradwalk_course"):
            work = front.locator(f"details:has(a[href='{wheel.relative_to(site).as_posix()}'])")
            expect(work).to_contain_text("Copyright", ignore_case=True)


def test_on_a_phone_a_notebook_reads_well_says_what_it_needs_and_has_a_way_back(student, address):
    cells = json.loads(NOTEBOOKS[2].read_text("utf-8"))["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    lines = next(output["text"] for output in outputs if len(output.get("text", [])) > 1)
    with student.browser.new_context(**PHONE) as phone:
        page = open_notebook(phone, address, "3. Learning")
        heading = page.locator(".jp-Notebook h1")
        expect(heading).to_be_in_viewport(ratio=1)
        assert heading.bounding_box()["width"] > 300
        expect(page.locator("blockquote")).to_contain_text("This notebook needs the internet")
        expect(page.locator(".jp-OutputArea", has_text="".join(lines)).first).to_be_attached(
            **SLOWLY
        )
        expect(page.locator("a:text-is('← Course')")).to_be_in_viewport()
        page.go_back()
        assert page.url == address


def test_a_formula_and_a_table_run_over_plain_http(own):
    run_from_the_top(own)
    expect(own.locator(".gradwalk-stepper button:text-is('Next')")).to_have_count(2)


def test_notebook_6_runs_with_a_service_worker(sixth):
    run_from_the_top(sixth)
    answer = "check('6.1', lambda a, b: (1, 1), lambda a, b: (b, a))"
    expect(output_of(sixth, answer)).to_have_text("Correct.")


def test_fit_gives_no_warning(own):
    fit = "nn.fit(nn.MLP(2, [4, 2], seed=0), nn.xor.X, nn.xor.Y, progress=True)"
    output = output_of(own, f"import nn; {fit}; print('done')")
    expect(output).to_contain_text("done")
    expect(output).not_to_contain_text("Warning")


def test_a_function_is_watched_in_the_browsers_python(own):
    f = "def f(xs):\n    squares = [x * x for x in xs]\n    return sum(squares)\n"
    output = output_of(own, f + "from engine import walk; walk(f, [1, 2, 3], detail='variables')")
    output.get_by_role("button", name="Next", exact=True).click()
    expect(output.locator(".marked code")).to_have_text("squares = [x * x for x in xs]")
    expect(output.locator(".marked data")).to_have_text(["1", "4", "9"])


@pytest.mark.parametrize("tab", ["own", "sixth"], ids=["plain HTTP", "service worker"])
def test_data_is_found_by_its_name_and_beside_a_helper(tab, request):
    code = """import pathlib, shapes
beside = pathlib.Path(shapes.__file__).with_name("sentences.txt")
print(len(open("sentences.txt").read()), len(beside.read_text()))"""
    length = len((ROOT / "notebooks" / "sentences.txt").read_text("utf-8"))
    expect(output_of(request.getfixturevalue(tab), code)).to_have_text(f"{length} {length}")


def test_a_saved_picture_can_be_downloaded_and_an_uploaded_table_read(own):
    output_of(own, "import engine; engine.draw(engine.Value(1).named('π')).save('mine.svg')")
    assert "π" in ElementTree.fromstring(download(own, "mine.svg")).itertext()

    table = "größe;art\r\n1,5;a\r\n".encode("cp1252")
    upload(own, "mine.csv", table)
    expect(output_of(own, "print(open('mine.csv', 'rb').read())")).to_have_text(str(table))


def test_what_a_browser_cannot_do_gets_advice_for_a_browser(own):
    code = """import engine, nn
for attempt in (
    lambda: engine.draw(engine.Value(1)).save("a.pdf"),
    lambda: engine.draw(engine.Value(1)).save("a.png"),
    lambda: nn.plot,
    lambda: nn.fit(nn.MLP(1, [2]), [0], [0], jit=True),
):
    try:
        attempt()
    except (RuntimeError, ImportError) as error:
        print(error)"""
    pdf, png, plot, jit = output_of(own, code).inner_text().strip().splitlines()
    assert "cannot make a PDF" in pdf and "ends in .svg" in pdf
    assert "cannot make a PNG" in png and "ends in .svg" in png
    assert "Put `import matplotlib` at the top of the cell" in plot
    assert "Leave out jit=True" in jit
    assert "pip" not in plot + jit


def test_a_package_that_cannot_be_fetched_says_so(own):
    output = output_of(own, "import matplotlib.pyplot as plt")
    expect(output).to_contain_text(re.compile("matplotlib is not on this site.* the internet"))


def test_a_restart_ends_an_endless_loop(sixth):
    cell = start(sixth, "print('looping')\nwhile True: pass")
    expect(cell.locator(".jp-OutputArea")).to_have_text("looping", **SLOWLY)
    choose(sixth, "Kernel", "Restart Kernel…")
    sixth.locator(".jp-Dialog .jp-mod-accept").click()
    expect(output_of(sixth, "import exercises; print(6 * 7)")).to_have_text("42")


def test_notebook_1_runs_in_firefox_over_plain_http(address, port, tmp_path):
    with confined_firefox(tmp_path, port) as firefox:
        firefox.goto(f"{address}course/notebooks/index.html?path={NOTEBOOKS[0].name}")
        assert firefox.evaluate("isSecureContext") is False
        assert run_from_the_top_in_firefox(firefox) == []
        pictures = """[...document.querySelectorAll("img[alt='A computation graph']")]"""
        assert firefox.evaluate(f"({PICTURES_SHOWN})({pictures})")


def test_a_new_build_arrives_whole_and_keeps_a_students_work(own, student, builds, address):
    expect(output_of(own, "print('my', 'work')")).to_have_text("my work")
    choose(own, "File", "Save Notebook")
    site, next_edition = builds
    shutil.rmtree(site)
    shutil.copytree(next_edition, site, copy_function=shutil.copyfile)

    # This is the manual's way to a fresh copy.
    choose(own, "File", "Rename…")
    own.locator(".jp-Dialog input").fill("mine.ipynb")
    own.locator(".jp-Dialog .jp-mod-accept").click()
    expect(own).to_have_url(re.compile("mine.ipynb"))

    with open_notebook(student, address, "Your own formula") as fresh:
        expect(fresh.locator(".jp-Notebook")).to_have_count(1)  # the other tab's is not here too
        wait_for_kernel(fresh)
        assert not fresh.evaluate(HAS_UNSAVED_CHANGES)  # or just to read it would save a copy
        both = "import engine, exercises; print(engine.NEWS, exercises.NEWS)"
        expect(output_of(fresh, both)).to_have_text("new new")
        with follow(fresh.locator("a:text-is('a new link')")) as source:
            first_line = (ROOT / "engine/tape/terms.py").read_text("utf-8").splitlines()[0]
            expect(source.locator(".cm-content")).to_contain_text(first_line, **SLOWLY)
        assert "my work" in download(fresh, "mine.ipynb")
