"""The many ways to type each sign and keyword, and the one character that stands for them."""

import re
import unicodedata

# Signs of our own, for what is typed as a word or as layout.
ROW, GAP, SPACE, WORDS, SUBJECT_TO, IF, AND = "⏎", "␣", "˽", "✎", "§", "¿", "∧"
MIN, MAX, FUNCTION, FRACTION, ACCENT, ONES, REALS, UNKNOWN = "⤓", "⤒", "ƒ", "÷", "˄", "𝟙", "ℝ", "�"
RELATIONS = "=≤≥<>≠∈≈"
HAT, TILDE, BAR, CHECK = "\u0302", "\u0303", "\u0304", "\u030c"
ACCENTS = {"hat": HAT, "tilde": TILDE, "bar": BAR, "check": CHECK}

_SPELLINGS = {
    "≤": r"\le \leq \leqslant \leqq \preceq \preccurlyeq ⩽ ≦ ⪯",
    "≥": r"\ge \geq \geqslant \geqq \succeq \succcurlyeq ⩾ ≧ ⪰",
    "<": r"\lt \prec",
    ">": r"\gt \succ",
    "=": r"\equiv \triangleq \coloneqq \doteq \defeq ≡ ≜ ≔",
    "≠": r"\ne \neq",
    "≈": r"\approx \simeq \propto",
    "∈": r"\in \isin",
    "⇒": r"\Rightarrow \Longrightarrow \implies \to \rightarrow \longrightarrow \therefore \iff"
    r" \Leftrightarrow \Longleftrightarrow \leftrightarrow \longleftrightarrow \mapsto \leadsto"
    r" \rArr \rarr \Rarr \lrArr \Lrarr → ⟹ ⇔ ⟺ ↔ ∴",
    "Σ": r"\sum \Sigma ∑",
    "∂": r"\partial",
    "∇": r"\nabla \bigtriangledown \triangledown",
    "·": r"\cdot \cdotp \bullet \centerdot \sdot ⋅ • ∙",
    "×": r"\times",
    "*": r"\ast \star ∗ ⋆",
    "∘": r"\circ \odot ⊙",
    "‖": r"\| \Vert \lVert \rVert \Arrowvert \parallel ∥",
    "|": r"\vert \lvert \rvert \mid ∣",
    "⟨": r"\langle \lang 〈",
    "⟩": r"\rangle \rang 〉",
    "⦃": r"\{ \lbrace",
    "⦄": r"\} \rbrace",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "…": r"\dots \ldots \cdots \dotsc \dotsb \dotso \hdots ⋯",
    "⊤": r"\top \intercal",
    "'": r"\prime ′ ’",
    "∞": r"\infty",
    "±": r"\pm",
    "∀": r"\forall",
    "-": "− –",
    ",": "、",
    ".": "。",
    ":": r"\colon",
    "l": r"\ell",
    "∨": r"\vee \lor",
    AND: r"\wedge \land \&",
    REALS: r"\Re",
    ROW: r"\\ \newline \cr",
    GAP: r"\quad \qquad \hfill",
    SPACE: r"\; \: \space \enspace \enskip \thickspace ~ &",
    WORDS: r"\because \square \blacksquare \checkmark \qed \qedhere \or \exists \exist",
}
SIGNS = {typed: sign for sign, spellings in _SPELLINGS.items() for typed in spellings.split()}
SIGNS |= {"\\ ": SPACE, "\\": SPACE, "\n": SPACE, "\n\n": SPACE}

FUNCTIONS = ("log", "ln", "exp", "diag", "sign", "sgn", "tr", "trace", "tanh", "sin", "cos", "det")
KEYWORDS = {
    SUBJECT_TO: r"s\s*\.\s*[tac]\b\.?|st\b\.?|sub(j|ject|jected|j\.)?\s*to|such\s*that"
    r"|sujet[oa]\s*a|sujeito\s*a|u\.\s*d\.\s*N\.?|w\.r\.t\.?",
    MIN: r"(arg\s*)?(minimi[sz](e|er|ar)|minimiere|minimizza(re)?|min|inf)",
    MAX: r"(arg\s*)?(maximi[sz](e|er|ar)|maximiere|massimizza(re)?|max|sup)",
    "∀": r"for\s*(all|each|every|any)",
    IF: r"if|when|whenever",
    AND: r"and|und",
    ",": r"where|with|for",
    "⇒": r"then|so|hence|thus",
    "": r"arg",
    FUNCTION: "|".join(FUNCTIONS),
}
KEYWORD = re.compile(
    "|".join(
        f"(?P<k{number}>(?:{words})(?![a-z]))" for number, words in enumerate(KEYWORDS.values())
    ),
    re.IGNORECASE,
)
OTHER_LANGUAGES = {
    MIN: "最小化|极小化|최소화|минимизировать",
    MAX: "最大化|极大化|최대화|максимизировать",
    SUBJECT_TO: "约束|約束|制約|满足|使得|제약|при усл",
    IF: "^(若|当|如果|если|si|se|falls|wenn)$",
}


def keyword(text: str) -> tuple[str, str] | None:
    """The sign of the keyword with which the text starts, and the keyword as it is typed."""
    found = KEYWORD.match(text)
    return (list(KEYWORDS)[int(str(found.lastgroup)[1:])], found[0]) if found else None


def foreign_keyword(words: str) -> str:
    signs = (sign for sign, pattern in OTHER_LANGUAGES.items() if re.search(pattern, words.strip()))
    return next(signs, WORDS)


def greek(name: str) -> str | None:
    """The letter that a command such as alpha, varphi or Phi stands for."""
    name = re.sub("^(var|up)(?!silon)", "", name)
    case = "CAPITAL" if name[:1].isupper() else "SMALL"
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}")
    except KeyError:
        return None


def is_letter(text: str) -> bool:
    return bool(re.fullmatch("[A-Za-zα-ωΑ-ΡΤ-Ω]", text))
