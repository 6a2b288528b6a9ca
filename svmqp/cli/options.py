"""The options that choose the data and the model."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import svmqp
from svmqp.errors import InputError

if TYPE_CHECKING:  # --help must not wait for the numerical libraries
    from distributed import Client

    from svmqp import Dataset, Model
    from svmqp.kernels import Kernel

# The options that belong to each model and each kernel.
MODELS = {
    "c_svm": ("C", "loss", "multiclass"),
    "squared_hinge": ("C", "multiclass"),
    "nu_svm": ("nu", "multiclass"),
    "logistic": ("C", "multiclass"),
    "svr": ("C", "epsilon"),
    "nu_svr": ("C", "nu"),
    "one_class": ("nu",),
}
KERNELS = {
    "linear": (),
    "poly": ("gamma", "degree", "coef0"),
    "rbf": ("gamma", "sigma"),
    "sigmoid": ("gamma", "coef0"),
    "precomputed": (),
}
FEW_CLASSES = 5
SYNONYMS = {"polynomial": "poly", "gaussian": "rbf"}


class Name(click.Choice[str]):
    """A choice in any letter case, with hyphens or underscores."""

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> str:
        name = str(value).lower().replace("-", "_")
        return super().convert(SYNONYMS.get(name, name), param, ctx)


def number(text: str) -> float | Fraction:
    return Fraction(text) if re.fullmatch(r"\d+/0*[1-9]\d*", text) else float(text)


def _columns_option(name: str, words: str) -> Callable:
    return click.option(name, multiple=True, metavar="COLUMNS", help=words)


encoding_option = click.option(
    "--encoding", metavar="NAME", help="That of a text file.  [default: detected]"
)
FILE_OPTIONS = [
    click.option(
        "--label",
        metavar="COLUMN",
        help="The labels' column, by name or from 1, or none.  [default: the last]",
    ),
    _columns_option("--drop", "Leave these out. Separate names or positions with commas."),
    _columns_option("--numeric", "Use these as numbers."),
    _columns_option("--categorical", "Use these as words, exactly as they are typed."),
    encoding_option,
]
OPTIONS = [
    click.option(
        "--model", type=Name(MODELS), default="c_svm", metavar="NAME", help=", ".join(MODELS)
    ),
    click.option(
        "-C", "C", type=number, help="The cost of slack; inf is the hard margin.  [default: 1]"
    ),
    click.option("--nu", type=float, help="ν, for the ν and one-class models.  [default: 0.5]"),
    click.option("--epsilon", type=number, help="Half the height of svr's tube.  [default: 0.1]"),
    click.option("--loss", type=Name(["hinge", "squared_hinge"]), help="The loss of c_svm."),
    click.option("--multiclass", type=Name(["ovo", "ovr"]), help="One-vs-one or one-vs-rest."),
    click.option("--kernel", type=Name(KERNELS), metavar="NAME", help=", ".join(KERNELS)),
    click.option(
        "--gamma", type=float, help="The kernel's γ.  [default: 1/features, as in LIBSVM]"
    ),
    click.option("--sigma", type=float, help="The rbf kernel's σ, in place of γ = 1/(2σ²)."),
    click.option("--degree", type=int, help="The poly kernel's degree.  [default: 2]"),
    click.option("--coef0", type=float, help="The constant in poly and sigmoid.  [default: 1]"),
    click.option(
        "--indefinite",
        type=Name(["refuse", "clip"]),
        default="refuse",
        help="What to do with negative eigenvalues.",
    ),
    *FILE_OPTIONS,
    click.option("--standardize", is_flag=True, help="Give each feature mean 0 and variance 1."),
    click.option("--tol", type=float, help="The largest relative gap to certify.  [default: 1e-8]"),
]


def with_options(options: list[Callable]) -> Callable[[Callable], Callable]:
    return lambda command: reduce(lambda so_far, option: option(so_far), options[::-1], command)


def label_from(option: str | None) -> str | bool | None:
    return False if (option or "").lower() == "none" else option


def loaded(source: str, options: dict[str, Any]) -> "Dataset":
    others = {name: options[name] for name in ("drop", "numeric", "categorical", "encoding")}
    return svmqp.load(source, label_from(options["label"]), **others)


@dataclass(frozen=True)
class Job:
    """The data as read, the data as fitted, and the model."""

    read: "Dataset"
    data: "Dataset"
    model: "Model"


def prepare(source: str, options: dict[str, Any]) -> Job:
    import numpy as np

    from svmqp.arrays import is_dask
    from svmqp.data.dataset import Named

    read = loaded(source, options)
    usual = "linear" if read.serials is None else "precomputed"
    options = options | {"kernel": options["kernel"] or usual}
    if read.y is not None and not is_dask(read.X):
        _require_fitting_labels(read, options)
    if options["standardize"] and options["kernel"] == "precomputed":
        raise InputError("--standardize does not apply to a precomputed kernel.")
    if is_dask(read.X) and (options["model"] != "c_svm" or options["kernel"] != "linear"):
        raise InputError("A folder of Parquet files takes only --model c_svm, with no kernel.")
    data = read.standardized() if options["standardize"] else read
    is_named = isinstance(data.X, np.ndarray) and options["kernel"] != "precomputed"
    X = Named(data.X, data.features) if is_named else data.X
    try:
        return Job(read, data, build(X, data.y, options))
    except InputError as error:  # how the file was read may be the cause
        raise InputError(" ".join([str(error), *read.notes])) from None


def _require_fitting_labels(data: "Dataset", options: dict[str, Any]) -> None:
    """Labels that do not suit the model are most often the wrong column."""
    from svmqp.data import validate

    count = len(data.y)
    try:
        if "svr" in options["model"] and data.y.dtype.kind == "U":
            raise InputError(f"A regression needs numbers, and not words such as '{data.y[0]}'.")
        if "multiclass" in MODELS[options["model"]]:
            classes = len(validate.labels(data.y, count)[0])
            if data.label and not options["label"] and classes > max(FEW_CLASSES, count / 2):
                raise InputError(
                    f"The {count:,} rows have {classes:,} different labels. If they are "
                    "measurements, use --model svr."
                )
    except InputError as error:
        column = f"The labels were taken from {data.label!r}; choose the column with --label."
        raise type(error)(
            " ".join([str(error), *[column] * bool(data.label), *data.notes])
        ) from None


def build(X: Any, y: Any, options: dict[str, Any]) -> "Model":
    name, settings = options["model"], _own(options, "model", MODELS)
    if name == "squared_hinge":
        name, settings["loss"] = "c_svm", name
    settings |= {"kernel": _kernel(options, X.shape[1]), "indefinite": options["indefinite"]}
    if name == "one_class":
        return svmqp.one_class(X, **settings)
    if y is None:
        raise InputError(f"--model {name} needs labels, so --label cannot be none.")
    return getattr(svmqp, name)(X, y, **settings)


def _own(
    options: dict[str, Any], choice: str, table: Mapping[str, tuple[str, ...]]
) -> dict[str, Any]:
    """The given options that belong to the chosen model or kernel. Any other is a mistake."""
    given = {k: options[k] for names in table.values() for k in names if options[k] is not None}
    for name in given.keys() - set(table[options[choice]]):
        flag = "-C" if name == "C" else f"--{name}"
        raise InputError(f"{flag} does not apply to --{choice} {options[choice]}.")
    return given


def _kernel(options: dict[str, Any], features: int) -> "Kernel":
    from svmqp.kernels.functions import NAMED

    settings = _own(options, "kernel", KERNELS)
    if "gamma" in KERNELS[options["kernel"]] and "sigma" not in settings:
        settings.setdefault("gamma", 1 / features)
    return NAMED[options["kernel"]](**settings)


def connected(address: str, data: str) -> "Client":
    """A client, which Dask then uses for every computation."""
    if not Path(data).is_dir():
        raise InputError("--scheduler needs DATA to be a folder of Parquet files.")
    from svmqp.data.parquet import require_dask

    require_dask()
    from distributed import Client

    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
