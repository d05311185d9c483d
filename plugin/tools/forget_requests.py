"""Tells a request to delete a memory from a request to delete something else, in English and French.

A request is a verb of removal, addressed to the assistant, whose object is information. Each part is
judged alone, by a class of words, so any wording that combines them passes. What is unknown is refused.
"""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.text.terms import fold, spellings, terms


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split()).replace('_', ' ')})\b")


# The verb. One can only forget information, but one can remove anything.
_NO_MORE = (
    r"(?:stop|quit|no_longer|never|(?:do|should|rather_you_did)_?n_?o?t|(?:arret|cess)e[rz]?_de|ne|plus|pas)"
)
_TO_YOU = r"(?:_(?:want|need|you|u|to|be|veux|plus|pas|que|tu|vous|te))*"
_FORGET = _any_of(rf"""
    forget(?:ting)? forgotten un(?:learn|remember|know) oubli(?:e[rsz]?|iez)?
    {_NO_MORE}{_TO_YOU}_(?:remember\w*|know(?:ing)?|stor(?:e|ed|ing)|reti[e]ns|reten\w+|sach\w+|souv\w+|memoris\w+)
""")
_REMOVE = _any_of(rf"""
    (?:delet|eras|remov|wip|purg|eliminat|expung|nuk|strik)(?:e|ed|ing)
    (?:clear|discard|ditch|trash)(?:ed|ing)? (?:drop|scrub|scrap|bin|strip)(?:[pbn](?:ed|ing))? scratch lose
    unsave get(?:ting)?_rid_of (?:tak(?:e|en|ing)|throw|cross)(?=(?:_\w+){{0,6}}_(?:off|out|away)\b)
    (?:effac|supprim|retir|enlev|vir|zapp|elimin)(?:e|es|er|ez|iez|ee)
    {_NO_MORE}{_TO_YOU}_(?:keep\w*|sav(?:e|ed|ing)|hav(?:e|ing)|hold\w*|gard\w+|conserv\w+)
""")
_OFTEN_MISSPELT = ("forget", "delete", "remove", "oublie", "supprime", "efface", "memory", "memoire")
_FORGET_ELSEWHERE = re.compile(
    r"(?:^|[,;:] |(?:bitte|por favor) )(?:olvida|vergiss|dimentica|esquec|vergeet)"
    r"|(?<!не )забуд|(?<![别要])(?:忘记|忘掉)|忘れてく|잊어 ?[줘주]"
)
# What stands before the verb: who is to do it, and whether it is asked for at all.
_NOT_ASKED = _any_of("""
    not t dont didnt cant wont never without n(?=_?$) ne pas jamais how why when where did comment pourquoi
    (?:can|could|should|do|shall)_i what_(?:if|happens) est_ce_que_je (?:have|ve|as|avez)(?=_?$)
    (?:you|u)_(?:always|keep|often|might) ^(?:do|does|have|has)_(?:you|u) ^if_(?:i|you(?!_c))
""")
_REPROACH = re.compile(r"\b(?:you|u|tu|vous) (?:do ?n ?o?t|never|no longer|ne)\b|\bdo ?n ?o?t (?:you|u)\b")
_YOU = _any_of("you u ya tu vous")
_WISH = _any_of("want like need prefer rather be possible veux voudrais aimerais souhaite")
_POLITE = _any_of("kindly go_ahead feel_free lets let_s actually also completely permanently veuillez faut")
_SUBJECT = _any_of("i we he she they it my to je j on il elle")
# What follows it: the object, and the place to take it from.
_MEMORY = _any_of(r"""
    (?:your|ur)_(?:\w+_){0,2}?(?:memor(?:y|ies)|notes|records?|brain|mind|head|files_(?:on|about)_me)
    (?:from|in|off|of)_(?:the_)?memory(?!_\w) my_profile(?!_(?:pic\w*|photo|page|on)) on_(?:file|record)
    (?:what|\w*thing|whatever|all)_(?:that_)?(?:you|u)_(?:ve_|have_)?(?:know|remember\w*)
    (?:ta|votre|en)_memoire (?:tes|vos)_(?:souvenirs|notes) mon_profil ce_que_(?:tu_sais|vous_savez)
""")
_WAS_TOLD = _any_of(r"""
    i_(?:\w+_){0,2}?(?:said|told|mentioned|shared|gave) (?:told|tell|telling)_(?:you|u) about_me remember\w*
    (?:you|u)_(?:\w+_){0,2}?(?:know|knowing|have|saved|stored|noted|learn\w+|got|keep\w*) stored private
    personal (?:ai|avais|viens_de)_(?:\w+_)?(?:dit|dire|raconte|parle|confie) sur_moi sach\w+ retenu note
    enregistre prive
""")
_ANYTHING = _any_of("what whatever everything anything all tout rien ce_qu?e?")
_INFORMATION = _any_of("""
    memor(?:y|ies) facts? info\\w* details? mentions? references? traces? rules? instructions? preferences?
    notes? records? data things? stuff bits? parts?
    souvenirs? infos? donnees? regles? consignes? truc histoire passage
""")
_ATTRIBUTE = _any_of("""
    (?:sur|nick)?name address number phone mobile e_?mail birthday birth dob age salary income weight
    location city town postcode employer job diagnosis condition allerg\\w+ medications? religion details
    info\\w* data preferences? (?:pre)?nom adresse numero telephone naissance salaire poids ville employeur
    coordonnees donnees
""")
_ARTEFACT = _any_of("""
    files? folders? director(?:y|ies) orders? cart basket bookings? reservations? appointments? calendar
    accounts? subscriptions? emails messages photos? documents? docs? drafts? tables? rows? columns?
    database logs? code branch(?:es)? commits? tickets? lists? form resume cv slides? leaks? cards? cache
    fichiers? dossiers? commandes? panier agenda calendrier compte abonnement mails brouillon liste lignes?
""")
_PLACE = _any_of(r"from off out_of in on(?!_me) dans d[eu]_(?:ce|cet|cette)")
_NOUN_ENDS = _any_of("""
    about regarding that which where i you u from off out of in on for to with sur de du des d que qu dans
""")
_POINTS_BACK = re.compile(r"(?:all |tout )?(?:that|this|it|them|those|ca|cela|le|la|les)?(?: one)?")
_FOR_NOW = _any_of(
    "for_(?:now|today|(?:a|the)_(?:sec|second|min|minute|moment|while|bit)) pour_(?:l_instant|le_moment)"
)
_CLAUSE = re.compile(
    r"[,;.!?…]+(?:\s|$)|: | - |\b(?:and|but|so|then|please|pls|plz|et|mais|puis|stp|svp)\b| n "
)


