"""A file's bytes as text."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import chardet

from svmqp import limits
from svmqp.errors import InputError

OPENERS: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
UTF_8 = ("ascii", "utf-8", "utf-8-sig")
ENCODINGS = (*UTF_8, "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030")
# Only a table's distinct words show its encoding. Its numbers and repeats would drown them.
NUMBERS = re.compile(rb"(?<![\x80-\xff])[-\d.,;\s]{4,}")


def read_text(path: Path, way_out: str, encoding: str | None = None) -> tuple[str, str]:
    """The text, unpacked and with plain newlines, and its encoding."""
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            content = b"".join(_chunks(file))
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"The file cannot be read: {error}.") from None
    encoding = encoding or _detected(content)
    try:
        text = content.decode(encoding)
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"This is not a text file in {encoding} (line {line}). {way_out}"
        ) from None
    if "\0" in text:
        raise InputError(f"This is not a text file. {way_out}")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), encoding


def _detected(content: bytes) -> str:
    words = b" ".join(dict.fromkeys(NUMBERS.split(content)))
    found = chardet.detect(
        words, include_encodings=ENCODINGS, max_bytes=len(words) + 1, compat_names=False
    )
    return found["encoding"] or "utf-8"  # it gives None for text with control characters


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    size = 0
    while chunk := file.read(2**24):
        require_room(size := size + len(chunk))
        yield chunk


def require_room(size: int) -> None:
    limits.require(size, limits.FILE_BYTES, "It unpacks to over {} bytes", "Use Parquet files.")
