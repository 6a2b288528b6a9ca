"""Judge a line that writes a convex term as a maximum of linear ones."""

from svmqp.verification.written.judging.counterexamples import assignments, number
from svmqp.verification.written.judging.instances import Instance
from svmqp.verification.written.judging.spaces import Space
from svmqp.verification.written.judging.worlds import World
from svmqp.verification.written.meaning.conjugates import Conjugate
from svmqp.verification.written.meaning.frames import holds
from svmqp.verification.written.reading import trees
from svmqp.verification.written.steps import RIGHT, WRONG, Step, unchecked

POINTS, SIZES = 6, (3, 2)


def conjugate_step(world: World, conjugate: Conjugate) -> Step:
    setting, place, chain = world.setting, conjugate.statement.place, conjugate.statement.chain
    space = Space(setting, world.space.long, world.space.seed, SIZES, is_whole=True)
    term, linear = (trees.summed(side.free, side) for side in (conjugate.term, conjugate.linear))
    used = trees.listed(term, linear, *(c.excess for c in conjugate.domain)).names
    for _ in range(POINTS):
        point = (
            space.data()
            | space.anywhere(setting.variables)
            | space.positive(setting.all_multipliers)
        )
        instance = Instance(space, conjugate.names, point, trees.negated(linear), conjugate.domain)
        solved, formula = instance.solved(point), setting.formula(term)
        if not solved or solved.multipliers is None or formula.rank:
            return unchecked(place, "its maximum could not be found", chain)
        value, maximum = formula(space.frame(point))[0].item(), -solved.objective
        if not holds(value, "=", maximum):
            numbers = assignments(
                point, [n for n in point if n in used and n not in conjugate.names], space
            )
            sides = f"the left side is {number(value)} and the maximum is {number(maximum)}"
            return Step(place, WRONG, f"At {numbers}, {sides}.", chain)
    return Step(place, RIGHT, "It is an identity.", chain)
