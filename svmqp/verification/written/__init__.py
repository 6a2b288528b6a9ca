"""Judge a derivation as it is written: read its LaTeX, give it a meaning, and test each line."""
