"""LangGraph's key-value store on Chroma."""

from langgraph_souvenir.stores.chroma_store.store import ChromaStore

__all__ = ["ChromaStore"]
