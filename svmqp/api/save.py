"""`save`: write a fitted model to a file that `load_model` and `svmqp predict` open."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from svmqp.data import saving
from svmqp.data.dataset import Dataset, Indices
from svmqp.data.scaling import Scaling
from svmqp.display import describe, text_of
from svmqp.errors import InputError
from svmqp.prediction.file import as_bytes
from svmqp.prediction.predictor import Predictor
from svmqp.results import Proof, Result, Solution


def save(fitted: Any, destination: str | Path, *, data: Dataset | None = None) -> Path:
    """Save a fitted model's predictor and its certificate.

    Parameters
    ----------
    fitted : Solution, Result, Predictor or estimator
        An estimator is one of svmqp's, alone or after a StandardScaler in a pipeline, or a search
        that has refitted one.
    destination : str or pathlib.Path
        The file, which is written whole or not at all.
    data : Dataset, optional
        What `load` gave, as it was fitted. The file then also holds how its columns were read and
        standardised, and the loaded model takes rows that are not yet standardised.

    Returns
    -------
    pathlib.Path
        The file.

    Examples
    --------
    >>> import svmqp
    >>> raw = svmqp.load("iris")
    >>> data = raw.standardized()
    >>> file = svmqp.save(svmqp.solve(svmqp.c_svm(data.X, data.y)), "iris.svmqp", data=data)
    >>> svmqp.load_model(file).predict(raw.X[:1]).tolist()
    ['setosa']
    """
    predictor = predictor_of(fitted)
    return saving.save(
        as_bytes(predictor if data is None else for_files(predictor, data)), destination
    )


def predictor_of(fitted: Any) -> Predictor:
    fitted = fitted.solution if isinstance(fitted, Result | Proof) else fitted
    if isinstance(fitted, Predictor):
        return fitted
    if isinstance(fitted, Solution):
        words = " ".join(text_of(describe(fitted.model)).split())
        return replace(
            fitted.require_predictor(), certificate=fitted.certificate, description=words
        )
    from sklearn.pipeline import Pipeline

    from svmqp.interop.estimator import Estimator

    fitted = getattr(fitted, "best_estimator_", fitted)
    if isinstance(fitted, Pipeline):
        return _after(fitted.steps[:-1], predictor_of(fitted[-1]))
    if not isinstance(fitted, Estimator):
        raise InputError(
            f"save needs a solution or a fitted svmqp estimator, not a {type(fitted).__name__}."
        )
    if not hasattr(fitted, "certificates_"):
        raise InputError(f"This {type(fitted).__name__} is not fitted yet. Call fit first.")
    words = " ".join(re.sub(r"<function (\S+) at \w+>", r"\1", f"Model: {fitted!r}.").split())
    return replace(fitted.predictor_, description=words)


def _after(steps: list[tuple[str, Any]], predictor: Predictor) -> Predictor:
    from sklearn.preprocessing import StandardScaler

    for name, step in steps[::-1]:
        if step is None or isinstance(step, str):  # which is "passthrough"
            continue
        if type(step) is not StandardScaler or predictor.scaling is not None:
            raise InputError(
                f"The pipeline's step {name} cannot be saved. A model file holds one "
                "StandardScaler at most, so save the last step alone."
            )
        names = getattr(step, "feature_names_in_", None)
        scaling = Scaling.like(step)
        predictor = replace(predictor, scaling=scaling, names=None if names is None else (*names,))
    return predictor


def for_files(predictor: Predictor, data: Dataset) -> Predictor:
    """The predictor for rows as `load` gives them, with the way to read more such files."""
    if not isinstance(data, Dataset):
        raise InputError(f"data must be what svmqp.load returned, not a {type(data).__name__}.")
    if data.X.shape[1] != predictor.width:
        raise InputError(
            f"The model has {predictor.width} columns, but data has {data.X.shape[1]}."
        )
    if data.scaling and predictor.scaling:
        raise InputError("The model standardises its rows itself. Pass the data from before that.")
    names = None if isinstance(data.features, Indices) else (*data.features,)
    layout = data.layout if data.schema or names is None else None
    scaling = data.scaling or predictor.scaling
    return replace(predictor, names=names, scaling=scaling, file_layout=layout)
