"""The one problem that every preset reduces to, and its equations. No CVXPY here."""
