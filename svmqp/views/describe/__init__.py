"""What each kind of result says about itself. Importing a module registers its descriptions."""

from typing import Any

from svmqp.views.blocks import html_of, text_of
from svmqp.views.describe import certificates, derivations, models, solutions  # noqa: F401
from svmqp.views.describe.base import describe


def as_text(thing: Any) -> str:
    return text_of(describe(thing))


def as_html(thing: Any) -> str:
    return html_of(describe(thing))
