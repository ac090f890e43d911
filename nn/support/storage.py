"""`save` and `load`: a model as readable JSON. Loading runs no code from the file."""

import json
import os
import re
from pathlib import Path
from typing import Any

from nn.module import Module
from nn.support import blueprint

FORMAT, VERSION = "gradwalk model", 1
MOST_BYTES = 64 * 2**20


def save(model: Module, path: str | os.PathLike[str]) -> None:
    """Write `model` to `path`. If anything fails, a file that was already there is untouched.

    A model of your own class, or with your own activation, saves just its weights.
    """
    document = {"format": FORMAT, "version": VERSION, "model": blueprint.describe(model)}
    text = json.dumps(document, indent=2)
    # One row of a matrix on one line.
    text = re.sub(r"\[\n\s+([-\d][^\]]*)\]", lambda row: f"[{' '.join(row[1].split())}]", text)
    if len(text) >= MOST_BYTES:
        raise ValueError(f"cannot save {path}: it would pass the limit of {MOST_BYTES >> 20} MiB")

    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb") as file:
            file.write(f"{text}\n".encode())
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


def load(path: str | os.PathLike[str], *, into: Module | None = None) -> Any:
    """The model saved at `path` or, with `into`, that model holding the saved weights.

    A file that is damaged or does not fit raises ValueError, and leaves `into` as it was.
    """
    if into is not None and not isinstance(into, Module):
        raise TypeError(f"into must be a model, such as MyModel(), got {into!r:.60}")
    with open(path, "rb") as file:
        content = file.read(MOST_BYTES + 1)
    try:
        saved = parse(content)
        return blueprint.build(saved) if into is None else blueprint.fill(into, saved)
    except ValueError as error:
        raise ValueError(f"cannot load {path}: {error}") from None


def parse(content: bytes) -> Any:
    if len(content) > MOST_BYTES:
        raise ValueError(f"it is larger than the limit of {MOST_BYTES >> 20} MiB")
    try:
        document = json.loads(content, parse_int=float)
    except RecursionError:
        raise ValueError("it is nested too deeply to be a model") from None
    except ValueError as error:
        raise ValueError(f"it is not JSON, or it is cut short ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it is not a model file: those have "format": "{FORMAT}"')
    version = blueprint.field(document, "version", float)
    if version != VERSION:
        advice = "; a newer gradwalk wrote it, so upgrade" * (version > VERSION)
        raise ValueError(f"it has format version {version:g}, and we read {VERSION}{advice}")
    return blueprint.field(document, "model", dict)
