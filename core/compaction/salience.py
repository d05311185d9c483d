"""Scores how much a sentence is worth keeping, without a model and without the rest of the memory."""

import re

from langgraph_souvenir.core.text.terms import fold, stem, terms

# Words of praise, feeling and filling: a conversation is full of them, and a reader learns nothing.
_FAINT_ENGLISH = """
absolutely actually agree always amazing anything anyway appreciate awesome beautiful believe best bet better
big bit bye can certainly chat check come congrats cool cute day definitely else enjoy especially even ever
every everything exactly excited exciting fantastic feel feeling felt forward fun get give glad go going gonna
good gorgeous got gotta great guess haha happen happy hard hear hello help hey hi hope huge idea important
incredible inspire inspiring keep kind know later let life like little long look lot lovely luck lucky make
man many matter maybe mean means moment much nice oh ok okay one please pretty proud quite real reminder right
said say see seem share since something soon sorry sound special spoke still stuff super support sure sweet
take talk tell thank thanks thing think thought time together totally tough true truly wait way well wonderful
world worth wow ya yay yeah yep yes
"""
_FAINT_FRENCH = """
accord beau beaucoup belle bien bon bonjour bonne chose content contente dire espere exactement faire genial
hate juste magnifique merci oui parfait pense peu plaisir plait salut super surtout toujours trop truc va vais
voila voir vraiment
"""
_FAINT = frozenset(
    {stem(word, "english") for word in _FAINT_ENGLISH.split()}
    | {stem(word, "french") for word in _FAINT_FRENCH.split()}
)
_FAINT_WEIGHT, _NAME_WEIGHT = 0.1, 1.8
_TIMES = """
yesterday today tonight tomorrow ago last next recently just currently hier demain depuis dernier derniere
prochaine? recemment
"""
_TURNS = """
decided? agreed chose chosen switched instead because caused? fixed fix failed deadline must never correction
turns_out go_with started finished joined decidee? choisi finalement parce corrige echoue jamais commence
termine
"""
_NAME = re.compile(r"(?<=[^\W\d_] )[\"“«']?[A-ZÀ-Þ][\w-]+|\w*\d[\w./:-]*")
_CODE = re.compile(
    r"[{};]$|^```|^[|$>]|^\S+ ?= ?\S|^@?[\w.]+\(.*\)$"
    r"|^(?:def|class|import|from|return|const|let) \S+[ (].*[(:=)]"
)
_ADDRESS = re.compile(r"(?:^(?:Hey|Hi|Hello|Thanks|Salut|Bonjour|Merci),?|,) [A-ZÀ-Þ][a-zà-ÿ]+(?=[,.!?]|$)")


def _any_of(words: str) -> str:
    return rf"\b(?:{'|'.join(word.replace('_', ' ') for word in words.split())})\b"


# What a sentence's worth is multiplied by, if its folded text matches.
_CUES = [
    (re.compile(pattern), factor)
    for pattern, factor in (
        (_any_of("i my me we our je j mon ma mes nous notre nos ich mein\\w* wir unser\\w*"), 1.5),
        (_any_of("my mon ma mes"), 1.25),
        (r"^\W*" + _any_of("i my we je j mon ma mes nous"), 1.25),
        (_any_of("you your yours tu ton ta tes vous votre vos"), 0.55),
        (r"[?？]\W*$", 0.6),
        (_CODE.pattern, 0.2),
        (r":$|^\[.*\]$", 0.2),  # it only announces something, or stands for an attachment
        # It refers to its context, which a summary leaves out.
        (r"^\W*" + _any_of("it its that this they these those he she ca cela c il elle ils elles"), 0.75),
        (_any_of("it them"), 0.8),
        (_any_of(_TIMES), 1.4),
        (_any_of(_TURNS), 1.3),
    )
]


def term_weights(sentence: str) -> dict[str, float]:
    """Weigh each term. Names and numbers count most, except the name of whoever is spoken to."""
    sentence = _ADDRESS.sub("", sentence)
    names = set(terms(" ".join(_NAME.findall(sentence))))
    return {
        term: _NAME_WEIGHT if term in names else _FAINT_WEIGHT if term in _FAINT else 1.0
        for term in terms(sentence)
    }


def is_code(sentence: str) -> bool:
    return _CODE.search(sentence) is not None


def telling_terms(sentence: str) -> frozenset[str]:
    """Return a sentence's terms, without those of praise and filling."""
    return frozenset(terms(sentence)) - _FAINT


def worth(sentence: str) -> float:
    """Score a sentence: about 1 if plain, more for the speaker's own news, less for a question or code."""
    plain, value = fold(sentence), 1.0
    for pattern, factor in _CUES:
        if pattern.search(plain):
            value *= factor
    return value
