"""The sentences of a message in which the user speaks for themselves, not what they paste, quote or play."""

import re

from langgraph_souvenir.core.extraction.rules.grammar import any_of, plain
from langgraph_souvenir.core.text.sentences import sentences

_READ = 20_000  # a longer message is a document; its episodes still hold all of it
_LONGEST_SENTENCE = 700

_BLOCK = re.compile(
    r"(```|~~~|\"\"\"|''').*?(?:\1|\Z)|<([a-zA-Z][\w-]{0,40})(?: [^<>\n]{0,200})?>.*?(?:</\2>|\Z)"
    r"|^[ \t]*(?:>|#|//|/\*|\$ |\|)[^\n]*|^(?: {4}|\t)(?![ \t]*+[-*•])[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_QUOTE = re.compile(
    r"\"[^\"]*+(?:\"|\Z)|“[^”]*+(?:”|\Z)|«[^»]*+(?:»|\Z)|`[^`\n]*+`"
    r"|(?<![\w'’])['‘](?=\w)(?:[^'’\n]|(?<=\w)['’](?=\w)){1,400}+['’]"
)
_MARK = re.compile(r"[\"“«`‘]|'(?<!\w')")
_INCHES = re.compile(r"(?<=\d)\"")
_EDIT = any_of("""
    translat(?:e|ion) rewrite re-write rephrase reword paraphrase proofread summari[sz]e edit correct improve
    polish shorten fix check review analy[sz]e classify (?:reply|respond)_to reponds_a continue complete
    repeat convert tradui[st] traduire traduisez traduction reformule[rz]? reecri[st] reecrire corrige[rz]?
    reli[st] relire resume[rz]? ameliore[rz]? raccourcis analyse[rz]? repete[rz]? verifie[rz]?
""")
_MATERIAL = any_of("""
    text e-?mails? mail message letter paragraphs? sentences? essay article post review bio draft story poem
    lyrics transcript document page note notes quote passage excerpt prompt comment tweet speech reply ticket
    readme file log script dialogue texte courriel lettre paragraphe phrases? brouillon histoire poeme extrait
    citation avis discours commentaire
""")
# What follows one of these is material to work on, or make-believe.
_OPENS_MATERIAL = re.compile(
    r"(?:from|to|subject|sent|de|objet|envoye) ?: |dear \w|(?:cher|chere|madame|monsieur)\b[^.]{0,30},$"
    r"|-+ ?(?:forwarded|original|message)|begin forwarded|disons que\b|once upon a time|il etait une fois"
    r"|(?:please |can you |could you |peux-tu )?(?:translate|proofread|rephrase|re-?write|reword|paraphrase"
    r"|tradui\w+|reformule\w*)\b"
)
_HANDOVER = re.compile(
    rf"(?<![\w'])(?:{_EDIT}\b(?:[^:]{{0,80}}:(?!\S)"
    r"|(?:-moi)? (?:this|ca)(?: for me| please)?$"
    r"|(?:-moi)? (?:\w+ ){0,3}(?:the following|below|ci-dessous|suivante?|ceci)\b"
    rf"|(?:-moi)? (?:this|these|ce|cet|cette) (?:\w+ )?{_MATERIAL}\b)"
    rf"|(?:here(?:'s| is| are)|below is|voici) (?:[\w']+ ){{1,3}}{_MATERIAL}\b"
    r"|how (?:do|would|to) (?:you |i )?say\b|comment (?:dit-on|on dit|dire)\b"
    r"|(?:role-?\s?play(?!(?:ing)? games?)|in character|(?:perspective|point of view|voice) of an? "
    r"|jeu de role|fais(?:ons)? (?:comme si|semblant))"
    r"|(?:^|(?<=, )|let(?:'?s| us) |now |please )(?:pretend|suppose|supposing|assume|imagine|hypothetically"
    r"|supposons|imaginons|admettons|imaginez)\b|let'?s (?:say|play a game)\b"
    r"|in (?:this|my|our|the) (?:story|scenario|novel|scene)\b|dans (?:ce scenario|cette histoire)\b)"
)
_INTRODUCED = re.compile(
    rf"\b(?:{_MATERIAL}\b[^:.]{{0,50}}|says?|(?<!have )said|wrote|writes|reads|sent(?: me)?(?: this)?|told me"
    r"|dit|ecrit"
    r"|envoye(?: ca)?) ?:(?!\S)"
)
_OWN_NOTE = re.compile(r"(?:(?:please|quick|side|a) )?note(?: to self| for later)? ?: ")
# What came before one of these was.
_HANDED = re.compile(
    r"(?<![\w'])(?:(?:translate|proofread|rephrase|reword) (?:that\b|it\b"
    r"|this(?: (?:in|into|to) \w+| please)*\W*$)"
    r"|(?:traduis|reformule|corrige)[- ](?:ca|cela|le|la)(?: en \w+)?\W*$"
    r"|(?:just kidding|jk|only joking|je plaisante|je rigole)\b)"
)
_ABOVE = re.compile(rf"\b{_EDIT} (?:\w+ ){{0,2}}(?:above|ci-dessus)\b")
_GREETING = re.compile(
    r"^(?:Hi|Hello|Hey|Bonjour|Salut) (?!Team|There|Support|All)[A-ZÀ-Ý][\w .-]{1,30},$", re.MULTILINE
)
_SIGN_OFF = re.compile(
    r"^(?:(?:Best|Kind|Warm)(?: \w+)?|Regards|Sincerely|Cheers|Thanks|Cordialement),$", re.MULTILINE
)
_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)])\s+")
_CODE = re.compile(r"[{}]|\w\(.*\)[;:]$|^\S+ ?= ?\S|^\[?\d[\d:/ .-]{7}")
_HIDDEN = "\x01"


