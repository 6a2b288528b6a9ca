"""The pairs of a model with several classes, solved and certified together."""
