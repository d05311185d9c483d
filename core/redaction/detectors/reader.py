"""Reads the words that follow a cue such as "password", one by one.

The odder a word looks, the less grammar it needs: `Tr0ub4dor&3` may stand anywhere nearby, `hunter2` needs a
word that hands it over, and `sunshine` must complete "the password is".
"""

import re
from functools import cached_property

from langgraph_souvenir.core.redaction.detectors import cues, sentence
from langgraph_souvenir.core.redaction.detectors.sentence import Span
from langgraph_souvenir.core.redaction.detectors.view import MASK, TextView
from langgraph_souvenir.core.redaction.detectors.vocabulary import WORDS

TAKES_PLAIN_WORDS = ("password", "phrase", "pin", "cvv")
_SYMBOL = re.compile(r"[!@#$%^&*]")
_EQUATING_WORDS = WORDS["copulas"] | WORDS["choices"]
_PROSE_BEFORE = ("root ", "admin ", "wifi ", "my ", "new ", "mon ", "nouveau ")
_LINKING_WORDS = (
    WORDS["copulas"] | WORDS["auxiliaries"] | WORDS["orders"] | WORDS["choices"] | WORDS["targets"]
)


class CueReader:
    def __init__(self, view: TextView, cue: re.Match[str], limit: int) -> None:
        self.view, self.kind = view, str(cue.lastgroup)
        self.words = sentence.split(view.text, cue.end(), limit)
        self.lead = lead = view.lower[max(0, cue.start() - 60) : cue.start()].rpartition("\n")[2]
        self.is_compound = bool(self.words) and self.words[0].folded in WORDS["compounds"]
        self.is_plural = cue[0].endswith("ds") and self.kind == "password"
        self.is_short = cue[0] in ("pw", "mdp")
        self.is_french = cue[0].startswith(("mot", "mdp", "code", "phrase", "cle", "clé"))
        if self.kind == "informal" and cue[0].startswith("pass") and self.follows_user:
            self.kind = "password"  # "The user is bob and the pass is ..."
        self.follows_comma = lead.endswith(", ")
        # While the cue is what the sentence is about, a plain word can be its value.
        self.is_subject = self.is_topic = self.kind in TAKES_PLAIN_WORDS and not self.is_compound
        self.changed = False
        self.in_complement = False  # As in "the password for my laptop".
        self.previous = ""
        self.sentences = 0

    @cached_property
    def follows_user(self) -> bool:
        return bool(cues.AFTER_A_USER.search(self.lead))

    @cached_property
    def is_general(self) -> bool:
        return self.is_plural or bool(cues.IN_GENERAL.search(self.lead[-30:]))

    def read(self) -> list[Span]:
        spans: list[Span] = []
        strays: list[Span] = []
        found_at, is_settled = None, False
        for index, word in enumerate(self.words):
            if found_at is not None:  # "It was X, now it is Y."
                if self._is_another(index, found_at):
                    spans.append(word.span)
            elif MASK in word.text:
                found_at = index if self._is_handed(index) else None
                is_settled = True  # A guess was made here already: a second pass must not make another.
            elif span := self._value(index):
                spans.append(span)
                found_at = index
            elif self._is_stray(index):
                strays.append(word.span)
            if word is self.words[-1] or not self._advance(index):
                break
        return spans if found_at is not None or is_settled else strays

    def _is_equated(self) -> bool:
        if self.previous in WORDS["targets"]:
            return self.changed or bool(cues.CHANGE.search(self.lead))
        return self.previous in _EQUATING_WORDS

    def _is_handed(self, index: int) -> bool:
        return index == 0 or self._is_equated() or self.previous in WORDS["hands_over"]

    def _value(self, index: int) -> Span | None:
        if not self._is_handed(index):
            return None
        word, equated = self.words[index], self._is_equated()
        following = self.words[index + 1].folded if index + 1 < len(self.words) and not word.closing else ""
        if index == 0 and following in WORDS["copulas"] and following.isalpha() and self.is_french:
            return None  # "Le mot de passe Office365 est ..."
        if self.sentences and self.previous == "-" and (word.quoted or word.text.isalpha()):
            return None  # The heading of the next item of a list.
        if self.kind == "key" and (self.is_compound or not equated or len(word.text) < 8):
            return None
        needed = 2 if self.is_compound or (self.is_plural and not equated) else 1
        if sentence.strength(self.words, index, self.kind, equated) >= needed:
            return word.span
        return sentence.plain_value(self.words, index, self.kind) if self._may_be_plain(index) else None

    def _may_be_plain(self, index: int) -> bool:
        """Tell whether the grammar leaves so little doubt that even a plain word is the value."""
        word, previous = self.words[index], self.previous
        if self.kind not in TAKES_PLAIN_WORDS or self.is_compound:
            return False
        if word.quoted:
            return index < 12 and (index == 0 or self._is_equated() or previous in WORDS["typed"])
        if index == 0:
            if word.folded in WORDS["grammar"]:
                return False
            is_subject = len(self.words) > 1 and self.words[1].folded in ("is", "was", "are", "has", "est")
            ends_a_list = self.follows_comma and (word.closing in (".", ",") or self._is_alone(0))
            is_a_note = self.is_short and self._is_alone(0)  # "pw tulip"
            return ends_a_list or is_a_note or (self.follows_user and not is_subject)
        if index == 1 and previous == ",":
            is_aside = (
                word.closing == "," and len(self.words) > 2 and self.words[2].folded in WORDS["copulas"]
            )
            return not self.follows_comma and (is_aside or (self.follows_user and bool(word.closing)))
        if previous in WORDS["orders"] and self._is_alone(index):  # "When asked for a password, type ..."
            return not self.sentences
        if self.is_general or (previous in ("pour", "sur", "a") and word.text.istitle()):
            return False
        if previous == "," and self.sentences:  # "My password? tulip."
            return self.is_subject and word.text.islower() and self._is_alone(index)
        if previous == "=":  # In code, a variable follows.
            return self.is_subject and (index > 1 or self.lead.endswith(_PROSE_BEFORE))
        if previous == ":" and not self.sentences and index < 8:  # "The password is simple: ..."
            return self.is_subject or self._is_alone(index)
        return self.is_subject and (self._is_equated() or previous in WORDS["orders"])

    def _is_stray(self, index: int) -> bool:
        """Tell whether this word looks so like a password that it needs no verb before it."""
        text = self.words[index].text
        if text.isalpha() or self.kind == "key":
            return False
        is_listed = self.previous in ("and", "or", "et", "ou") and index > 2  # "On web1 and web2."
        opener = self.words[index - 3].folded if is_listed else self.previous
        is_elsewhere = self.is_compound or self.sentences or opener in WORDS["names_another"]
        if is_elsewhere and not _SYMBOL.search(text):
            return False
        needed = 1 if self.kind == "pin" and text.isdigit() else 2
        return sentence.strength(self.words, index, self.kind, equated=False) >= needed

    def _is_another(self, index: int, found_at: int) -> bool:
        if self.words[index].text.isalpha() or index - found_at > 9:
            return False
        between = " ".join(word.folded for word in self.words[found_at + 1 : index])
        return bool(cues.ANOTHER.search(between) and sentence.strength(self.words, index, self.kind, True))

    def _advance(self, index: int) -> bool:
        """Step past a word. Return False once the text has moved on."""
        word = self.words[index]
        folded = word.folded
        if folded in WORDS["fillers"] and not word.closing and self._is_handed(index):
            return True
        if folded == "le" and self.kind in ("pin", "cvv") and self._is_handed(index):
            return True  # "C'est le 4821."
        if folded in ("the", "word", "le", "mot") and self._is_equated():
            nearby = {other.folded for other in self.words[index : index + 2]}
            if not nearby.isdisjoint(("word", "mot")):
                return True  # "It is the word ..."
        if self.in_complement and folded in ("was", "were") and self.previous in ("i", "we", "you", "they"):
            return True  # "The password I was given is ..."
        if word.text == "\n" and (self._is_equated() or (self.sentences and self.previous == ",")):
            self.is_subject = self.is_subject and self.previous == ":" and self._is_alone(index + 1)
            return index < 12
        if self.is_topic and folded in ("mine", "ours", "mien"):
            self.is_subject, self.is_general = True, False  # "It wants a password, mine is ..."
        elif self.is_topic and folded in ("it's", "c'est") and (self.previous in (",", "") or self.sentences):
            self.is_subject = index < 8  # "The password has not changed, it's still ..."
        elif cues.CHANGE.fullmatch(folded):
            self.changed = True
        elif (folded in WORDS["complements"] or self.previous == ",") and not self._is_equated():
            self.in_complement = True
        elif folded not in _LINKING_WORDS:
            qualifies = self.in_complement or (
                self.is_french and index < 2 and folded not in WORDS["grammar"]
            )
            self.is_subject = self.is_subject and qualifies and not self._is_equated() and index < 10
        self.previous = word.closing[-1] if word.closing in (":", ",", "):") else folded
        stop = word.text if word.text in ("\n", ".", "?", "!") else word.closing[:1]
        if stop not in ("\n", ".", "?", "!"):
            return True
        self.sentences += 1
        self.previous = "," if stop == "?" or self._is_alone(index + 1) else ""
        points_back = cues.POINTS_BACK.match(self.view.lower, word.span[1])
        self.is_subject = self.is_subject and stop == "?"
        self.in_complement = self.is_compound = False
        return self.sentences < 3 and bool(points_back or self.previous)

    def _is_alone(self, index: int) -> bool:
        """Tell whether this word makes up a line, or the rest of one."""
        rest = [word.text for word in self.words[index : index + 2]]
        return len(rest) == 1 or (len(rest) == 2 and "\n" in rest)
