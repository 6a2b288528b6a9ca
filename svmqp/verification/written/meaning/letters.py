"""What letters usually stand for. These are only tried where the formulas do not say."""

USUAL_MULTIPLIERS = set("αλaμ")
OTHER_MULTIPLIERS = "μβηγνλδαru"
INTERCEPTS = ("b", "w_0", "ω_0", "β_0", "θ_0")
USUAL_VARIABLES = ("w", "ω", "W", "θ", "β", "ξ", "ζ", "ρ", *INTERCEPTS)
WEIGHTS = "wωW"
LOOKALIKES = (WEIGHTS, "aα", "ξζε", "cC", "xX", "yY", "μu", "νv", "ρp", "rγ")
KERNELS = "KkκΚ"
NUMBERS = "CRεγλνρτ"
MATRICES = "ADFGHKPQXYZΦΨΩ"
DUAL_FUNCTIONS = ("g", "q", "D", "W", "θ_D", "Θ_D")
