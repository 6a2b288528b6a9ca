"""Several classes, as one two-class model for each pair or for each class against the rest."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from svmqp.arrays import Array
from svmqp.data import validate
from svmqp.display import Block, Paragraph
from svmqp.models.model import Composite, Model
from svmqp.models.preset import Preset

SCHEMES = {"ovo": "one-vs-one", "ovr": "one-vs-rest"}


def for_every_class(template: Preset, scheme: str) -> Model:
    """The two-class model itself or, if its data has more classes, several like it."""
    scheme = validate.choice("multiclass", scheme, SCHEMES)
    if len(template.classes) == 2:
        return template
    return Multiclass(template, scheme)


@dataclass(frozen=True, eq=False, repr=False)
class Multiclass(Composite):
    template: Preset  # it holds every class, so it is not solved, but rebuilt on two at a time
    scheme: str

    title = "model of more than two classes"
    advice = "Take one of its two-class parts, from .parts."

    @property
    def preset(self) -> Preset:
        return self.template

    @cached_property
    def parts(self) -> "OnDemand":
        """By pair of labels, of which the later is +1, or by the label that is +1."""
        labels = self.classes.tolist()
        if self.scheme == "ovr":
            return OnDemand(self._against_rest, {one: (k,) for k, one in enumerate(labels)})
        pairs = combinations(range(len(labels)), 2)
        return OnDemand(self._pair, dict(zip(combinations(labels, 2), pairs)))

    @property
    def is_pairwise(self) -> bool:
        return self.scheme == "ovo"

    def _pair(self, j: int, k: int) -> Model:
        rows = np.flatnonzero((self.template.data.y == j) | (self.template.data.y == k))
        data, embedding = self.template.among(rows)
        y, classes = np.where(data.y == k, 1.0, -1.0), data.classes[[j, k]]
        data = replace(data, y=y, classes=classes, origin=rows)
        return self.template.rebuilt(data=data, embedding=embedding)

    def _against_rest(self, k: int) -> Model:
        y, classes = np.where(self.y == k, 1.0, -1.0), np.array(["rest", self.classes[k]])
        return self.template.rebuilt(data=replace(self.template.data, y=y, classes=classes))

    def rebuilt(self, **changes: object) -> "Multiclass":
        return replace(self, template=self.template.rebuilt(**changes))

    def _describe(self, lines: Array | None = None) -> list[Block]:
        how = f"{SCHEMES[self.scheme]} over {len(self.classes)} classes"
        return [Paragraph(f"Model: {self.template.caption}, {how}.")]


class OnDemand(Mapping[Hashable, Model]):
    """Each model is built when it is first asked for, since a fit may need none of thousands."""

    def __init__(self, build: Callable[..., Model], arguments: Mapping[Hashable, tuple]) -> None:
        self._build, self._arguments, self._built = build, arguments, dict[Hashable, Model]()

    def __len__(self) -> int:
        return len(self._arguments)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._arguments)

    def __getitem__(self, key: Hashable) -> Model:
        if key not in self._built:
            self._built.setdefault(key, self.unshared(key))
        return self._built[key]

    def unshared(self, key: Hashable) -> Model:
        """A copy that is not remembered, so that its rows take memory only while it is in use."""
        return self._build(*self._arguments[key])

    def __repr__(self) -> str:
        return repr(dict(self))


def part_name(key: Hashable) -> str:
    return f"{key[0]} vs {key[1]}" if isinstance(key, tuple) else f"{key} vs rest"
