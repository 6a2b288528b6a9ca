"""The command that writes homework."""

from itertools import count
from pathlib import Path

import click

import svmqp
from svmqp import limits
from svmqp.errors import InputError


@click.command()
@click.argument("number", type=click.IntRange(1))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--points", default=4, show_default=True, help="How many each problem has.")
@click.option("--soft", is_flag=True, help="Set soft-margin problems.")
@click.option("--seed", default=1, show_default=True, help="That of the first problem.")
def exercises(number: int, folder: Path, points: int, soft: bool, seed: int) -> None:
    """Write NUMBER different problems to FOLDER/sheets, and their solutions to FOLDER/keys."""
    from svmqp.data.saving import save
    from svmqp.views.homework.exercise import page

    limits.require(number, limits.EXERCISES, "That is {} exercises", "Run it with several seeds.")
    sheets, keys = (folder.expanduser() / name for name in ("sheets", "keys"))
    if taken := [str(own) for own in (sheets, keys) if own.exists()]:
        raise InputError(f"{taken[0]} exists, and may hold earlier work. Choose another folder.")
    found: dict[object, tuple[int, svmqp.Exercise]] = {}
    for own in count(seed):
        problem = svmqp.exercise(own, points, not soft)
        labelled = zip(map(tuple, problem.model.X.tolist()), problem.model.y.tolist())
        found.setdefault(frozenset(labelled), (own, problem))
        if len(found) == number:
            break
    for own_folder in (sheets, keys):
        own_folder.mkdir(parents=True)
    for own, problem in found.values():
        name = f"{own:0{len(str(seed + number))}}.html"
        save(page(f"Exercise {own}", problem.question), sheets / name)
        save(page(f"Key to exercise {own}", problem.question, problem.solution), keys / name)
    click.echo(f"Wrote {number:,} to {sheets}, with keys in {keys}. Each one's number is its seed.")
