"""Everything that talks to Chroma."""
