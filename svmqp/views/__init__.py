"""Results as text, mathematics, pictures and pages."""
