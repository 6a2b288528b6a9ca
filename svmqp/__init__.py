"""Support vector machines that prove their answers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from svmqp.errors import (
    IndefiniteKernelError,
    InfeasibleError,
    InputError,
    LimitError,
    NotCertifiedError,
    NotSeparableError,
    SvmqpError,
    UnboundedError,
)

if TYPE_CHECKING:
    from svmqp import gallery, kernels, plot
    from svmqp.data.files import load
    from svmqp.estimators.classifiers import SVC, NuSVC
    from svmqp.estimators.regressors import SVR, NuSVR, OneClassSVM
    from svmqp.handout.page import report
    from svmqp.models.c_svm import c_svm
    from svmqp.models.logistic import logistic
    from svmqp.models.nu_svm import nu_svm
    from svmqp.models.one_class import one_class
    from svmqp.models.svr import nu_svr, svr
    from svmqp.tasks.audit import audit, recover
    from svmqp.tasks.check import check
    from svmqp.tasks.derive import derive
    from svmqp.tasks.exact import exact
    from svmqp.tasks.path import path
    from svmqp.tasks.solve import solve
    from svmqp.tasks.verify import verify

__version__ = "0.1.0"

# Each name loads on first use, so that `svmqp --help` imports no numerical library.
_SUBMODULES = ("gallery", "kernels", "plot")
_HOMES = {
    "data.files": ("load",),
    "estimators.classifiers": ("SVC", "NuSVC"),
    "estimators.regressors": ("SVR", "NuSVR", "OneClassSVM"),
    "models.c_svm": ("c_svm",),
    "models.logistic": ("logistic",),
    "models.nu_svm": ("nu_svm",),
    "models.one_class": ("one_class",),
    "models.svr": ("svr", "nu_svr"),
    "tasks.audit": ("audit", "recover"),
    "tasks.check": ("check",),
    "tasks.derive": ("derive",),
    "tasks.verify": ("verify",),
    "tasks.exact": ("exact",),
    "tasks.path": ("path",),
    "handout.page": ("report",),
    "tasks.solve": ("solve",),
}

__all__ = [
    "SVC",
    "SVR",
    "IndefiniteKernelError",
    "InfeasibleError",
    "InputError",
    "LimitError",
    "NotCertifiedError",
    "NotSeparableError",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "SvmqpError",
    "UnboundedError",
    "audit",
    "c_svm",
    "check",
    "derive",
    "exact",
    "gallery",
    "kernels",
    "load",
    "logistic",
    "nu_svm",
    "nu_svr",
    "one_class",
    "path",
    "plot",
    "recover",
    "report",
    "solve",
    "svr",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"svmqp.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"svmqp.{home}"), name)
    raise AttributeError(f"module 'svmqp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
