"""All that knows the private files or attributes of Chroma."""