def asks_to_forget(sentences: Sequence[str], record: Record, *, is_topic: bool) -> bool:
    """Tell whether the user's own sentences in one message ask to delete a memory that may be this record.

    Args:
        is_topic: The record was just spoken of, so that "delete that" can mean it.
    """
    if any(_FORGET_ELSEWHERE.search(fold(sentence)) for sentence in sentences):
        return True
    parts = (part for sentence in sentences for part in _CLAUSE.split(fold(sentence)))
    clauses = [" ".join(map(_respelt, found)) for part in parts if (found := re.findall(r"\w+", part))]
    return any(_is_request(n, clauses, record, is_topic) for n in range(len(clauses)))


def subject_of(sentence: str) -> str:
    """Return what a request is about: its words without those of asking."""
    text = " ".join(re.findall(r"\w+", fold(sentence)))
    for words in (_MEMORY, _WAS_TOLD, _FORGET, _REMOVE, _ANYTHING, _INFORMATION, _POLITE):
        text = words.sub("", text)
    return "" if is_small_talk(text) else " ".join(text.split())


def _is_request(number: int, clauses: Sequence[str], record: Record, is_topic: bool) -> bool:
    clause, others = clauses[number], " , ".join([*clauses[:number], *clauses[number + 1 :]])
    if not (verb := _FORGET.search(clause) or _REMOVE.search(clause)):
        return False
    lead, rest = clause[: verb.start()].strip(), clause[verb.end() :].strip()
    if _NOT_ASKED.search(lead) or _REPROACH.search(clause[: verb.end()]) or _FOR_NOW.search(rest):
        return False
    is_order = bool(_YOU.search(lead)) or (is_small_talk(_POLITE.sub("", lead)) and not _SUBJECT.search(lead))
    is_order = is_order or bool(_YOU.search(verb[0])) or verb[0].endswith("stored")
    if _MEMORY.search(clause):
        return is_order or bool(_WISH.search(lead)) or not _SUBJECT.search(lead)
    if not is_order and not _WISH.search(lead):
        return False
    if verb[0].endswith(("ed", "en")) and not rest:  # "I want my number deleted"
        rest = _WISH.split(lead.removesuffix(" to be").removesuffix(" be"))[-1].strip()
    if _POINTS_BACK.fullmatch(_without_filler(rest)):
        told = (
            _WAS_TOLD.search(f"{lead} , {others}")
            or _MEMORY.search(others)
            or _is_information(others, record)
        )
        # A bare "forget it" means "never mind".
        is_dismissal = verb.re is _FORGET and " " not in verb[0] and _without_filler(rest) in ("", "it")
        return bool(told or (is_topic and not is_dismissal)) and not _ARTEFACT.search(others)
    if verb.re is _FORGET and is_order and not _ARTEFACT.search(_noun(rest)):
        # "Forget the train, what about a taxi?" only changes the subject.
        moves_on = rest.startswith(("the ", "le ", "la ", "les ")) and any(
            not is_small_talk(later) and not _WAS_TOLD.search(later) for later in clauses[number + 1 :]
        )
        return not moves_on or _is_information(rest, record)
    return _is_information(rest, record)


