"""Find the training table's columns in a test table, and read them alike."""

from svmqp.data.cells import Column, Values
from svmqp.data.choices import Choices, Label, named, plain_spelling
from svmqp.data.dataset import Layout, Schema
from svmqp.errors import InputError, listing


def renamed(
    columns: dict[str, Column], has_header: bool, choices: Choices, like: Layout
) -> tuple[dict[str, Column], str | None]:
    """A test file's columns under the training file's names, and that of the labels."""
    if (schema := like.schema) is None:
        raise InputError("It is a table, but the training data is not. Use one format for both.")
    given = named(choices.label, [*columns], "label")[0] if choices.label else None
    if has_header and schema.has_header:
        names = _matched_by_name([*columns], schema)
    else:
        names = _matched_by_position(len(columns), schema, choices.label)
    label = None if choices.label is False else schema.label
    if given and label not in names:
        label = names[[*columns].index(given)]
    if label in schema.features:
        raise InputError(f"Column {label!r} is a feature of the model, and cannot hold the labels.")
    return dict(zip(names, columns.values())), label


def as_in_training(columns: dict[str, Column], label: str | None, like: Layout) -> Values:
    """The features of a test file, and any labels."""
    assert like.schema is not None
    values = {
        name: columns[name].as_one_of(known) if known else columns[name].as_numbers("")
        for name, known in like.schema.features.items()
    }
    if label is None or label not in columns:
        return values
    are_words = like.labels or not columns[label].is_numeric
    y = columns[label].as_one_of(like.labels) if are_words else columns[label].as_numbers("")
    return values if y.empty else values | {label: y}


def _matched_by_name(names: list[str], schema: Schema) -> list[str]:
    """What the training table called a test table's columns."""
    known = {plain_spelling(name): name for name in schema.names if name not in names}
    names = [n if n in schema.names else known.get(plain_spelling(n), n) for n in names]
    if missing := [repr(name) for name in schema.features if name not in names]:
        raise InputError(f"It lacks the training data's column {listing(missing)}.")
    return names


def _matched_by_position(count: int, schema: Schema, label: Label) -> list[str]:
    """It may lack the labels, the columns that were left out, or both."""
    used = [name for name in schema.names if name in schema.features or name == schema.label]
    layouts = {
        (*(name for name in names if has_labels or name != schema.label),)
        for names in (schema.names, used)
        for has_labels in (True, False)
    }
    fitting = [names for names in layouts if len(names) == count]
    if not fitting:
        raise InputError(f"It has {count} columns; the training data has {len(schema.names)}.")
    if len(fitting) > 1 and label is None:
        raise InputError(
            f"It may lack the labels, or else column {min({*schema.names} - {*used})!r}. Give both "
            "files a header, or give svmqp predict --label with a position or none."
        )
    return [*max(fitting, key=lambda names: (schema.label in names) == bool(label))]
