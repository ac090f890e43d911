"""Self-contained HTML: plain content that a script upgrades wherever scripts may run."""

import base64
import html
import json
import os
import posixpath
import re
import zlib
from functools import cache
from importlib.resources import files
from pathlib import Path

IMPORT = re.compile(r'^import [^;]* from "([\w./]+\.js)";$', re.MULTILINE)
JS_COMMENT = re.compile(r"/\*\*.*?\*/|^ *//[^\n]*", re.MULTILINE | re.DOTALL)
CSS_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
NEEDLESS_SPACE = re.compile(r"(?<=[{};:,]) | (?=[{}])")  # CSS means the same without these.
STYLE_SHEETS = ("card", "picture", "panel", "playground", "views", "code", "phone")


def widget(kind: str, fallback: str, data: object, script: str) -> str:
    """`script` finds this element by its class `kind`, and `data` inside it, as JSON."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    text = text.replace("<", "\\u003c")  # With no < left, no label can end the script element.
    # In a notebook that is exported as Markdown, a blank line would end the HTML.
    lines = [line.strip() for line in script.splitlines()]
    script = "\n".join(line for line in lines if line)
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
        f"<style>{asset('styles/saved.css')}</style>"
        f'<body style="--gradwalk-height:100%;--gradwalk-corner:0">{body}</html>'
    )
    Path(path).write_bytes(page.encode())


def packed(data: object) -> str:
    """JSON that is compressed, for `main.js` to unpack."""
    text = json.dumps(data, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()


def asset(name: str) -> str:
    return (files("engine.view.page") / "web" / name).read_text(encoding="utf-8")


@cache
def style_sheet() -> str:
    """All of the page's CSS, made short because every page in a notebook has its own copy."""
    css = " ".join(asset(f"styles/{name}.css") for name in STYLE_SHEETS)
    css = CSS_COMMENT.sub("", css)
    css = " ".join(css.split())
    return NEEDLESS_SPACE.sub("", css)


@cache
def joined_modules(main: str) -> str:
    """A module of web/ after all that it imports, as one script.

    A script inside a page cannot fetch other files, so they are joined here. They then share one
    scope, so no two may declare the same name.
    """
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in sources:
            source = JS_COMMENT.sub("", asset(name))
            for imported in IMPORT.findall(source):
                add(posixpath.normpath(posixpath.join(posixpath.dirname(name), imported)))
            sources[name] = IMPORT.sub("", source).replace("\nexport ", "\n")

    add(main)
    return '(() => {\n"use strict";\n' + "\n".join(sources.values()) + "\n})();"
