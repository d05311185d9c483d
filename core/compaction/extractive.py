"""Writes a summary without a model, from the sentences of its sources that say the most."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from langgraph_souvenir.core.compaction.lines import QUOTING, Line, lines_of, role_in
from langgraph_souvenir.core.compaction.salience import is_code, telling_terms, term_weights, worth
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.exchanges import split_exchange

NOTHING = "[…]"  # the summary of a chain that is all outdated, and kept only to answer for the past
_SHARE, _LEAST_ROOM = 0.45, 280
_MOST_ROOM = (600, 1_000, 1_200)  # by level
_BREVITY = 0.4  # how much a line's length counts against it
_SUBJECT, _SAID = 0.5, 0.5  # a term counts for more if several sources have it, and for less once it is in
_A_THOUGHT = 5  # terms; a line with fewer seldom makes sense alone
_WORTH_A_LINE = 0.2  # of the best line's value; room is left empty rather than filled with less
_PRIORS = {"user": 1.0, "agent": 1.0, "tool": 0.8, "inferred": 1.0}
_ANSWER = 1.5  # the worth of a short answer, whose length and wording say nothing of it
_OTHERS_SHARE, _OTHERS_LEAST = 0.33, 190  # of the room, for the assistant and its tools
_PROSE = re.compile(
    r"[^a-z@#<`|{\[][^{}=]*[.!。！…][\"”»)]?"
)  # a whole statement: no code, heading or question


def extract_summary(sources: Sequence[Record]) -> str:
    """Choose whole sentences for what each adds, and keep them in order.

    The user's are chosen first. The assistant and its tools then get about a third of the room, for how
    things turned out: they write far more than the user, and recall finds the rest in the archive.
    A summary of summaries keeps the user's lines alone, if it has any.
    """
    said = [(number, line) for number, source in enumerate(sources) for line in lines_of(source)]
    chooser, room = _Chooser(said, sources), room_for(sources)
    own = [n for n, (_, line) in enumerate(said) if role_in(line.voice) == "user"]
    others = [n for n, (_, line) in enumerate(said) if _tells_an_outcome(line)]
    if not own:
        chosen = chooser.take(others or range(len(said)), room)
    elif len(own) == len(said) or sources[0].level:
        chosen = chooser.take(own, room)
    else:
        reserved = max(int(_OTHERS_SHARE * room), _OTHERS_LEAST)
        # Answers mean little without the request that they answer.
        own = [n for n in own if QUOTING not in said[n][1].notes and not is_code(said[n][1].words)] or own
        opening = [n for n in own if said[n][0] == said[own[0]][0]]
        chosen = chooser.take(
            own, room - min(reserved, room // 3) // 2 * bool(others), first=opening, least=_WORTH_A_LINE / 4
        )
        left = room - sum(len(str(said[n][1])) + 1 for n in chosen)
        # What the assistant said before the user spoke is the tail of an earlier turn.
        later = [n for n in others if n > min(chosen) or role_in(said[n][1].voice) == "tool"]
        chosen += chooser.take(later, max(min(left, reserved), _OTHERS_LEAST), may_overrun=False)
    return "\n".join(str(said[n][1]) for n in sorted(chosen)) or NOTHING


class _Chooser:
    """Picks lines by their number, and remembers which terms the summary already has."""

    def __init__(self, said: Sequence[tuple[int, Line]], sources: Sequence[Record]) -> None:
        self._lines = [line for _, line in said]
        self._sizes = [len(str(line)) for line in self._lines]
        self._weights = [term_weights(line.words) for line in self._lines]
        self._values: list[float] = [
            _value(line, sources[n]) / (len(str(line)) + 30) ** _BREVITY for n, line in said
        ]
        for number, (n, line) in enumerate(said):
            if role_in(line.voice) != "user":  # the later, the likelier it is the outcome
                self._values[number] *= 1 + n / len(sources)
        # What several sources speak of is the subject. A name that is only called out is not.
        held = {(n, term) for (n, _), terms in zip(said, self._weights, strict=True) for term in terms}
        self._fresh = {t: 1 + _SUBJECT * math.log(count) for t, count in Counter(t for _, t in held).items()}
        voices = {line.voice for line in self._lines}
        self._fresh |= {term: 0.0 for voice in voices for term in term_weights(voice)}

    def take(
        self,
        numbers: Sequence[int],
        room: int,
        *,
        first: Sequence[int] = (),
        least: float = _WORTH_A_LINE,
        may_overrun: bool = True,
    ) -> list[int]:
        """Take the best lines that fit the room, down to a share of the first one's gain.

        The first is one of `first`, if any are given. With `may_overrun` it is taken whatever its length.
        """
        left = [n for n in numbers if may_overrun or self._sizes[n] <= room]
        chosen, floor = list[int](), 0.0
        while left:
            best = max(left if chosen else first or left, key=self._gain)
            if chosen and self._gain(best) <= floor:
                break
            floor = floor or least * self._gain(best)
            chosen.append(best)
            self._fresh |= {term: _SAID * self._fresh[term] for term in self._weights[best]}
            room -= self._sizes[best] + 1
            words = self._lines[best].words
            left = [n for n in left if self._sizes[n] <= room and self._lines[n].words != words]
        return chosen

    def _gain(self, number: int) -> float:
        return self._values[number] * sum(w * self._fresh[term] for term, w in self._weights[number].items())


def room_for(sources: Sequence[Record]) -> int:
    """Return how many characters a summary of these may have."""
    level = max((source.level for source in sources), default=0)
    most = _MOST_ROOM[min(level, len(_MOST_ROOM) - 1)]
    return int(min(most, max(_LEAST_ROOM, _SHARE * sum(len(source.text) for source in sources))))


def _tells_an_outcome(line: Line) -> bool:
    role = role_in(line.voice)
    return role == "tool" or (role != "user" and _PROSE.fullmatch(line.words) is not None)


def _value(line: Line, source: Record) -> float:
    prior = _PRIORS[role_in(line.voice)] * (0.5 if QUOTING in line.notes else 1.0) * (0.5 + source.importance)
    if split_exchange(line.words)[0]:
        return prior * _ANSWER
    return prior * worth(line.words) * min(1.0, (1 + len(telling_terms(line.words))) / _A_THOUGHT)
