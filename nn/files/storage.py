"""`save` and `load`: a model as readable JSON. Loading runs no code from the file."""

import errno
import json
import os
import re
from numbers import Real
from pathlib import Path
from typing import Any

from engine.plumbing.errors import ONE_AT_A_TIME
from nn.files import blueprint, loading, saving
from nn.files.blueprint import field
from nn.module import Module

FORMAT, VERSION = "gradwalk model", 4
MOST_BYTES = 64 * 2**20
MOST_DIGITS = 99  # of a whole number; a longer one is read as a float, which is quick
ROW = re.compile(r"\[\n\s+([-\d][-+.,e\d\s]*)\]")  # a list of numbers, which is put on one line


def save(model: Module, path: str | os.PathLike[str]) -> None:
    """Write the model's weights, and all the other data that it holds, to `path`.

    Data that would not come back as it is raises ValueError. Code is not data: to load a model of
    your own class, or with your own activation, make one and pass it as `into`. If anything fails,
    a file that was already there is untouched.
    """
    if not isinstance(model, Module):
        raise TypeError(f"expected a model and then a path, got a {type(model).__name__} first")
    try:
        with ONE_AT_A_TIME:  # another thread's step is saved whole or not at all
            document = {"format": FORMAT, "version": VERSION, **saving.entries_for(model)}
    except RecursionError:
        raise ValueError(f"cannot save {path}: the model's data is nested too deeply") from None
    text = json.dumps(document, indent=2)
    text = ROW.sub(lambda row: f"[{' '.join(row[1].split())}]", text)
    if len(text) >= MOST_BYTES:
        raise ValueError(f"cannot save {path}: it would pass the limit of {MOST_BYTES >> 20} MiB")
    replace_file(path, f"{text}\n".encode())


def load(path: str | os.PathLike[str], *, into: Module | None = None) -> Any:
    """The model as it was saved at `path`. With `into`, that model is made so, and returned.

    It keeps its own weights, modules and functions, and gets its own copy of all other data, so
    nothing but the model changes. A file that is damaged or does not fit raises ValueError, and
    leaves `into` as it was.
    """
    if into is not None and not isinstance(into, Module):
        raise TypeError(f"into must be a model, such as MyModel(), got {into!r:.60}")
    with open(path, "rb") as file:
        content = file.read(MOST_BYTES + 1)
    try:
        document = parse(content)
        model = blueprint.build(field(document, "model", dict)) if into is None else into
        changes = loading.changes_for(model, document, is_new=into is None)
    except ValueError as error:
        raise ValueError(f"cannot load {path}: {error}") from None
    except RecursionError:
        raise ValueError(f"cannot load {path}: it is nested too deeply to be a model") from None
    changes.make()
    return model


def replace_file(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a draft beside the file and then rename it, so that it is never half written."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        check_replaceable(target)
        with open(draft, "xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        os.replace(draft, target)
    except OSError as error:
        error.filename = os.fspath(path)  # the user has never heard of the draft
        raise
    finally:
        draft.unlink(missing_ok=True)


def check_replaceable(target: Path) -> None:
    """Renaming asks only the folder's permission, so it would replace what `open` would not."""
    if not target.exists():
        return
    if not target.is_file():
        raise OSError(errno.EISDIR if target.is_dir() else errno.EINVAL, "Not a regular file")
    if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only")


def parse(content: bytes) -> dict[str, Any]:
    """The entries of a model file of some version that we can read."""
    if len(content) > MOST_BYTES:
        raise ValueError(f"it is larger than the limit of {MOST_BYTES >> 20} MiB")
    try:
        document = json.loads(content, parse_int=whole_number)
    except ValueError as error:
        raise ValueError(f"it is not JSON, or it is cut short ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it is not a model file: those have "format": "{FORMAT}"')
    version = field(document, "version", Real)
    if version not in range(1, VERSION + 1):
        advice = "; a newer gradwalk wrote it, so upgrade" if version > VERSION else ""
        raise ValueError(f"it has format version {version:g}, and we read 1 to {VERSION}{advice}")
    return document


def whole_number(digits: str) -> float:
    return int(digits) if len(digits) < MOST_DIGITS else float(digits)