def own_sentences(text: str) -> list[str]:
    """The user's own sentences, on one line each."""
    text = _BLOCK.sub("\n", text[:_READ])
    if (greeting := _GREETING.search(text)) and _SIGN_OFF.search(text, greeting.end()):
        text = text[: greeting.start()]  # a letter to someone else
    found: list[str] = []
    start = 0
    masked = without_quotes(text)
    for stretch in sentences(masked):
        start = masked.index(stretch, start)
        sentence, start = text[start : start + len(stretch)], start + len(stretch)
        bare = plain(stretch)
        handed = _HANDED.search(bare) and not bare.endswith(":")
        if handed and not found and _OPENS_MATERIAL.match(bare):
            break  # nothing came before, so the material follows
        if handed or (("above" in bare or "dessus" in bare) and _ABOVE.search(bare)):
            found.clear()
        elif handover := _handover(bare):
            # A comma may part a true statement from the request: "I'm a nurse, fix this: ..."
            found.append(sentence[: max(0, bare.rfind(",", 0, handover.start() + 1))])
            break
        elif len(sentence) <= _LONGEST_SENTENCE and not _CODE.search(bare):
            found.append(sentence)
    return [" ".join(_BULLET.sub("", sentence).split()) for sentence in found if sentence]


def _handover(bare: str) -> re.Match[str] | None:
    introduced = ":" in bare and not _OWN_NOTE.match(bare) and _INTRODUCED.search(bare)
    return _OPENS_MATERIAL.match(bare) or _HANDOVER.search(bare) or introduced or None


def without_quotes(text: str) -> str:
    """The text at the same length, with what stands in quotation marks blanked out."""
    if text.count('"') % 2:
        text = _INCHES.sub("_", text)
    return _QUOTE.sub(_blanked, text) if _MARK.search(text) else text


def _blanked(quote: re.Match[str]) -> str:
    after = quote.string[quote.end() : quote.end() + 2]
    ends_sentence = quote[0][-2:-1] in (".", "!", "?") and after[:1] == " " and after[1:].isupper()
    return _HIDDEN * (len(quote[0]) - 1) + ("." if ends_sentence else _HIDDEN)
