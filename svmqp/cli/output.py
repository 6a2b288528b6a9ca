"""What the commands print, and the status with which they exit."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from svmqp.errors import InputError, NotCertifiedError, SvmqpError

if TYPE_CHECKING:  # --help must not wait for the numerical libraries
    from svmqp.display import Block

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


class Commands(click.Group):
    """Reports each of our errors as one message."""

    def invoke(self, ctx: click.Context) -> object:
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):  # a legacy code page has no α
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except (SvmqpError, MemoryError) as error:
            from svmqp.display import printable

            message = str(error) if isinstance(error, SvmqpError) else "Out of memory."
            click.echo(f"Error: {printable(message)}", err=True)
            if wants_json:
                click.echo(json.dumps({"ok": False, "error": message}))
            ctx.exit(1 if isinstance(error, NotCertifiedError) else 2)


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
