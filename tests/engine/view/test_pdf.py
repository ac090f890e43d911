"""What a notebook shows, as it comes out of an export to PDF."""

import shutil
import subprocess
import unicodedata

import nbformat
from nbconvert import PDFExporter

from engine import Value, backward_steps, explain
from tests.conftest import lacking


def test_no_sign_of_a_name_is_lost():
    if not all(map(shutil.which, ("xelatex", "pandoc", "pdftotext"))):
        lacking("xelatex, pandoc and pdftotext on PATH")
    leaves = [Value(2, name) for name in ("Δw", "ϵ", "ℓ1", "∇f", "x̂", "σ²")]
    root = sum(leaves).named("loss")
    cell = nbformat.v4.new_code_cell()
    for shown in (backward_steps(root), explain(root, leaves[0])):
        cell.outputs.append(
            nbformat.v4.new_output("display_data", {"text/latex": shown._repr_latex_()})
        )
    pdf, _ = PDFExporter(latex_count=1).from_notebook_node(nbformat.v4.new_notebook(cells=[cell]))
    text = subprocess.run(
        ["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True
    ).stdout
    seen = "".join(unicodedata.normalize("NFKC", text.decode()).split())
    for name in ("Δw", "ϵ", "ℓ1", "∇f", "σ²"):
        assert unicodedata.normalize("NFKC", f"∂loss/∂{name}") in seen
    assert "\u0302" in seen
