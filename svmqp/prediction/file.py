"""The model file: a ZIP archive of one JSON document and of arrays in NumPy's .npy format.

docs/saving.md describes it. Only the classes in `RECORDS` are ever built, so loading runs no code.
"""

import json
import zipfile
import zlib
from io import BytesIO
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from svmqp import limits
from svmqp.certify.certificate import Certificate, Condition, Conditions
from svmqp.data.dataset import Indices, Layout, Schema
from svmqp.data.scaling import Scaling
from svmqp.errors import InputError, LimitError
from svmqp.kernels.decision import Affine, Ball, Expansion, Mixed, SideBySide
from svmqp.kernels.functions import RBF, Kernel, Linear, Polynomial, Precomputed, Sigmoid
from svmqp.kernels.maps import PolynomialMap
from svmqp.prediction.predictor import Predictor

FORMAT, VERSION, DOCUMENT = "svmqp model", 1, "model.json"
# Each record's name in the file, its class and its fields. Changing one takes a new VERSION.
RECORDS: dict[str, tuple[type, str]] = {
    "predictor": (
        Predictor,
        "function task classes width names has_probabilities is_pairwise scaling shift "
        "scales is_by_class breaks_ties file_layout certificate description",
    ),
    "affine": (Affine, "feature_map centre w offset"),
    "expansion": (Expansion, "kernel points beta offset"),
    "side by side": (SideBySide, "functions"),
    "mixed": (Mixed, "function weights offset"),
    "ball": (Ball, "function kernel"),
    "linear": (Linear, ""),
    "polynomial": (Polynomial, "degree coef0 gamma"),
    "rbf": (RBF, "gamma"),
    "sigmoid": (Sigmoid, "gamma coef0"),
    "precomputed": (Precomputed, ""),
    "polynomial map": (PolynomialMap, "degree coef0 gamma all_products"),
    "scaling": (Scaling, "mean scale"),
    "layout": (Layout, "schema indices labels"),
    "schema": (Schema, "names features label has_header"),
    "indices": (Indices, "first width"),
    "certificate": (Certificate, "p d gap kkt tol"),
    "condition": (Condition, "name formula residual ok rows"),
}
NAMES = {kind: name for name, (kind, _) in RECORDS.items()}
# What zipfile, json, NumPy and the records raise on content that is not what it should be.
FAULTS = (
    *(zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, MemoryError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)


def as_bytes(predictor: Predictor) -> bytes:
    arrays: dict[str, bytes] = {}
    document = {"format": FORMAT, "version": VERSION, "predictor": _encoded(predictor, arrays)}
    members = {DOCUMENT: json.dumps(document, indent=1, allow_nan=False).encode(), **arrays}
    _require_room(sum(map(len, members.values())))
    with zipfile.ZipFile(content := BytesIO(), "w") as archive:
        for name, member in members.items():  # without a date, so that equal models are equal files
            archive.writestr(zipfile.ZipInfo(name), member)
    return content.getvalue()


def _require_room(size: int) -> None:
    limits.require(size, limits.MODEL_BYTES, "The model takes {} bytes", "Fit it on fewer rows.")


def _encoded(value: Any, arrays: dict[str, bytes]) -> Any:
    if type(value) in NAMES:
        fields = RECORDS[NAMES[type(value)]][1].split()
        return {"type": NAMES[type(value)]} | {
            k: _encoded(getattr(value, k), arrays) for k in fields
        }
    if isinstance(value, Kernel):
        raise InputError(
            "A kernel of your own cannot be saved, because a model file holds no code. Use a "
            "built-in kernel, or fit on its Gram matrix with the precomputed kernel."
        )
    if sparse.issparse(value):
        A = sparse.csr_array(value)
        parts = {"shape": A.shape, "data": A.data, "indices": A.indices, "indptr": A.indptr}
        return {"type": "csr"} | {key: _encoded(part, arrays) for key, part in parts.items()}
    if isinstance(value, np.ndarray):
        plain = np.array(value.tolist()) if value.dtype == object else value
        if plain.dtype == object or plain.shape != value.shape:
            kind = type(value.flat[0]).__name__
            raise InputError(f"Labels of the type {kind} cannot be saved. Use numbers or text.")
        np.save(content := BytesIO(), plain, allow_pickle=False)
        arrays[name := f"{len(arrays)}.npy"] = content.getvalue()
        return {"type": "array", "member": name}
    if isinstance(value, dict):
        return {"type": "mapping", "items": _encoded([*value.items()], arrays)}
    if isinstance(value, list | tuple):
        return [_encoded(item, arrays) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, Real) and not isinstance(value, int):
        return float(value) if np.isfinite(float(value)) else {"type": "float", "value": str(value)}
    return value


def _decoded(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_decoded(item, archive) for item in value)
    if not isinstance(value, dict):
        return value
    kind, fields = value["type"], {key: _decoded(item, archive) for key, item in value.items()}
    if kind == "array":
        return np.load(BytesIO(archive.read(fields["member"])), allow_pickle=False)
    if kind == "csr":
        A = sparse.csr_array((fields["data"], fields["indices"], fields["indptr"]), fields["shape"])
        A.check_format(full_check=True)
        return A
    if kind in ("float", "mapping"):
        return float(fields["value"]) if kind == "float" else dict(fields["items"])
    if kind == "certificate":
        fields["kkt"] = Conditions(fields["kkt"])
    return RECORDS[kind][0](**{key: fields[key] for key in RECORDS[kind][1].split()})


def load_model(source: str | Path) -> Predictor:
    """Open a model that `save` or `svmqp solve --save` wrote. This runs no code from the file.

    Parameters
    ----------
    source : str or pathlib.Path
        The file.

    Returns
    -------
    Predictor
        It has `predict` and `decision_function`, and the fit's `certificate`.

    Examples
    --------
    >>> import svmqp
    >>> _ = svmqp.save(svmqp.solve(svmqp.c_svm([0, 2], ["no", "yes"])), "model.svmqp")
    >>> predictor = svmqp.load_model("model.svmqp")
    >>> predictor.predict([3]).tolist(), predictor.certificate.ok
    (['yes'], True)
    """
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with zipfile.ZipFile(path) as archive:
            _require_room(sum(member.file_size for member in archive.infolist()))
            document = json.loads(archive.read(DOCUMENT))
            if document["format"] != FORMAT or document["version"] < 1:
                raise ValueError("it is of another format")
            if document["version"] <= VERSION:
                return _tried(_decoded(document["predictor"], archive))
    except LimitError as error:
        raise LimitError(f"{path.name}: {error}") from None
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except FAULTS as error:
        raise InputError(
            f"{path.name} is damaged, or is not a model that svmqp saved: {str(error).rstrip('.')}."
        ) from None
    raise InputError(
        f"{path.name} has format version {document['version']}, which is newer than the version "
        f"{VERSION} that this svmqp reads. Upgrade svmqp."
    )


def _tried(predictor: Predictor) -> Predictor:
    """The checksums show that nothing has changed, and one row that the parts fit together."""
    row = sparse.csr_array((1, predictor.width))
    if len(predictor.predict(row)) != 1 or not np.isfinite(predictor.decision_function(row)).all():
        raise ValueError("its parts do not fit together")
    return predictor
