"""Run a user's Python file."""

import runpy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from svmqp.errors import InputError, SvmqpError, last_line_in


@contextmanager
def users_code(file: str) -> Iterator[dict[str, Any]]:
    """Run a user's file. An error in it, or later in its functions, is reported with its line."""
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"There is no file {file}.")
    sys.path.insert(0, str(path.parent))
    try:
        with redirect_stdout(sys.stderr):
            yield runpy.run_path(str(path))
    except SvmqpError:
        raise
    except Exception as error:
        where = f", line {line}" if (line := last_line_in(str(path), error)) else ""
        raise InputError(f"{path.name}{where}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(str(path.parent))


def function_in(names: dict[str, Any], name: str, file: str) -> Callable:
    if not callable(names.get(name)):
        raise InputError(f"{file} defines no function called {name}.")
    return names[name]
