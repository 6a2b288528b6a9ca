"""Words in the prose that change how the next formula is meant, in the commonest languages.

Without them a formula is still read. They mostly keep one from being called wrong.
"""

import re


def _any_of(*patterns: str) -> re.Pattern:
    return re.compile("|".join(patterns), re.IGNORECASE)


_NOT_A_NOUN = r"(?!um|a\b|al\b|o\b)"
GOALS = {
    "min": _any_of(f"minim{_NOT_A_NOUN}", "最小化", "极小化", "최소화", "м[иі]н[иі]м[иі]з"),
    "max": _any_of(f"ma[xk]s?im{_NOT_A_NOUN}", "最大化", "极大化", "최대화", "максим[иі]з"),
}
CONSTRAINED = _any_of(
    r"(subject(ed)?\s+to|s\.\s?t\.|such that|constraints?|constrained|sujet)\D{0,25}$",
    r"(约束|制約|제약)\D{0,25}$",
)
OVER = _any_of(r"^\W*(over|with respect to|w\.r\.t\.?|in|and)?\W*$")
SUPPOSING = _any_of(
    r"\b(if|when|unless|suppose|si|se|wenn|falls|если)\b", "若|如果|当|假|場合|なら"
)
DENYING = _any_of(r"(\bnot|n't|never|wrong|nicht|\bpas|não|\bне)\b", "[不非]|ない|않|아니")
RECALLING = _any_of("hard|separa|before|earlier|previous|compar|recall", "硬|线性可分|ハード")
CONTRASTING = _any_of(
    r"compar|contrast|unlike|whereas|no longer|mistake|would|special case|without any|instead",
    r"ordinary|substituting \W*$|in the hard|for the hard|对比|相比|比较",
)
CONSTANT = _any_of("[ck]onstant|equivalent", "常数|定数|상수|等价|констант")
CLASS_SET = re.compile("^[PN]$|[-+⁺⁻]|pos|neg")  # the name of a set of rows
ONE_CLASS = _any_of("positi[vf]|negati[vf]", "正|负|負|양의|음의|положит|отрицат")
