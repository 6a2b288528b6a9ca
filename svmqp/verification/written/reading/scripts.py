"""Tell a symbol's indices from the marks and labels that belong to its name."""

import re
from dataclasses import replace

from svmqp.verification.written.reading import spelling as sign
from svmqp.verification.written.reading.habits import Habits
from svmqp.verification.written.reading.tokens import Token, Tokens, Unread, spelled
from svmqp.verification.written.reading.trees import Node

MARKS = {"*": "*", "+": "⁺", "-": "⁻", "∧": sign.HAT, "∨": sign.CHECK, "'": "'"}


def subscripted(node: Node, tokens: Tokens, habits: Habits) -> Node:
    text = spelled(tokens).replace(sign.WORDS, "")
    if node.kind != "symbol":
        if text == "+":
            return Node("function", (node.bare,), "pos", place=node.place)
        if node.kind == "inner":  # the name of its space
            return node
        indices = tuple(re.findall("[a-z]", text))
        if re.fullmatch(r"\[?[a-z](,?[a-z])?(,:)?\]?", text):
            return Node("entry", (node,), indices=indices, place=node.place)
        raise Unread(f"it has the subscript {text} on a bracket")
    items = re.findall(r"[0-9]+|[^\W_]'?|[-+]", text)
    indices = tuple(item for item in items if item.rstrip("'") in habits.indices)
    if len(items) > 1 and "," not in text and len(indices) < sum(i[0].isalpha() for i in items):
        indices = ()  # a word, such as min
    if re.search(r"[-+]\d|_", text):
        raise Unread(f"it has the subscript {text}")
    label = "".join(item for item in items if item not in indices)
    name = f"{node.text}_{label}" if label else node.text
    return replace(node, text=name, indices=node.indices + indices)


def marked(node: Node, tokens: list[Token], habits: Habits) -> tuple[Node, list[Token]]:
    """Take from a superscript what belongs to the name or is an index, and leave the power."""
    while node.kind == "symbol" and tokens:
        first, text = tokens[0].text, spelled(tokens)
        base, _, label = node.text.partition("_")
        if re.match(r"\([a-z]\)", text):
            node, tokens = replace(node, indices=(tokens[1].text, *node.indices)), tokens[3:]
        elif first in habits.indices and re.fullmatch(".[T⊤]?", text) and not node.indices:
            node, tokens = replace(node, indices=(first,)), tokens[1:]
        elif first == "'" and base[0] not in habits.primed:
            break
        elif first in MARKS and (first in "*'" or len(tokens) == 1):
            name = base + MARKS[first] + f"_{label}" * bool(label)
            node, tokens = replace(node, text=name), tokens[1:]
        elif re.fullmatch(r"✎.*|[a-z]{3,}|\(.*\)", text):
            node, tokens = (
                replace(node, text=f"{base}_{label}{re.sub(r'[^a-zA-Z0-9*]', '', text)}"),
                [],
            )
        else:
            break
    return node, tokens
