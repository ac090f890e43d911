"""Telling the user's own code from a library's, as a debugger does."""

import os
import sys
from functools import cache
from pathlib import Path

TOP = Path(__file__).parents[2]
OURS = (TOP / "engine", TOP / "nn")
STANDARD_LIBRARY = Path(os.__file__).parent
INSTALLED = {"site-packages", "dist-packages"}


@cache
def is_ours(file: str) -> bool:
    """Whether this file is a part of gradwalk."""
    return any(Path(file).is_relative_to(folder) for folder in OURS)


@cache
def is_library(file: str) -> bool:
    """Whether this file is a part of gradwalk, of Python, or of an installed package."""
    path = Path(file)
    if file.startswith("<frozen ") or path.is_relative_to(STANDARD_LIBRARY):
        return True
    return is_ours(file) or not INSTALLED.isdisjoint(path.parts)


def file_of(kind: type) -> str:
    """Where a class was defined. For a notebook or a built-in class that is ""."""
    module = sys.modules.get(kind.__module__)
    return getattr(module, "__file__", None) or ""
