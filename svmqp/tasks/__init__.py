"""The verbs, and the results that they return."""
