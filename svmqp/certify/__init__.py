"""Judge numbers against the data. Nothing here imports or calls a solver."""
