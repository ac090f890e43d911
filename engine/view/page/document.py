"""Self-contained HTML: plain content that a script upgrades wherever scripts may run."""

import base64
import html
import json
import os
import re
import zlib
from functools import cache
from importlib.resources import files
from pathlib import Path

IMPORT = re.compile(r'^import [^;]* from "\./(\w+\.js)";$', re.MULTILINE)
COMMENT = re.compile(r"/\*\*.*?\*/|^ *//[^\n]*", re.MULTILINE | re.DOTALL)


def widget(kind: str, fallback: str, data: object, script: str) -> str:
    """`script` finds this element by its class `kind`, and `data` inside it, as JSON."""
    # With no < left in it, no label can end the script element.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    # In a notebook that is exported as Markdown, a blank line would end the HTML.
    script = "\n".join(filter(None, map(str.strip, script.splitlines())))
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
        f'<meta name="color-scheme" content="light dark"><title>{html.escape(title)}</title>'
        f"<style>{asset('saved.css')}</style>"
        f'<body style="--gradwalk-height:100%;--gradwalk-corner:0">{body}</html>'
    )
    Path(path).write_bytes(page.encode())


def packed(data: object) -> str:
    """JSON that is compressed, for `main.js` to unpack."""
    text = json.dumps(data, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()


def asset(name: str) -> str:
    return (files("engine.view.page") / "web" / name).read_text(encoding="utf-8")


def style_sheet() -> str:
    sheets = (asset(f"{name}.css") for name in ("card", "picture", "panel", "playground", "views"))
    return " ".join(re.sub(r"/\*.*?\*/", "", " ".join(sheets), flags=re.DOTALL).split())


@cache
def joined_modules(main: str) -> str:
    """A module of web/ after all that it imports, as one script: inline, it can fetch nothing.

    They then share one scope, so no two may declare the same name.
    """
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in sources:
            source = COMMENT.sub("", asset(name))
            for imported in IMPORT.findall(source):
                add(imported)
            sources[name] = IMPORT.sub("", source).replace("\nexport ", "\n")

    add(main)
    return '(() => {\n"use strict";\n' + "\n".join(sources.values()) + "\n})();"
