"""Self-contained HTML: plain content that a script upgrades wherever scripts may run."""

import json
import os
from pathlib import Path


def widget(kind: str, fallback: str, data: object, script: str) -> str:
    """`script` finds this element by its class `kind`, and `data` inside it, as JSON."""
    # With no < left in it, no label can end the script element.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    # The other two classes keep MathJax from reading a label's $ as mathematics.
    return (
        f'<div class="{kind} tex2jax_ignore mathjax_ignore">{fallback}'
        f'<script type="application/json">{text}</script></div><script>{script}</script>'
    )


def save_page(path: str | os.PathLike[str], title: str, body: str) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"cannot save {path}: this is a web page, so the name must end in .html")
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        f'<title>{title}</title><body style="--gradwalk-height:calc(100vh - 230px)">{body}</html>'
    )
    Path(path).write_bytes(page.encode())
