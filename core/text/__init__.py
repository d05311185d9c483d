"""Language tools that need no model."""
