"""What kind of answer a query wants, judged by its words.

Each guess only adds a weight or some more hits, so a wrong one does little harm.
"""

import re
from dataclasses import dataclass
from typing import Self

from langgraph_souvenir.core.languages import word_set
from langgraph_souvenir.core.text import cues
from langgraph_souvenir.engine.recall.about import About, topic_of

_WHEN = re.compile(
    r"^(?:when|quand)\b|\b(?:how long|(?:what|which) (?:year|month|day|date|time)|(?:depuis|c est) quand"
    r"|combien de temps|quel(?:le)? (?:jour|date|annee|mois|heure))\b"
)
_NAME = re.compile(r"\b(?:where|who|which|names?|called|ou|qui|quel(?:le)?s?|nom|appelle)\b")
_NUMBER = re.compile(r"\b(?:how (?:many|much|long|old)|when|what (?:time|date|day)|combien|quand)\b")
_ADVICE = re.compile(
    r"\b(?:recommend\w*|suggest\w*|advi[sc]e|best|good|great|some|should|must|top|ideas?|tips?|ways?|options?"
    r"|plan|choose|looking for|conseil\w*|recommand\w*|sugger\w*|propos\w*|meilleur\w*|idees?|bons?|bonnes?"
    r"|choisir|devrais|cherche)\b"
)
_ORDER = re.compile(
    r"(?:(?:please|(?:can|could|would) you|let s|(?:peux tu|pouvez vous)(?: me)?) )*"
    r"(?:add|book|build|buy|code|cook|create|design|draft|generate|get|give|implement|make|order|organi[sz]e"
    r"|pick|prepare|refactor|schedule|set|start|write"
    r"|(?:achet|ajout|command|cre|donn|organis|prepar|reserv|trouv)e[rz]?|ecri\w+|fai\w+)\b"
)
_HELP = re.compile(r"\b(?:find|help|how (?:can|do|to)|(?:can|could) i|i (?:want|need|would|d)|aide\w*)\b")
_DEFINITE = frozenset({"the", "le", "la", "les", "l", "du", "au"})
_HAPPENED = re.compile(r"(?:(?:when|where|who|what|which|why|how)(?: \w+){0,2} )?(?:did|was|were)\b")
_ASSISTANT_SAID = re.compile(
    r"\b(?:(?:did|have|had) (?:you|u)|(?:you|u) (?:\w+ )?(?:\w{3,}ed|said|told|gave|wrote|made|sent|found)"
    r"|your (?:\w+ )?(?:recommend|suggest|advice|answer|plan|idea|list|tip)\w*"
    r"|(?:tu|t|vous) (?:\w+ )?(?:as|avais|avez|aviez)|(?:as|avais) tu|(?:avez|aviez) vous)\b"
)
_USER_ASKED = re.compile(r"\b(?:i (?:\w+ )?ask(?:ed)?|my (?:\w+ )?questions?|demande|mes questions)\b")
_EARLIER = re.compile(
    r"\b(?:before|prior to|used? to|previous(?:ly)?|former(?:ly)?|originally|back then|in the past|at first"
    r"|(?:my|our|the) (?:old|ex|last|first|original|earlier)|(?:i|we) (?:sold|traded|quit|left)"
    r"|avant|auparavant|autrefois|ancien(?:ne)?s?|precedente?s?|revendue?|(?:je|j) (?!vais|fais"
    r"|sais)\w{3,}[^r]ais)\b"
)


@dataclass(frozen=True, slots=True)
class Intent:
    asks_when: bool = False
    asks_name: bool = False
    asks_number: bool = False
    asks_advice: bool = False  # tastes and constraints may bear on it
    asks_assistant: bool = False  # what the assistant said or did
    asks_questions: bool = False  # what the user asked
    asks_earlier: bool = False  # what was true before a change
    is_personal: bool = False  # speaks of "I" or "my", so it is hardly general knowledge
    refers_back: bool = False  # speaks of "the" something, as of a thing that both know
    is_task: bool = False  # tells the assistant to make or do something
    is_foreign: bool = False  # in neither English nor French, so that its words tell nothing of the above
    names_relative: bool = False
    about: About = ""
    subject: tuple[str, ...] = ()  # with `about`: its words that may name a subject

    @classmethod
    def of(cls, query: str, said: list[str], terms: int, *, names_speaker: bool) -> Self:
        """Read a query, given its folded words and how many terms it has."""
        text = " ".join(said)
        happened, is_personal = _HAPPENED.match(text), not cues.SELF.isdisjoint(said)
        is_task = _ORDER.match(text) is not None
        requests = _ADVICE.search(text) or is_task or (is_personal and (terms > 5 or _HELP.search(text)))
        about, subject = topic_of(query, said) if len(said) < 25 and not names_speaker else ("", ())
        return cls(
            asks_when=bool(_WHEN.search(text)),
            asks_name=bool(_NAME.search(text)),
            asks_number=bool(_NUMBER.search(text)),
            asks_advice=bool(terms and requests and not happened and not names_speaker),
            asks_assistant=bool(_ASSISTANT_SAID.search(text)),
            asks_questions=bool(_USER_ASKED.search(text)),
            asks_earlier=bool(_EARLIER.search(text)) and not names_speaker,
            is_personal=is_personal,
            refers_back=not _DEFINITE.isdisjoint(said),
            is_task=is_task,
            is_foreign=not cues.FOREIGN.isdisjoint(said) or not text.isascii(),
            names_relative=not word_set("kin").isdisjoint(said),
            about=about,
            subject=subject,
        )
