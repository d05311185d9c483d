"""Facts from English and French messages, without a model. The word lists are in `core.languages`."""

from langgraph_souvenir.core.extraction.rules.facts import describe, extract_facts
from langgraph_souvenir.core.extraction.rules.labels import entities_in

__all__ = ["describe", "entities_in", "extract_facts"]
