"""Recognising a question about the memory itself: it has words of remembering, and next to no subject."""

import re
from typing import Literal

from langgraph_souvenir.core.text import cues
from langgraph_souvenir.core.text.smalltalk import is_filler
from langgraph_souvenir.core.text.terms import words

About = Literal["", "the last conversation", "the user", "a name"]


def _any_of(stems: str) -> re.Pattern[str]:
    """Match any of these folded words. A star stands for any ending, and an underscore for a space."""
    listed = "|".join(stems.replace("*", r"\w*").split()).replace("_", " ")
    return re.compile(rf"\b(?:{listed})\b")


_BACK = _any_of("""
last previous* earlier prior recent* yesterday before other_day left_off leave_off catch_me_up
derni* preced* hier avant passee autre_jour""")
_TALK = _any_of("""
talk* discus* discut* chat* conv convo* conversation* session* thread spoke ask asked asking recap topic
time parl* disai* demand* echang* seance sujet fois rappel*""")
_WE = _any_of(r"we our nous notre on_(?:a|en|s|se|\w+ait)")
_WENT_ON = _any_of(r"(?:were|did|had)_we we_(?:were|stopped|got_to) etions on_(?:\w+_)?\w+ait on_a_fait")
_ME = _any_of("""
me myself who_am_i who_i_am ive_told i_ve_told i_have_told personal moi qui_suis_je je_suis_qui mon_sujet
my_(?:\\w+_)?(?:life|details|profile|data|facts|file) (?:ma|mon)_(?:vie|profil|portrait|fiche|personne)""")
_KNOW = _any_of("""
know* knew remem* memor* memoi* stor* saved kept retain* learn* picked file details facts info* describ*
who profile data (?:about|abt|on|of)_(?:me|myself) sai[st] savez connai* reten* conserv* appri* note* souv*
qui profil portrait fiche (?:sur|de)_moi""")
_ASKING = _any_of("""
remind* recall got get tell told say said list* show summar* tldr gist everything anything thing* far much
even life day left leave stop* work* start* back catch end decid* doing done give quick base* curious abt wat
im ive youve ur resum* montr* di[st] redi* jour concern* vie personne fai* arret* rest* cetait petit peu temps
gard* voir deja etions whats keep pouvez pourriez""")
_RESUMING = _any_of(
    "continu* resum* back pick* let* work* status next step* project* projet* repren* retour*"
)
_CLAUSE_END = re.compile(r"[.!?,;:]+\s")
_STRAY_WORDS, _NAME_WORDS = 3, 3


def topic_of(text: str, said: list[str]) -> tuple[About, tuple[str, ...]]:
    """Say what a short query is about, and which of its words may name a subject. A clause can be enough."""
    whole = " ".join(said)
    if _BACK.search(whole) or _WE.search(whole) or _ME.search(whole):
        clauses = _CLAUSE_END.split(text)
        for part in [said, *map(words, clauses if len(clauses) > 1 else [])]:
            if about := _of_memory(part):
                return about, _subject(said)
    telling = [word for word in said if not is_filler(word)]
    subject = tuple(word for word in telling if not _RESUMING.fullmatch(word))
    is_bare = len(said) <= _NAME_WORDS or len(subject) < len(telling)
    if 0 < len(subject) <= 2 and is_bare and cues.INTERROGATIVE.isdisjoint(said[:1]):
        return "a name", subject
    return "", ()


def _of_memory(said: list[str]) -> About:
    """Allow more words of a subject the surer the signs are: "what did we decide on caching?" is ordinary."""
    text, subject = " ".join(said), _subject(said)
    back, talk, we = (bool(signs.search(text)) for signs in (_BACK, _TALK, _WE))
    you = not cues.LISTENER.isdisjoint(said)
    if back and talk:
        most = _STRAY_WORDS if we else int(you)
    elif we and (back or talk or _WENT_ON.search(text)):
        most = int(back)
    else:
        most = -1
    if len(subject) <= most:
        return "the last conversation"
    if _ME.search(text) and _KNOW.search(text) and len(subject) <= (_STRAY_WORDS - 1 if you else 0):
        return "the user"
    return ""


def _subject(said: list[str]) -> tuple[str, ...]:
    signs = (_BACK, _TALK, _KNOW, _ME, _ASKING)
    return tuple(
        word for word in said if not (is_filler(word) or any(each.fullmatch(word) for each in signs))
    )
