"""Time svmqp beside its peers, and print the tables of docs/benchmarks.md.

FOLDER may hold a9a, abalone, magic, pima, satimage, sms_spam and spambase, in any format that svmqp
reads. Without it, only generated data is used.
"""

import warnings
from pathlib import Path

import click

from benchmarks import features, linear, shapes, sweep, variants

TABLES = ("sweep", "shapes", "linear", "variants", "features")


@click.command(help=__doc__)
@click.argument(
    "folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--table", "tables", type=click.Choice(TABLES), multiple=True, default=TABLES)
@click.option("--only", default="", help="Run the rows whose work or data holds these words.")
@click.option("--seed", default=326, show_default=True, help="It draws the sweep's cells.")
@click.option("--cells", default=80, show_default=True, help="The number of them.")
def main(folder: Path | None, tables: tuple[str, ...], only: str, seed: int, cells: int) -> None:
    warnings.simplefilter("ignore")
    reports = {
        "sweep": lambda: sweep.report(seed, cells),
        "shapes": lambda: shapes.report(folder, only),
        "linear": lambda: linear.report(folder, only),
        "variants": lambda: variants.report(only),
        "features": features.report,
    }
    for table in tables:
        reports[table]()


if __name__ == "__main__":
    main()
