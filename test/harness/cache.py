"""The folder that keeps outside code, peers and builds between runs."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base).absolute() / "bisheng"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write, which then replaces `path` in one step."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        yield draft
        draft.replace(path)


def write_text(path: Path, text: str) -> Path:
    with replacing(path) as draft:
        draft.write_text(text)
    return path


def update_text(path: Path, text: str) -> None:
    """Writes the file unless it has that text, so that nothing made from it is remade."""
    if not path.exists() or path.read_text() != text:
        write_text(path, text)


def stored_text(name: str, text: str) -> Path:
    """Returns a file of that name and content."""
    path = cache_folder() / "generated" / digest(text) / name
    return path if path.exists() else write_text(path, text)


def installed(name: str, install: Callable[[Path], object], holds: Sequence[str] = ()) -> Path:
    """Returns a folder of the cache, which `install` creates on first use.

    It is made in place, as conda environments cannot be moved, so a marker
    beside it tells a finished folder from an interrupted one. It is made again if
    it lacks a path in `holds`.
    """
    folder = cache_folder() / name
    marker = folder.with_name(folder.name + ".installed")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(folder.name + ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (marker.exists() and all((folder / path).exists() for path in [".", *holds])):
            marker.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            marker.touch()
    return folder