def _is_information(phrase: str, record: Record) -> bool:
    """Tell whether a noun phrase names something that is known, rather than a thing in the world."""
    noun, is_named = _noun(phrase), _shares_a_word(phrase, record)
    head = noun.rpartition(" ")[2]
    if _ARTEFACT.search(noun):
        return False
    if _WAS_TOLD.search(phrase) and any(
        words.search(noun) for words in (_ANYTHING, _INFORMATION, _ATTRIBUTE)
    ):
        return True
    if _ARTEFACT.search(phrase) and not is_named:
        return False
    about = re.search(r"\b(?:about|regarding|that|of|where|sur|concernant|de|du)\b", phrase)
    if _PLACE.search(phrase[: about.start() if about else None]) or re.search(
        r"\bfrom (?:the|this|my)\b", phrase
    ):
        return False
    if _INFORMATION.fullmatch(head) or _ANYTHING.fullmatch(noun):
        is_of_memory = re.match("memor|souvenir|fact", head) or (
            about and re.search(r"\b(?:my|i|mon|ma|mes)\b", phrase)
        )
        if is_named or is_of_memory or (record.kind == "procedural" and len(noun.split()) <= 2):
            return True
    if not re.match(r"(?:all )?(?:my|our|mon|ma|mes|notre|nos) ", noun):
        return is_named and bool(_ATTRIBUTE.fullmatch(head)) and "mail" not in head
    claim = record.claim
    is_its_attribute = claim is not None and claim.single and head in fold(claim.attribute).split()
    is_health = is_named and record.category == "health"
    return bool(_ATTRIBUTE.fullmatch(head) or phrase.endswith("of birth") or is_its_attribute or is_health)


def _noun(phrase: str) -> str:
    """Return a phrase up to the word that it is about: "the old note" of "the old note on my desk"."""
    phrase = re.sub(r"^(?:about|out|off|away|plus|pas) ", "", _without_filler(phrase))
    end = _NOUN_ENDS.search(phrase, len(re.match(r"(?:ce qu\w*|\w*)", phrase)[0]))  # type: ignore[index]
    return phrase[: end.start() if end else None].strip()


def _without_filler(phrase: str) -> str:
    ending = (
        r"(?:\b(?:now|too|again|any ?more|for (?:me|good)|thanks|thx|asap|entirely|completely|merci) ?)+$"
    )
    return re.sub(ending, "", phrase).strip()


def _shares_a_word(phrase: str, record: Record) -> bool:
    return not set(terms(record.text)).isdisjoint(form for forms in spellings(phrase) for form in forms)


def _respelt(word: str) -> str:
    """Mend a dropped or swapped letter in a word that requests hinge on. "Forgot" is no slip of that kind."""
    near = get_close_matches(word, _OFTEN_MISSPELT, n=1, cutoff=0.8) if len(word) > 4 else []
    is_slip = near and len(word) <= len(near[0]) and set(word) <= set(near[0]) and word != "forgot"
    return near[0] if is_slip and word not in ("forge", "forte") else word
