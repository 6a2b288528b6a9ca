"""The certificates of many problems, in arrays. Each becomes an object only if it is asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from svmqp.arrays import Array
from svmqp.certify.certificate import Certificate, Conditions, judged


@dataclass(frozen=True, eq=False)
class CertificateTable:
    p: Array
    d: Array
    gap: Array
    residuals: Array  # with a row for each condition
    formulas: Mapping[str, str]  # of those conditions, by name
    tol: float

    @classmethod
    def of(cls, c: Certificate) -> "CertificateTable":
        """Of one that holds, and so names no rows."""
        residuals, formulas = [[row.residual] for row in c.kkt], {r.name: r.formula for r in c.kkt}
        p, d, gap = np.array([[c.p], [c.d], [c.gap]])
        return cls(p, d, gap, np.array(residuals), formulas, c.tol)

    @property
    def ok(self) -> Array:
        return (np.abs(self.gap) <= self.tol) & (self.residuals <= self.tol).all(axis=0)

    def at(self, problems: Array) -> "CertificateTable":
        numbers = {
            name: getattr(self, name)[..., problems] for name in ("p", "d", "gap", "residuals")
        }
        return replace(self, **numbers)

    def __getitem__(self, k: int) -> Certificate:
        return self._certificate(self.p[k], self.d[k], self.gap[k], self.residuals[:, k])

    def summed(self) -> Certificate:
        gap = self.gap[np.abs(self.gap).argmax()]
        return self._certificate(self.p.sum(), self.d.sum(), gap, self.residuals.max(axis=1))

    def _certificate(self, p: float, d: float, gap: float, residuals: Array) -> Certificate:
        rows = zip(self.formulas.items(), residuals.tolist())
        kkt = Conditions(judged(*named, residual, self.tol) for named, residual in rows)
        return Certificate(float(p), float(d), float(gap), kkt, self.tol)
