"""The in-memory search index: vectors, postings and columns."""
