"""`save` and `load`: a model as readable JSON. Loading runs no code from the file."""

import errno
import json
import os
import re
from contextlib import ExitStack
from numbers import Real
from pathlib import Path
from typing import Any

from engine.plumbing.errors import ONE_AT_A_TIME
from nn.files import blueprint
from nn.files.blueprint import field
from nn.files.state import put_state, state_of
from nn.fitting import meaning
from nn.module import Module

FORMAT, VERSION = "gradwalk model", 3
MOST_BYTES = 64 * 2**20
ROW = re.compile(r"\[\n\s+([-\d][-+.,e\d\s]*)\]")  # a list of numbers, which is put on one line


def save(model: Module, path: str | os.PathLike[str]) -> None:
    """Write `model` to `path`. If anything fails, a file that was already there is untouched.

    A model of your own class, or with your own activation, saves just its weights.
    """
    with ONE_AT_A_TIME:  # another thread's step is saved whole or not at all
        content = {"model": blueprint.describe(model), "state": state_of(model)}
    document = {"format": FORMAT, "version": VERSION, **notes_of(model), **content}
    text = ROW.sub(lambda row: f"[{' '.join(row[1].split())}]", json.dumps(document, indent=2))
    if len(text) >= MOST_BYTES:
        raise ValueError(f"cannot save {path}: it would pass the limit of {MOST_BYTES >> 20} MiB")

    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        check_replaceable(target)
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


def check_replaceable(target: Path) -> None:
    """Renaming asks only the folder's permission, so it would replace what `open` would not."""
    if not target.exists():
        return
    if not target.is_file():
        raise OSError(errno.EISDIR if target.is_dir() else errno.EINVAL, "Not a regular file")
    if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only")


def notes_of(model: Module) -> dict[str, Any]:
    columns = model.input_columns
    return {
        "output_meaning": meaning.held(model),
        "meaning_was_stated": meaning.stated(model) is not None,
        "noted_sizes": list(getattr(meaning.held(model), "sizes", ())),
        "input_columns": None if columns is None else list(map(str, columns)),
    }


def load(path: str | os.PathLike[str], *, into: Module | None = None) -> Any:
    """The model saved at `path` or, with `into`, that model holding the saved weights.

    A file that is damaged or does not fit raises ValueError, and leaves `into` as it was.
    """
    if into is not None and not isinstance(into, Module):
        raise TypeError(f"into must be a model, such as MyModel(), got {into!r:.60}")
    with open(path, "rb") as file:
        content = file.read(MOST_BYTES + 1)
    try:
        document = parse(content)
        saved, state = field(document, "model", dict), field(document, "state", dict)
        notes = notes_in(document)
        if meaning.stated(into) and not document["meaning_was_stated"]:
            del notes["output_meaning"]  # as in `fit`, what the user states comes first
        if into is None:
            put_state(model := blueprint.build(saved), state, ExitStack())
        else:
            model = blueprint.fill(into, saved, state, document["version"])
    except ValueError as error:
        raise ValueError(f"cannot load {path}: {error}") from None
    except RecursionError:
        raise ValueError(f"cannot load {path}: it is nested too deeply to be a model") from None
    vars(model).update(notes)
    return model


def notes_in(document: dict[str, Any]) -> dict[str, Any]:
    means, columns = field(document, "output_meaning"), field(document, "input_columns")
    if means is not None and means not in (*meaning.MEANINGS, meaning.UNKNOWN):
        raise ValueError(f'"output_meaning" must be null or one of {meaning.MEANINGS}')
    if columns is not None and not (isinstance(columns, list) and set(map(type, columns)) <= {str}):
        raise ValueError('"input_columns" must be null or a list of names')
    if not field(document, "meaning_was_stated", bool) and means:
        sizes = field(document, "noted_sizes", list)
        means = meaning.noted(means, *sizes) if len(sizes) == 2 else meaning.noted(means)
    return {"output_meaning": means, "input_columns": columns}


def parse(content: bytes) -> dict[str, Any]:
    """A file's entries. Those that its version lacks are added, as for a model with no notes."""
    if len(content) > MOST_BYTES:
        raise ValueError(f"it is larger than the limit of {MOST_BYTES >> 20} MiB")
    try:
        document = json.loads(content, parse_int=lambda s: int(s) if len(s) < 99 else float(s))
    except ValueError as error:
        raise ValueError(f"it is not JSON, or it is cut short ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it is not a model file: those have "format": "{FORMAT}"')
    version = field(document, "version", Real)
    if version not in range(1, VERSION + 1):
        advice = "; a newer gradwalk wrote it, so upgrade" * (version > VERSION)
        raise ValueError(f"it has format version {version:g}, and we read 1 to {VERSION}{advice}")
    if version == 1:
        document |= notes_of(Module())
    return document if version == 3 else document | {"noted_sizes": [], "state": {}}
