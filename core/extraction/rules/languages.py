"""Which grammar reads a sentence. Other languages fit neither, and give no fact."""

import re

from langgraph_souvenir.core.extraction.rules.english import ENGLISH
from langgraph_souvenir.core.extraction.rules.french import FRENCH
from langgraph_souvenir.core.extraction.rules.grammar import Language, plain

_FRENCH = re.compile(
    r"\b(?:[jlcdnm]'|qu'|j |on a |(?:je|jsuis|chuis|moi|mon|ma|mes|notre|nos|nous|tu|vous|est|suis|le|la|les"
    r"|des|du|de|une?|et|en"
    r"|ne|pas|plus|au|aux|avec|chez|sur|pour|elle|il|toujours|jamais|desormais|dorenavant|utilise|habite"
    r"|aime)\b)"
)
_ENGLISH = re.compile(
    r"\b(?:i|im|my|we|our|you|the|is|are|to|of|and|in|with|for|at|user|always|never|about|working)\b"
)


def language_of(text: str) -> Language:
    bare = plain(text)
    return FRENCH if len(_FRENCH.findall(bare)) > len(_ENGLISH.findall(bare)) else ENGLISH
