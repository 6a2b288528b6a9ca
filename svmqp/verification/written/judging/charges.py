"""Whether a false equation is a mistake, or may be a case or a supposition."""

from svmqp.verification.written.judging.conditions import ARROWS, Conditions
from svmqp.verification.written.judging.judge import Charge
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.cues import DENYING, SUPPOSING
from svmqp.verification.written.reading.tokens import Unread
from svmqp.verification.written.reading.trees import Node


def charge_of(conditions: Conditions, position: int, link: Node, most: Charge) -> Charge:
    """`most` is what the statement's place in the file allows."""
    statement, setting = conditions.statements[position], conditions.setting
    is_denied = not statement.passage.is_display and DENYING.search(statement.passage.prose[-25:])
    if is_denied or not most:
        return Charge.NEVER
    if premises := conditions.premises(position):  # the converse of a KKT case is often loose
        stated = trees.listed(*(premise.whole for premise in premises))
        return Charge(bool(setting.multipliers_in(stated)) and not setting.has_variables(stated))
    if link.text != "=" or conditions.is_case(statement):
        is_asserted = _is_listed(conditions, position) or (
            most == Charge.ALWAYS and _is_bound(conditions, position)
        )
        return Charge(is_asserted and link.text in "=≤≥")
    try:
        return _of_equation(conditions, position, conditions.judge.resolved(link), most)
    except Unread:
        return Charge.NEVER


def _of_equation(conditions: Conditions, position: int, link: Node, most: Charge) -> Charge:
    statement, setting, (head, body) = (
        conditions.statements[position],
        conditions.setting,
        link.args,
    )
    if head.kind == "symbol" and head in body.terms and len(body.terms) > 1:
        return Charge.NEVER  # an update, as in w = w − …
    is_formula = head.kind == "symbol" and head.text in setting.variables and len(body.names) > 1
    if is_formula and (link.free or setting.shapes.axes[head.text]):
        most = Charge.ALWAYS  # w, or b from one row, is about this problem wherever it stands
    if setting.multipliers_in(link) and (len(link.names) > 1 or link.has("reduce", "ones")):
        return most if statement.passage.is_display else Charge.IF_MENDED
    is_for_case = bool(link.free and statement.is_plain and conditions.nearby(position, -1))
    if is_formula and is_for_case and not head.indices:
        return most
    return Charge(
        is_for_case or (is_formula and bool(link.free or body.has("function", "reduce", "power")))
    )


def _is_bound(conditions: Conditions, position: int) -> bool:
    """Whether it asserts a bound on a multiplier, such as αᵢ ≤ C."""
    statement = conditions.statements[position]
    has_words = statement.has_words or statement.lead.strip(",§⇒")
    is_supposed = has_words or SUPPOSING.search(statement.passage.prose[-40:])
    is_bound = conditions.is_about_multiplier(statement) and set(statement.relations) <= set("≤≥")
    return is_bound and not is_supposed


def _is_listed(conditions: Conditions, position: int) -> bool:
    """Whether it stands in a list of KKT conditions that has no cases."""
    statement = conditions.statements[position]
    near = conditions.statements[max(position - ARROWS, 0) : position + ARROWS]
    others = [s for s in near if s.passage is statement.passage and s is not statement]
    if not statement.is_plain or any(s.conditions or conditions.is_case(s) for s in others):
        return False
    equations = (s for s in others if s.is_equation)
    return any(
        s.whole.has("derivative", "reduce") or conditions.is_slackness(s.links[0])
        for s in equations
    )
