"""Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes back them up."""

BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442",
)  # fmt: skip
INK, GREY = "#1A1A1A", "#767676"
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW)
SHAPES = "os^Dvph<>*"
