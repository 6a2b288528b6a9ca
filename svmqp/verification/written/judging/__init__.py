"""From numbers to a verdict: small examples, and a test for each kind of line."""
