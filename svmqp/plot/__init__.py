"""Pictures of duality. Each function takes `ax=` and returns the Axes."""

from svmqp.plot.curves import losses, path, slackness, weak_duality
from svmqp.plot.geometry import boundary, hulls

__all__ = ["boundary", "hulls", "losses", "path", "slackness", "weak_duality"]
