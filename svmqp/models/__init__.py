"""The textbook: each model's primal and dual in CVXPY, beside its form as a box problem."""
