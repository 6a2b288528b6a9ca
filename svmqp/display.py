"""How results show themselves, in a terminal and in Jupyter."""

from importlib import import_module


class Displayed:
    """A result that `svmqp.views` knows how to describe. The views load on first use."""

    def __repr__(self) -> str:
        return import_module("svmqp.views.describe").as_text(self)

    def _repr_html_(self) -> str:
        return import_module("svmqp.views.describe").as_html(self)
