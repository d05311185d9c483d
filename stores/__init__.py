"""Where records live: Chroma, the search index and the embedder. Private to the package."""
