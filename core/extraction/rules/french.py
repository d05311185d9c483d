from langgraph_souvenir.core.extraction.rules.english import ENGLISH as FRENCH

__all__ = ["FRENCH"]
