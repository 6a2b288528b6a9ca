"""The pages' templates, which escape every value that is not marked as safe."""

from importlib.resources import files

from jinja2 import Environment


def filled(package: str, **values: object) -> str:
    template = files(f"svmqp.views.{package}").joinpath("page.html").read_text("utf-8")
    pages = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return pages.from_string(template).render(**values)
