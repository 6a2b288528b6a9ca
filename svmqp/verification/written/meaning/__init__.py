"""From statements to numbers: the problems in a file, their symbols, shapes and values."""
