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
    {_NO_MORE}{_TO_YOU}_(?:remember\w*|know(?:ing)?|stor(?:e|ed|ing)|reti?en\w+|sach\w+|souv\w+|memoris\w+)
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
_REPROACH = _any_of(r"(?<!que_)(?:you|u|tu|vous)_(?:do_?n_?o?t|never|no_longer|ne) do_?n_?o?t_(?:you|u)")
_YOU = _any_of("you u ya tu vous")
_WISH = _any_of("want like need prefer rather be possible veux voudrais aimerais souhaite")
_POLITE = _any_of("kindly go_ahead feel_free lets let_s actually also completely permanently veuillez faut")
_SUBJECT = _any_of("i we he she they it my to je j on il elle")
# What follows it: the object, and the place to take it from.
_MEMORY = _any_of(r"""
    (?:your|ur)_(?:\w+_){0,2}?(?:memor(?:y|ies)|notes|records?|brain|mind|head|files_(?:on|about)_me)
    (?:from|in|off|of)_(?:the_|long_term_)?memory(?!_(?!please|now|for|too)\w) on_(?:file|record)
    my_profile(?!_(?:pic\w*|photo|page|on)) mon_profil (?:ta|votre|en)_memoire (?:tes|vos)_(?:souvenirs|notes)
    (?:what|\w*thing|whatever|all)_(?:that_)?(?:you|u)_(?:ve_|have_)?(?:know|remember\w*|stored|noted)
    ce_que_(?:tu_sais|vous_savez)
""")
_WAS_TOLD = _any_of(r"""
    i_(?:\w+_){0,3}?(?:said|told|shared|gave) (?:told|tell|telling)_(?:you|u) mention\w+ (?:about|on)_me
    (?:you|u)_(?:\w+_){0,2}?(?:know|knowing|have|learn\w+|got|keep\w*|wrote_down) remember\w* stored saved
    noted private personal confidential
    (?:te?|vous)_(?:\w+_){0,2}?(?:dit|dire|raconter?|parler?|confier?) sur_moi sach\w+ retenu note enregistre
    prive perso
""")
_ANYTHING = _any_of("what whatever everything anything all tout rien ce_qu?[ei]?")
_INFORMATION = _any_of(r"""
    (?<!\bs_)memor(?:y|ies) facts? info\w* details? mentions? references? traces? rules? instructions?
    preferences? notes? records? entry things? stuff bits? parts? knowledge
    souvenirs? regles? consignes? truc histoire passage fait
""")
_ATTRIBUTE = _any_of(r"""
    (?:sur|nick)?name address number phone mobile e_?mail birthday birth dob age salary income weight height
    location city town postcode employer job diagnosis condition allerg\w+ medications? meds religion politics
    opinions? views beliefs orientation sexuality gender pronouns nationality details info\w* preferences?
    (?:pre)?nom adresse numero telephone naissance salaire poids ville employeur coordonnees traitement
""")
_OWN_DATA = _any_of("my_(?:personal_|health_|medical_)?data mes_donnees medical_history")
_ARTEFACT = _any_of("""
    files? folders? director(?:y|ies) orders? cart basket bookings? reservations? appointments? calendar
    accounts? subscriptions? emails messages photos? documents? docs? drafts? tables? rows? columns? database
    logs? code branch(?:es)? commits? tickets? lists? form resume cv slides? leaks? cards? cache
    fichiers? dossiers? commandes? panier agenda calendrier compte abonnement mails brouillon liste lignes?
""")
_PLACE = _any_of(r"from off out_of (?:in|on)_(?:the|this|that|my) dans d[eu]_(?:ce|cet|cette)")
_ABOUT_WORDS = r"about regarding concern\w+ related that of where which on(?!_th|_my) sur de du que"
_ABOUT = _any_of(_ABOUT_WORDS)
_NOUN_ENDS = _any_of(f"{_ABOUT_WORDS} i you u from off out in on for to with des d qu dans ce je tu vous")
_PROPOSITION = re.compile(r"(?:that|what|wh\w+|how|que|qu|ou)(?: \w+)? (?:i|im|my|we|je|j|mon|ma|mes)\b")
_FIRST_PERSON = _any_of("i im me my we je j moi mon ma mes")
_POINTS_BACK = re.compile(r"(?:all (?:of )?|tout )?(?:that|this|it|them|those|ca|cela|le|la|les)?(?: one)?")
_FOR_NOW = _any_of(
    "for_(?:now|today|(?:a|the)_(?:sec|second|min|minute|moment|while|bit)) pour_(?:l_instant|le_moment)"
)
_FILLER = re.compile(
    r"^(?:out|off|away|plus|pas) "
    r"|(?:\b(?:now|too|again|any ?more|for (?:me|good)|thanks|thx|asap|entirely|completely|merci) ?)+$"
)
_CLAUSE = re.compile(
    r"[,;.!?…]+(?:\s|$)|: | - | n |\b(?:and|but|so|then|please|pls|plz|et|mais|puis|stp|svp)\b"
    r"|\bs.il (?:te|vous) plait"
)
# "I don't want my name stored" says "don't store my name".
_UNWANTED = re.compile(
    r"\bi (?:do ?n ?o?t|no longer) want (?!you |u )(.+?) (?:to be )?(stored|saved|remembered)\b"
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
    clauses = [_UNWANTED.sub(r"stop storing \1", clause) for clause in clauses]
    return any(_is_request(n, clauses, record, is_topic) for n in range(len(clauses)))


def subject_of(sentence: str) -> str:
    """Return what a request is about: its words without those of asking."""
    text = " ".join(re.findall(r"\w+", fold(sentence)))
    for words in (_MEMORY, _WAS_TOLD, _FORGET, _REMOVE, _ANYTHING, _INFORMATION, _POLITE, _OWN_DATA):
        text = words.sub("", text)
    return "" if is_small_talk(text) else " ".join(text.split())


def _is_request(number: int, clauses: Sequence[str], record: Record, is_topic: bool) -> bool:
    clause, others = clauses[number], " , ".join([*clauses[:number], *clauses[number + 1 :]])
    if not (verb := _FORGET.search(clause) or _REMOVE.search(clause)):
        return False
    lead, rest = clause[: verb.start()].strip(), _FILLER.sub("", clause[verb.end() :].strip()).strip()
    if _NOT_ASKED.search(lead) or _REPROACH.search(clause[: verb.end()]) or _FOR_NOW.search(rest):
        return False
    is_imperative = is_small_talk(_POLITE.sub("", lead)) and not _SUBJECT.search(lead)
    is_order = is_imperative or bool(_YOU.search(clause[: verb.end()])) or verb[0].endswith("stored")
    if _MEMORY.search(clause):
        return is_order or bool(_WISH.search(lead)) or not _SUBJECT.search(lead)
    if not is_order and not _WISH.search(lead):
        return False
    if verb[0].endswith(("ed", "en")) and not rest:  # "I want my number deleted"
        rest = _WISH.split(lead.removesuffix(" to be").removesuffix(" be"))[-1].strip()
    if _POINTS_BACK.fullmatch(rest):
        # A bare "forget it" means "never mind".
        is_dismissal = verb.re is _FORGET and " " not in verb[0] and rest in ("", "it")
        is_meant = _speaks_of_memory(f"{lead} , {others}", record) or (is_topic and not is_dismissal)
        return is_meant and not _ARTEFACT.search(others)
    if verb.re is _FORGET and is_order and not _ARTEFACT.search(_noun(rest.removeprefix("about "))):
        # "Forget the train, what about a taxi?" only changes the subject.
        later = [each for each in clauses[number + 1 :] if not is_small_talk(each)]
        stays_on_it = _speaks_of_memory(f"{rest} , {others}", record) or _FIRST_PERSON.search(rest)
        return not later or bool(stays_on_it)
    return _is_information(rest, record)


def _speaks_of_memory(text: str, record: Record) -> bool:
    is_about_it = _shares_a_word(text, record) and (_INFORMATION.search(text) or _ATTRIBUTE.search(text))
    return bool(_WAS_TOLD.search(text) or _MEMORY.search(text) or is_about_it)


def _is_information(phrase: str, record: Record) -> bool:
    """Tell whether a noun phrase names something that is known, rather than a thing in the world."""
    noun, is_named = _noun(phrase), _shares_a_word(phrase, record)
    french = re.match(r"(?:toute?s? )?(?:mon|ma|mes|l|le|la|les|ce|cette|cet) (\w+)", noun)
    head = french[1] if french else noun.rpartition(" ")[2]
    is_abstract = _ANYTHING.fullmatch(noun) or (_INFORMATION.fullmatch(head) and _INFORMATION.search(noun))
    if _ARTEFACT.search(noun):
        return False
    if _WAS_TOLD.search(phrase) and (is_abstract or _ATTRIBUTE.search(noun) or head in ("data", "donnees")):
        return True
    about = _ABOUT.search(phrase)
    is_elsewhere = _PLACE.search(phrase[: about.start() if about else None])
    if (
        is_elsewhere
        or re.search(r"\bfrom (?:the|this|my)\b", phrase)
        or (_ARTEFACT.search(phrase) and not is_named)
    ):
        return False
    if _PROPOSITION.match(phrase) or _OWN_DATA.search(phrase):
        return True
    if is_abstract:
        is_personal = re.match("memor|souvenir|fact", head) or (about and _FIRST_PERSON.search(phrase))
        if is_named or is_personal or (record.kind == "procedural" and len(noun.split()) <= 2):
            return True
    if not re.match(r"(?:all )?(?:my|our|mon|ma|mes|notre|nos) ", noun):
        return is_named and bool(_ATTRIBUTE.fullmatch(head)) and "mail" not in head
    claim = record.claim
    is_its_attribute = claim is not None and claim.single and head in fold(claim.attribute).split()
    is_health = is_named and record.category == "health"
    return bool(_ATTRIBUTE.fullmatch(head) or phrase.endswith("of birth") or is_its_attribute or is_health)


def _noun(phrase: str) -> str:
    """Return a phrase up to the word that it is about: "the old note" of "the old note on my desk"."""
    first = re.match(r"ce qu\w*|\w+", phrase)
    end = _NOUN_ENDS.search(phrase, first.end() if first else 0)
    return phrase[: end.start() if end else None].strip()


def _shares_a_word(phrase: str, record: Record) -> bool:
    return not set(terms(record.text)).isdisjoint(form for forms in spellings(phrase) for form in forms)


def _respelt(word: str) -> str:
    """Mend a dropped or swapped letter in a word that requests hinge on. "Forgot" is no slip of that kind."""
    near = get_close_matches(word, _OFTEN_MISSPELT, n=1, cutoff=0.8) if len(word) > 4 else []
    is_slip = near and len(word) <= len(near[0]) and set(word) <= set(near[0])
    return near[0] if is_slip and word not in ("forgot", "forge", "forte") else word
