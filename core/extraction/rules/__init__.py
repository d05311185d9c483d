"""Facts from English and French messages, by grammar alone."""

from langgraph_souvenir.core.extraction.rules.facts import extract_facts
from langgraph_souvenir.core.extraction.rules.labels import entities_in
from langgraph_souvenir.core.extraction.rules.written import describe

__all__ = ["describe", "entities_in", "extract_facts"]
