"""A TOML file as editors save it."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Any

from rfr_sweep.errors import InputError

MOST_BYTES = 4_000_000


def load_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the spec {path}: {error.strerror}") from None
    if len(content) > MOST_BYTES:
        raise InputError(
            f"{path} is larger than the limit for a spec, {MOST_BYTES / 1e6:g} MB. "
            "Write long axes as ranges."
        )
    text = _decoded(content)
    try:
        return tomllib.loads(text)
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid TOML: {_located(str(error), text)}") from None


def _decoded(content: bytes) -> str:
    """As editors save it and web pages give it. A legacy code page is harmless in comments."""
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if utf16 else "utf-8-sig", errors="replace")
    return re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " ")


def _located(message: str, text: str) -> str:
    lines = text.rstrip().split("\n")
    message = message.replace("at end of document", f"at line {len(lines)}, the last")
    if not (found := re.search(r"at line (\d+)", message)):
        return message
    line = lines[min(int(found[1]), len(lines)) - 1]
    return f"{message}\n  {''.join(c if c.isprintable() else ascii(c)[1:-1] for c in line[:200])}"
