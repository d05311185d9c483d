"""The LangGraph nodes and the compaction graph. Private to the package."""
