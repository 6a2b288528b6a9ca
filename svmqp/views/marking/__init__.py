"""Written derivations as a page, with each line marked."""
