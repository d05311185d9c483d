"""Facts from English and French messages, by grammar alone."""

from langgraph_souvenir.core.extraction.rules.facts import describe, extract_facts
from langgraph_souvenir.core.extraction.rules.labels import entities_in

__all__ = ["describe", "entities_in", "extract_facts"]
