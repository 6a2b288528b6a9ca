"""What the commands print, and the status with which they exit."""

import json
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from svmqp.errors import InputError, NotCertifiedError, SvmqpError

if TYPE_CHECKING:  # --help must not wait for the numerical libraries
    from svmqp.display import Block

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


class Commands(click.Group):
    """Reports each error as one message, except a library's under `python -X dev`."""

    def main(self, *arguments: Any, **keywords: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):  # a legacy code page has no α
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        with warnings.catch_warnings(action=None if sys.flags.dev_mode else "ignore"):
            return super().main(*arguments, **keywords)

    def invoke(self, ctx: click.Context) -> object:
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            from svmqp.display import printable

            if sys.flags.dev_mode and not isinstance(error, SvmqpError):
                raise
            message = _in_words(error)
            click.echo(f"Error: {printable(message)}", err=True)
            if wants_json:
                click.echo(json.dumps({"ok": False, "error": message}))
            ctx.exit(1 if isinstance(error, NotCertifiedError) else 2)


def _in_words(error: Exception) -> str:
    if isinstance(error, SvmqpError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory."
    return (
        f"svmqp stopped at an unexpected {type(error).__name__}: {str(error).rstrip('.')}. "
        "To see where, run it with python -X dev -m svmqp."
    )


def finish(
    ok: bool, as_json: bool, record: Callable[[], object], blocks: list["Block"]
) -> NoReturn:
    from svmqp.display import text_of

    if as_json:
        from svmqp.views.records import jsonable
    click.echo(json.dumps(jsonable(record())) if as_json else text_of(blocks))
    sys.exit(0 if ok else 1)


def require_writable(option: str, output: str | None, *inputs: str | None) -> None:
    """Refuse, before any work is done, an output that has no folder or is one of the inputs."""
    if output is None:
        return
    path = Path(output).expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{option} {output} is not a file in a folder that exists.")
    for source in (Path(name).expanduser() for name in inputs if name):
        if (
            source.exists()
            and path.exists()
            and (path.samefile(source) or path.parent.samefile(source))
        ):
            raise InputError(f"{option} {output} would overwrite an input. Choose another name.")
