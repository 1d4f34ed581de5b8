"""Opens a user's text file, in whichever encoding it was saved."""

from __future__ import annotations

import codecs
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

from exactdice._base.errors import InputError, excerpt
from exactdice._base.frozen import Frozen


class Pasted(Frozen):
    """Text that stands in place of a file."""

    text: str


Source = str | os.PathLike[str] | Pasted

_SNIFFED = 4096
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("exactdice-cp1252", _as_windows_1252)


def shown(source: Source) -> str:
    if isinstance(source, Pasted):
        return "the pasted text"
    return "standard input" if source == "-" else f"'{excerpt(os.fspath(source), 200)}'"


@contextmanager
def open_text(source: Source) -> Iterator[TextIO]:
    """Open a path, or standard input for ``-``. Bytes that are not UTF-8 are Windows-1252."""
    try:
        with ExitStack() as stack:
            raw: Any
            if isinstance(source, Pasted):
                raw = io.BytesIO(source.text.encode(errors="replace"))
            else:
                raw = sys.stdin.buffer if source == "-" else stack.enter_context(open(source, "rb"))
            buffered = raw if hasattr(raw, "peek") else io.BufferedReader(raw)
            encoding = _encoding(buffered.peek(_SNIFFED)[:_SNIFFED], source)
            text = io.TextIOWrapper(buffered, encoding, "exactdice-cp1252")
            stack.callback(text.detach)
            yield text
    except OSError as error:
        raise InputError(f"cannot read {shown(source)}: {error.strerror}") from None


def _encoding(start: bytes, source: Source) -> str:
    if not start:
        raise InputError(f"{shown(source)} is empty")
    encoding = next((name for mark, name in _MARKS if start.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and start.count(0) > len(start) // 3:
        encoding = "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    if any(c < " " and c not in "\t\n\r\f\x1a\x1b" for c in start.decode(encoding, "ignore")):
        workbook = start.startswith((b"PK", b"\xd0\xcf"))
        advice = "; save a spreadsheet as CSV first" if workbook else ""
        raise InputError(f"{shown(source)} is a binary file, not text{advice}")
    return encoding
