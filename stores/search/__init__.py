"""The in-process index, and recall over it."""
