"""The sizes past which a request is refused, before it can exhaust the machine."""

from svmqp.errors import LimitError

CLASSES = 100  # one-vs-one then fits 4,950 models
FEATURES = 20_000_000  # w alone then takes 160 MB
FILE_BYTES = 2_000_000_000  # of text once unpacked, which takes several times that to parse
DENSE_ENTRIES = 500_000_000  # 4 GB, in a dense array that svmqp itself would make
GRAM_ROWS = 12_000  # a whole Gram matrix of 1.2 GB, which takes minutes to decompose
CVXPY_ENTRIES = 10_000_000  # of data in one solve by a conic solver, which then takes minutes
EXACT_ENTRIES = 1_000_000  # fractions in X or in the Gram matrix
EXACT_EQUATIONS = 200  # the answer's digits grow with this, and the time with its fourth power
PATH_ROWS = 50_000  # with up to 300 features; the time grows with the square of the rows
KERNEL_PATH_ROWS = 6000  # with a kernel or more features
MODEL_BYTES = 4_000_000_000  # in a saved model, which is read into memory whole
MAP_TERMS = 200_000  # named features in an explicit feature map
NOTES_BYTES = 50_000_000  # in a file of notes, which may be a notebook full of pictures
NOTES_CHARACTERS = 1_000_000  # of its text, which is some 400 pages
MACRO_TOKENS = 300_000  # that its macros expand to, in all
FORMULA_TOKENS = 5000  # in one formula, which would fill several pages
EXERCISES = 2000  # in one run
DERIVATIONS = 40  # in one file


def require(size: float, limit: float, what: str, way_out: str) -> None:
    """Refuse `size` if it is past `limit`. `what` has a {} for the size."""
    if size > limit:
        shown = f"{int(size):,}" if size < 10**18 else "more than 10¹⁸"
        raise LimitError(f"{what.format(shown)}, and the limit is {int(limit):,}. {way_out}")
