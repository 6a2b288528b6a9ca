"""Write a file whole or not at all."""

from pathlib import Path
from uuid import uuid4

from svmqp.errors import InputError


def save(content: str | bytes, destination: str | Path) -> Path:
    path = Path(destination).expanduser()
    content = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():  # such as a pipe, which must not be replaced
            path.write_bytes(content)
            return path
        target = path.resolve()
        draft = target.with_name(f".{uuid4().hex}.part")
        try:
            draft.write_bytes(content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return path
