"""Turning text into vectors, and knowing which embedder did it."""
