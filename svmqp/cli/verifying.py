"""The command that judges written derivations, or the functions in a Python file."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import svmqp
from svmqp.cli.output import finish, json_option, require_writable
from svmqp.cli.scripts import function_in, users_code
from svmqp.errors import InputError

if TYPE_CHECKING:
    from svmqp.verification.written.verdict import WrittenVerdict


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--given", metavar="FILE", help="A statement of the problem, which is read first.")
@click.option(
    "--html", metavar="FILE", help="Write the typeset derivations, with each line marked."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Draw other problems.")
@json_option
def verify(
    files: tuple[str, ...], given: str | None, html: str | None, seed: int, as_json: bool
) -> None:
    """Check derivations in .md, .tex or .ipynb FILES, and name the first wrong line of each.

    Nothing in those is run. One Python file is run: its functions primal and dual each take
    (X, y, C), and it may also define generator, claim, or formulas w, b and xi.
    """
    if (
        len(files) > 1
        or Path(files[0]).suffix.lower() not in (".py", "")
        or Path(files[0]).is_dir()
    ):
        _verify_notes(files, given, html, seed, as_json)
    elif given or html:
        raise InputError("--given and --html are for .md, .tex and .ipynb files.")
    else:
        _verify_script(files[0], seed, as_json)


def _verify_script(file: str, seed: int, as_json: bool) -> None:
    from svmqp.display import describe

    with users_code(file) as names:
        optional = ("dual", "claim", "generator", "w", "b", "xi")
        more = {name: names[name] for name in optional if callable(names.get(name))}
        if not more.keys() - {"generator"}:
            function_in(names, "dual", file)
        verdict = svmqp.verify(function_in(names, "primal", file), seed=seed, **more)

    holds, example = verdict.status == "holds", verdict.counterexample
    shown = example and {name: getattr(example, name) for name in ("X", "y", "C", "extra")}
    fields = {name: getattr(verdict, name) for name in ("status", "reason", "tried", "kind")}
    finish(
        holds, as_json, lambda: fields | {"ok": holds, "counterexample": shown}, describe(verdict)
    )


def _verify_notes(
    files: tuple[str, ...], given: str | None, html: str | None, seed: int, as_json: bool
) -> None:
    """One file that cannot be read does not stop the others."""
    from svmqp.display import Paragraph, describe, text_of
    from svmqp.verification.written.notes import read, verify_notes
    from svmqp.verification.written.verdict import WrittenVerdict, summary

    require_writable("--html", html, *files, given)
    if html and Path(html).suffix.lower() not in (".html", ".htm") and Path(html).is_file():
        raise InputError(
            f"--html {html} would overwrite a file that is not a page. Name a .html file."
        )
    if given:
        read([given])
    verdicts = {}
    for file in files:
        try:
            verdicts[file] = verify_notes(file, given, seed)
        except InputError as error:
            if len(files) == 1:
                raise
            verdicts[file] = WrittenVerdict("error", str(error), "")
        if not as_json:
            title = [Paragraph(f"== {file} ==")] * (len(files) > 1)
            click.echo(text_of([*title, *describe(verdicts[file])]) + "\n")
    if html:
        from svmqp.views.marking.page import write_marking

        write_marking(verdicts, html)
    statuses = {verdict.status for verdict in verdicts.values()}
    ok = statuses == {"holds"}
    if as_json:
        records = [_record(*pair) for pair in verdicts.items()]
        alone = records[0] if len(files) == 1 else {}
        click.echo(json.dumps(alone | {"ok": ok, "files": records}))
    else:
        click.echo(text_of([summary(verdicts)]))
    sys.exit(2 if "error" in statuses else 0 if ok else 1)


def _record(file: str, verdict: "WrittenVerdict") -> dict[str, Any]:
    names = ("file", "line", "cell", "status", "reason", "formula", "mended")
    return {
        "file": file,
        "ok": verdict.status == "holds",
        **{
            name: getattr(verdict, name)
            for name in ("status", "line", "cell", "reason", "tried", "notes")
        },
        "primals": [finding.primal.record() for finding in verdict.findings],
        "steps": [{name: getattr(step, name) for name in names} for step in verdict.steps],
    }
