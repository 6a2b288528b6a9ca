"""Draw small data sets, and points at which to evaluate formulas."""

from collections.abc import Iterable, Sequence

import numpy as np

from svmqp.arrays import Array
from svmqp.verification.written.meaning import roles
from svmqp.verification.written.meaning.frames import Axis, Frame, Values
from svmqp.verification.written.meaning.setting import Setting

# Seven rows of three features are separable two times in three, and have rows in every role.
USUAL_SIZES = (7, 3)


class Space:
    """Values for a setting's symbols, where one axis is long and the others are short.

    Whole numbers make a counterexample easy to check. Other numbers avoid ties.
    """

    def __init__(
        self,
        setting: Setting,
        long: Axis | None,
        seed: int,
        sizes: tuple[int, int] = USUAL_SIZES,
        is_whole: bool = False,
    ) -> None:
        self.setting, self.long, self.seed, self.is_whole = setting, long, seed, is_whole
        self.sizes: dict[Axis | None, int] = dict.fromkeys(axes_of(setting), sizes[1])
        self.sizes |= {long: sizes[0], None: sizes[0]}
        self._random, self._draws = np.random.default_rng(seed), 0

    def frame(self, values: Values) -> Frame:
        return Frame(values, self.sizes)

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple(map(self.frame({}).size, self.setting.shapes.of(name)))

    def anywhere(self, names: Iterable[str], count: int = 1) -> Values:
        return {name: self._between(-2, 2, (*self.shape(name), count)) for name in names}

    def positive(self, names: Iterable[str], count: int = 1) -> Values:
        low = 1 if self.is_whole else 0.05
        return {name: self._between(low, 2, (*self.shape(name), count)) for name in names}

    def data(self) -> Values:
        """Every third data set is positive, since some programs are rarely bounded otherwise."""
        self._draws += 1
        return {name: self._datum(name)[..., None] for name in self.setting.data}

    def _datum(self, name: str) -> Array:
        shape = self.shape(name)
        match self.setting.kinds.get(name):
            case roles.LABELS:
                signs = np.resize([1.0, -1.0], shape)
                signs.flat[2:] = self._random.choice([1.0, -1.0], max(signs.size - 2, 0))
                return signs
            case roles.FRACTION:
                return np.full(shape, 0.5) if self.is_whole else self._between(0.2, 0.8, shape)
            case roles.POSITIVE if self.is_whole:
                return self._between(1, 3, shape)
            case roles.POSITIVE:
                return np.asarray(np.exp(self._between(-2, 1.3, shape)))
            case roles.DEFINITE:
                factor = self._between(-1, 1, shape)
                return factor @ factor.T + np.eye(len(factor))
        return self._between(0 if self._draws % 3 == 0 else -2, 2, shape)

    def _between(self, low: float, high: float, shape: tuple[int, ...]) -> Array:
        if self.is_whole:
            return np.asarray(self._random.integers(int(low), int(high) + 1, shape), float)
        return np.asarray(self._random.uniform(low, high, shape))


def axes_of(setting: Setting) -> list[Axis | None]:
    """The setting's axes, with the likeliest to be the rows first."""
    shapes = [setting.shapes.of(name) for name in (*setting.data, *setting.variables)]
    labels = [
        setting.shapes.of(name) for name, kind in setting.kinds.items() if kind == roles.LABELS
    ]
    firsts = [shape[0] for shape in labels + [s for s in shapes if len(set(s)) == 2] if shape]
    return [*dict.fromkeys(firsts + [axis for shape in shapes for axis in shape])] or [None]


def stacked(points: Sequence[Values]) -> Values:
    return {name: np.concatenate([point[name] for point in points], axis=-1) for name in points[0]}


def points_of(frame: Frame | None) -> list[Values]:
    values = frame.values if frame else {}
    count = max((value.shape[-1] for value in values.values()), default=0)
    return [{name: value[..., [at]] for name, value in values.items()} for at in range(count)]
