"""A tree as text or as LaTeX. Each rule has the two side by side."""

import re
import unicodedata

from svmqp.verification.written.reading import spelling
from svmqp.verification.written.reading.trees import Node

LOWERED = str.maketrans("0123456789aehijklmnoprstuvx+-", "₀₁₂₃₄₅₆₇₈₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ₊₋")
TEMPLATES = {
    "minus": ("−{}", "-{}"),
    "group": ("({})", r"\left({}\right)"),
    "transpose": ("{}ᵀ", r"{{{}}}^\top"),
    "abs": ("|{}|", r"\left|{}\right|"),
    "inner": ("⟨{}, {}⟩", r"\langle {}, {} \rangle"),
    "hadamard": ("{} ∘ {}", r"{} \circ {}"),
    "ones": ("1", r"\mathbf{{1}}"),
    "dot": ("·", r"\cdot"),
    "sqrt": ("√({})", r"\sqrt{{{}}}"),
    "pos": ("({})₊", r"\left({}\right)_+"),
}
COMMANDS = {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "∈": r"\in", "≈": r"\approx", "∞": r"\infty"}
COMMANDS |= {"Σ": r"\sum", "ℝ": r"\mathbb{R}", "λ": r"\lambda", "Λ": r"\Lambda", "ε": r"\epsilon"}
COMMANDS |= {"⁺": "+", "⁻": "-", "⦃": r"\{", "⦄": r"\}", "⟨": r"\langle", "⟩": r"\rangle"}
ACCENTS = {mark: command for command, mark in spelling.ACCENTS.items()}


def text(node: Node) -> str:
    return _printed(node, False)


def latex(node: Node) -> str:
    return _printed(node, True)


def name(full: str) -> str:
    return _name(full, (), False)


def _printed(node: Node, is_latex: bool) -> str:
    args = [_printed(arg, is_latex) for arg in node.args]
    label = _commands(node.text) if is_latex else node.text.replace("⦃", "{").replace("⦄", "}")
    if template := TEMPLATES.get(node.text if node.kind == "function" else node.kind):
        if node.text == "[]":
            template = ("[{}]", r"\left[{}\right]")
        return template[is_latex].format(*args)
    match node.kind:
        case "symbol" | "call":
            head = _name(node.text, node.indices, is_latex)
            return f"{head}({', '.join(args)})" if args else head
        case "add":
            return args[0] + "".join(
                f" {a[0]} {a[1:]}" if a[0] in "−-" else f" + {a}" for a in args[1:]
            )
        case "times":
            return " ".join(args) if is_latex else _juxtaposed(node, args)
        case "over" if is_latex:
            return r"\frac{{{}}}{{{}}}".format(*args)
        case "over":
            above, below = (
                a if n.kind not in ("add", "times", "over", "reduce") else f"({a})"
                for a, n in zip(args, node.args)
            )
            return {"1/2": "½", "1/4": "¼"}.get(f"{above}/{below}", f"{above}/{below}")
        case "power" if is_latex:
            return "{{{}}}^{{{}}}".format(*args)
        case "power":
            return args[0] + {"2": "²", "3": "³", "−1": "⁻¹"}.get(args[1], f"^({args[1]})")
        case "norm":
            bars = rf"\left\|{args[0]}\right\|" if is_latex else f"‖{args[0]}‖"
            return bars + _subscript([node.text], is_latex)
        case "function":
            return (rf"\operatorname{{{label}}}" if is_latex else label) + f"({', '.join(args)})"
        case "entry":
            return args[0] + _subscript(node.indices, is_latex)
        case "reduce" | "optimum":
            under = [a for a, arg in zip(args[1:], node.args[1:]) if arg.kind != "size"]
            operator = "\\" * (is_latex and label.isalpha()) + (label or "min")
            if node.kind == "reduce" and not under:
                return f"{operator}{_subscript(node.indices, is_latex)} {args[0]}"
            listed = ", ".join(under)
            return (
                operator
                + (f"_{{{listed}}}" if is_latex else f"[{listed}]") * bool(under)
                + f" {args[0]}"
            )
        case "derivative":
            return (r"\frac{{\partial {}}}{{\partial {}}}" if is_latex else "∂{}/∂{}").format(*args)
        case "relation":
            return f"{args[0]} {label} {args[1]}".strip()
        case "when":
            return (
                args[0] + (r"\quad\text{if}\quad " if is_latex else "  if ") + ", ".join(args[1:])
            )
        case "problem":
            lead = r" \quad\text{s.t.}\quad " if is_latex else "  s.t. "
            listed = (r",\; " if is_latex else ", ").join(args[1:])
            return (args[0] + lead * bool(listed) + listed).strip()
        case "list":
            left, right = (
                _commands(b) if is_latex else b for b in (node.text if is_latex else label) or "  "
            )
            return f"{left}{', '.join(args)}{right}".strip()
    return r"\dots" if is_latex and node.kind == "unread" else node.text


def _juxtaposed(node: Node, args: list[str]) -> str:
    words = ""
    for factor, arg, before in zip(node.args, args, ["", *args]):
        if factor.kind == "over" and "/" in arg and factor is not node.args[-1]:
            arg = f"({arg})"
        is_apart = factor.kind in ("reduce", "number", "function", "ones") or re.search(
            "_[^ ]*$", before
        )
        words += " " * bool(words and is_apart) + arg
    return words


def _name(full: str, indices: tuple[str, ...], is_latex: bool) -> str:
    base, _, label = full.partition("_")
    if not base:
        return ", ".join(indices)
    under = _subscript([label, *indices], is_latex)
    accent = "".join(mark for mark in base if mark in ACCENTS)
    marks = base[1:].replace(accent, "")
    if not is_latex:
        return base[0] + accent + under + marks
    letter = _commands(base[0]).strip()
    letter = rf"\{ACCENTS[accent[0]]}{{{letter}}}" if accent else letter
    return letter + under + f"^{{{_commands(marks)}}}".replace("'", r"\prime") * bool(marks)


def _subscript(items: list[str] | tuple[str, ...], is_latex: bool) -> str:
    joined = "".join(items)
    if is_latex:
        return f"_{{{_commands(joined)}}}" * bool(joined)
    lowered = joined.translate(LOWERED)
    return lowered if not set(lowered) & set(joined) else f"_{joined}"


def _commands(signs: str) -> str:
    def command(character: str) -> str:
        words = unicodedata.name(character, "").split()
        if character not in COMMANDS and words[:1] == ["GREEK"]:
            return "\\" + (words[-1].title() if "CAPITAL" in words else words[-1].lower()) + " "
        return COMMANDS[character] + " " if character in COMMANDS else character

    return "".join(map(command, signs)).strip()
