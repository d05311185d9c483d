"""Chroma, the search index, the embedder and `Memory`. Private to the package."""
