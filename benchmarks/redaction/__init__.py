"""How well and how fast secrets are redacted."""
