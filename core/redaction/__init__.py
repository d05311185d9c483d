"""Finds secrets and personal data in text, and puts typed placeholders in their place."""

from langgraph_souvenir.core.redaction.detectors.findings import Finding, placeholder_types
from langgraph_souvenir.core.redaction.redactor import DEFAULT_ENTITIES, MAX_CHARACTERS, Redactor

__all__ = ["DEFAULT_ENTITIES", "MAX_CHARACTERS", "Finding", "Redactor", "placeholder_types"]
