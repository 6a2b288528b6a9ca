"""Predicting with a fitted model, and its file. No CVXPY here, so a saved model opens quickly."""
