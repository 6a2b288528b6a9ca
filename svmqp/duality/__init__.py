"""The Lagrange dual of a cvxpy.Problem, worked out symbolically. Nothing here knows an SVM."""
