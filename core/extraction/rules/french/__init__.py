"""French: where its sentences divide, and which words lean on the conversation."""

import re

from langgraph_souvenir.core.extraction.rules.french import clauses, frames
from langgraph_souvenir.core.extraction.rules.french.words import EMPTY, NOUNS, PROJECT, TIME
from langgraph_souvenir.core.extraction.rules.grammar import Language, any_of

_FILLER = any_of(r"""
    ah oh bon ben bah alors donc et mais oui non ok salut bonjour bonsoir coucou merci euh enfin bref
    finalement franchement honnetement perso personnellement d'ailleurs au_fait en_fait du_coup pour_info
    pour_rappel a_propos sinon aussi malheureusement heureusement attention important contexte ps desolee?
    bonne_nouvelle (?:sache|note|retiens|souviens-toi|rappelle-toi|n'oublie_pas)z?(?:_bien)?_que
    (?:comme|puisque|vu_que)(?=_(?:je|j|mon|ma)\b)
""")
_REQUEST = any_of("""
    que qu quel quelle quels quelles quoi comment pourquoi combien ou_est est-ce peux-tu pouvez-vous tu vous
    merci stp svp donne dis montre aide propose explique trouve ecris fais une_idee des_idees un_conseil
    des_conseils
""")

FRENCH = Language(
    code="fr",
    parse=clauses.parse,
    parse_written=clauses.parse_written,
    frames=frames.frames_for,
    carry_subject=clauses.carry_subject,
    restatements=[
        (re.compile(r"\b(?:j['’]?suis|chuis?)\b", re.IGNORECASE), "je suis"),
        (
            re.compile(r"\b([Jj]e (?:suis|m['’]appelle) [A-ZÀ-Ý]\w+), (?=\w+(?: \w+)? chez )"),
            r"\1 ; je suis ",
        ),
        (
            re.compile(
                r"^(?:en tant qu(?:e |['’])(?!utilisat)"
                r"|[ée]tant (?!donn))([^,]{2,60}),(?=.*\b(?:je|j|mon|ma|mes|me)\b)",
                re.IGNORECASE,
            ),
            r"Je suis \1 ;",
        ),
        (re.compile(r"^(?:[Aa]llergique|[Ii]ntolérante?) (?=à |aux? )"), r"Je suis \g<0>"),
        (re.compile(r"^[Mm]on truc,? c['’]est "), "J'aime "),
        (
            re.compile(r"^[Ll]((?:es|[ea]) [^,]{2,40}), (?:c['’]|ce n['’])est pas (?:pour moi|mon truc)"),
            r"Je n'aime pas l\1",
        ),
        (re.compile(r"\b[Mm]oi,? c['’]est (?=[A-ZÀ-Ý]\w+\b(?! qu))"), "je m'appelle "),
        (
            re.compile(r"\b([Jj]e suis (?!all|rest|rentr|pass|arriv)\w+(?: \w+){0,2}) (chez [A-Z])"),
            r"\1 ; je travaille \2",
        ),
    ],
    personal=re.compile(
        rf"\b(?:je?|jsuis|chuis?|moi|m[oae][ns]?|nous|notre|nos|on|il|elle|allergique|intolerante?|{PROJECT})\b"
    ),
    joint=re.compile(
        r",? (?:(?P<reason>parce que|car|puisque)|et|mais|donc|alors(?! qu)) |, (?!c'est|ce sont)| ?[;:] "
        r"| -+ |\.\.\. ?|… ?"
        r"|, (?=c'est (?:vraiment|trop|super|genial|pas|bien|un peu|grave|possible|quoi|normal|top|dur)\b)"
    ),
    filler=re.compile(rf"(?:{_FILLER}(?:[ ,!.]+|$))+"),
    heading=re.compile(
        rf"\b(?:savoir|precision|info|contexte|note|rappel|question|detail|moi)s?$|^{_FILLER}$"
    ),
    lead=re.compile(
        rf"(?:{TIME}|a cause d\w*|en raison d\w*|quand(?! est)|lorsqu\w*|pour|dans|en|au|a|chez|depuis|chaque"
        r"|tous les|le (?:matin|soir|week-end))\b"
    ),
    inline_lead=re.compile(
        rf"(?:{TIME}|maintenant|desormais|le (?:matin|soir|week-end)"
        r"|(?:au|pour le|chez|chaque|tou(?:te)?s les) \w+) (?=(?:je|j|on|nous|mon|ma)\b)"
    ),
    unscoped=re.compile(rf"(?:{TIME}|maintenant|desormais|a cause|en raison|depuis)\b"),
    unreal=re.compile(
        r"(?:si|s'il|meme si|au cas ou|peut-etre|un jour|par exemple|mettons|selon|d'apres)\b"
        r"|.*\b(?:dit|ecrit|pretend|demande)$"
    ),
    aside=re.compile(rf"(?:{_REQUEST}|je|j|on|nous|c|ca|ce|il|elle|ils|elles|mdr|lol|trop|vivement)\b"),
    listener=re.compile(r"\b(?:tu|toi|te|ton|ta|tes|votre|vos)\b|(?<!rendez-)\bvous\b|\bt'"),
    pointer=re.compile(
        r"\b(?:ca|cela|ceci|celui|celle|ceux|ici|la-bas)\b"
        r"|\b(?:ce|cet|cette|ces)\b(?! (?:matin|soir|week|ete|hiver|annee|semaine|mois|moment|projet|qu))"
    ),
    pronoun=re.compile(r"\b(?:il(?! y a)|elle|ils|elles|lui|eux|leur|sa|ses)\b"),
    person=re.compile(r"(?:elle|il)(?= (?!y |faut|fait|pleut|me |est (?:temps|tard|possible|\d)))"),
    relative=clauses.MENTIONED_RELATIVE,
    refer=lambda match: f"{'ma' if match[0].startswith(('ma', 'une')) else 'mon'} {match['kin']}",
    frequency=re.compile(
        r"\b(?:chaque|tous les|toutes les|fois par|le (?:matin|soir|week-end|\w+di|dimanche))\b"
    ),
    object_end=re.compile(r"[,;:]|(?<!^)\b(?:pour|avec|dans|que|qui|quand|mais|parce|depuis)\b"),
    value_end=re.compile(
        r"[;:(!?]|\.(?: |$)| - |,?(?<! le) (?:parce qu\w*|car|a cause|mais|donc|au lieu|plutot qu\w*"
        rf"|et (?:je|j)|maintenant|desormais|aussi|depuis|du tout|{TIME})\b"
    ),
    empty_words=EMPTY,
    nouns=NOUNS,
)
