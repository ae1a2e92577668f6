"""The folder of an atlas gets the new files, loses those of earlier atlases, and keeps all else.

The page ends in a comment that lists the other files with their hashes. So a file that a user has
added or edited is never taken for an atlas's.
"""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, unquote

from rfr_sweep.errors import InputError, RunError
from rfr_sweep.variables import OUTPUTS

_PAGE, _BOOK = "index.html", "atlas.pdf"  # every atlas has these
_STAGING = ".partial-"
_SUFFIXES = {".csv", ".html", ".pdf", ".png", ".svg"}
_LISTING = "<!-- rfr-sweep files: {} -->\n"


@contextmanager
def staging_in(folder: Path) -> Iterator[Path]:
    """A scratch folder inside `folder`, for `publish` to move the finished files out of."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=_STAGING, dir=folder)
    except OSError as error:
        raise InputError(f"cannot write into the folder {folder}: {error.strerror}") from None
    try:
        with scratch as path:
            yield Path(path)
    except OSError as error:
        raise RunError(f"could not write the atlas into {folder}: {error}") from error


def publish(staging: Path) -> list[Path]:
    """Replace the earlier atlas. After a kill at any step, the page lists every file in place."""
    folder, staged = staging.parent, sorted(staging.iterdir())
    listed = [f"{quote(p.name)}={_digest(p)}" for p in staged if p.name not in (_PAGE, _BOOK)]
    with (staging / _PAGE).open("ab") as page:
        page.write(_LISTING.format(" ".join(listed)).encode())
    for path in _earlier_files(folder):
        path.unlink(missing_ok=True)
    for path in sorted(staged, key=lambda path: path.name != _PAGE):
        path.replace(folder / path.name)
    for path in folder.glob(f"{_STAGING}*"):
        if path != staging and _is_abandoned(path):
            shutil.rmtree(path, ignore_errors=True)
    return [folder / path.name for path in staged]


def _earlier_files(folder: Path) -> list[Path]:
    if not (page := folder / _PAGE).is_file():
        return []
    text = page.read_bytes().decode(errors="replace")
    files = [path for path in folder.iterdir() if path.is_file() and not path.is_symlink()]
    if listings := re.findall(_LISTING.format("(.*)"), text):
        pairs = (entry.partition("=") for entry in listings[-1].split())
        digests = {unquote(name): digest for name, _, digest in pairs}
        return [p for p in files if p.name in digests and digests[p.name] == _digest(p)]
    if "<title>Atlas of " not in text:
        return []
    # The earliest pages list nothing. Their figures are named after outputs, and are not newer.
    figure, written = rf"({'|'.join(OUTPUTS)})(-\d+)?\.(png|svg)", page.stat().st_mtime
    return [p for p in files if re.fullmatch(figure, p.name) and p.stat().st_mtime <= written]


def _is_abandoned(path: Path) -> bool:
    return path.is_dir() and all(inner.suffix in _SUFFIXES for inner in path.iterdir())


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
