"""The `svmqp` command. It imports the numerical libraries only once a subcommand runs."""

import atexit
import gc

import click

from svmqp import __version__
from svmqp.cli import deriving, fitting, teaching, verifying
from svmqp.cli.output import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Support vector machines that prove their answers.

    The exit status is 0 if the claim holds, 1 if it does not, and 2 for bad input.
    """
    # Looking for garbage among the libraries' objects, at import and at exit, slows a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


for command in (fitting.check, fitting.solve, fitting.predict, fitting.audit):
    main.add_command(command)
for command in (deriving.derive, verifying.verify, teaching.exercises):
    main.add_command(command)
