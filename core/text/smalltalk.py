"""Telling a message that says nothing from one that is worth storing or searching for."""

import re
from collections.abc import Iterable

from langgraph_souvenir.core.text.stopwords import (
    ENGLISH,
    FRENCH,
    MEANINGFUL_IN_ENGLISH,
    MEANINGFUL_IN_FRENCH,
)
from langgraph_souvenir.core.text.terms import is_french, words

# A message is small talk when nothing is left of it without these formulas and stop words.
_FORMULAS = re.compile(
    r"""\b(?:
    (?:good|nice|great|lovely|wonderful)\ (?:morning|afternoon|evening|night|day|one|weekend|job|work|luck
        |point|idea|stuff|to\ (?:know|hear|see|meet|chat|talk)|talking|chatting|weather)(?:\ today)?
    |how\ (?:are|r|have|ve)\ (?:you|u|things)(?:\ (?:doing|been|going))?
        (?:\ (?:today|lately|this\ (?:morning|afternoon|evening)))?
    |how\ (?:s|is|was)\ (?:it|everything|life|your\ (?:day|weekend))(?:\ going)?(?:\ today)?
    |hope\ (?:you|all|everything)\ (?:are|re|is|s)\ (?:doing\ )?(?:well|good|ok)
    |(?:i\ (?:am|m)\ )?doing\ (?:well|good|great|fine)|what\ s\ (?:up|new)|long\ time\ no\ see
    |(?:see|catch|talk\ to|talk|speak)(?:\ (?:you|ya|u))?\ (?:later|soon|tomorrow|around|next\ time)
    |see\ (?:you|ya|u)|i\ see|take\ care|(?:be\ )?right\ back|one\ (?:sec|second|moment|minute)
    |(?:hold|hang)\ on
    |(?:for\ )?(?:all\ )?(?:your|the)\ (?:help|time|patience)|a\ (?:lot|ton|million|bunch)|so\ much|very\ much
    |got\ it|(?:sounds|looks)\ (?:good|great|fine|like\ a\ plan)|makes\ sense|fair\ enough|never\ mind
    |that\ (?:helps|helped|works|worked)|no\ (?:problem|worries)|my\ (?:pleasure|bad)|of\ course|well\ done
    |go\ (?:on|ahead)|keep\ going|(?:happy|glad)\ (?:to|i\ could)\ help
    |(?:anything|something)\ else(?:\ (?:i\ can\ (?:help|assist|do)|comes\ up))?|let\ me\ know|need\ anything
    |how\ (?:can|may)\ i\ (?:help|assist)(?:\ you)?(?:\ today)?|keep\ (?:that|it|this)\ in\ mind
    |(?:can|could|will)\ you\ help|i\ (?:need\ help|have\ a\ (?:quick\ )?question|(?:am|m)\ back)
    |what\ time\ is\ it
    |(?:how|what)\ (?:s|is)\ the\ weather(?:\ like)?(?:\ today)?|(?:peux\ tu|pouvez\ vous|tu\ peux)\ m\ aider
    |i\ (?:ll|will)\ remember|(?:comment\ )?(?:ca\ va|vas\ tu|allez\ vous|tu\ vas)(?:\ aujourd\ hui)?
    |(?:bon|bonne)\ (?:journee|soiree|nuit|week\ end|courage|idee|chance)|quoi\ de\ neuf|au\ revoir|de\ rien
    |a\ (?:plus(?:\ tard)?|demain|bientot|tout\ a\ l\ heure)|ca\ (?:marche|roule)|bien\ (?:sur|recu|joue)
    |n\ hesite[sz]?\ pas|autres?\ (?:chose|questions?)|(?:any|other|more)\ questions?|feel\ free\ to\ ask
    |pas\ de\ (?:souci|soucis|probleme)|pour\ (?:ton|votre|l)\ aide|s\ il\ (?:te|vous)\ plait|d\ accord
    )\b""",
    re.VERBOSE,
)
_IN_FORMULAS = frozenset(re.findall("[a-z]+", _FORMULAS.pattern))
_FILLER = """
ok okay oki k kk yes yeah yep yup ya no nope nah sure fine good great nice cool awesome perfect excellent
amazing wonderful brilliant lovely sweet neat right alright exactly indeed agreed absolutely definitely
totally true correct interesting funny helpful thanks thank thx ty tysm cheers many much appreciate
appreciated please pls sorry oops welcome np hi hello hey heya hiya yo howdy greetings sup morning
bye goodbye goodnight
ciao later lol lmao rofl omg wow oh ah aw ugh um uh huh hm mm meh yay woah whoa brb afk ttyl gtg idk nvm btw
noted understood gotcha done continue anyway anytime well maybe mate buddy friend u heartbeat ping pong
oui ouais non nan merci beaucoup bien bon super genial parfait top nickel chouette dac daccord bonjour bonsoir
salut coucou mdr ptdr bref voila bah ben euh pardon desole desolee entendu compris note exactement stp svp
bravo mille infiniment
"""
# Thanks, greetings and farewells: unlike "yes" or "fine", they answer no question.
_COURTESIES = """
thanks thank thx ty tysm cheers appreciate appreciated welcome np hi hello hey heya
hiya howdy greetings bye goodbye goodnight merci bonjour bonsoir salut coucou
plaisir prie gracias hola adios danke dank gern gerne hallo tschuss moin servus
grazie ciao prego obrigado obrigada ola tchau bedankt hoi doei dzieki dziekuje
tesekkurler merhaba tack hej спасибо привет пожалуйста 谢谢 你好 不客气 再见 ありがとう どういたしまして
こんにちは 감사합니다 شكرا
"""
# What stands beside them in other languages.
_FOREIGN_FILLER = """
muchas muchisimas nada buenos buenas dias tardes noches hasta luego pronto vale si por todo gusto
placer mucho vielen bitte schon sehr geschehen dir ihnen guten morgen tag abend nacht bis bald
wiedersehen wie gehts geht alles klar ja nein buongiorno buonasera arrivederci figurati gentilissimo
muito bom boa dia tudo bem ate logo sim graag gedaan wel hoor tot ziens bardzo prosze cok ederim
большое здравствуите пока ございます ございました
"""
_COURTEOUS = frozenset(words(_COURTESIES))
_EMPTY = frozenset([*_FILLER.split(), *words(_FOREIGN_FILLER)]) | _COURTEOUS | ENGLISH | FRENCH
_YES_OR_NO = frozenset(
    words("yes yeah yep yup sure please pls no nope nah oui ouais volontiers non si ja nein")
)
_STRETCHED = re.compile(r"(\D)(?=\1)")
_LAUGHTER = re.compile(r"(?:h[aei]){2,}h?")
# Stop words alone can still ask something of the memory.
_ABOUT_SELF = re.compile(
    r"\b(?:who (?:am i|i am)|(?:about|on) me|qui suis je|je suis qui|(?:sur|de) moi|were we|en etait)\b"
)
_NAME = re.compile(r"\b(?:US|IT|WHO|UN|LA)\b|(?<=[a-z] )(?:Will|Don)\b(?!['’]t)")  # spelt like stop words
_LONGEST = 200


def is_small_talk(text: str) -> bool:
    """Tell whether a text is only a greeting, thanks, an acknowledgement or emoji, or is empty."""
    if len(text) > _LONGEST:
        return not any(character.isalnum() for character in text)
    found = words(text)
    for word in found:
        if word not in _IN_FORMULAS and not is_filler(word):
            return False
    plain = " ".join(found)
    left = _FORMULAS.sub(" ", plain).split()
    if not all(map(is_filler, left)) or _ABOUT_SELF.search(plain):
        return False
    meaningful = MEANINGFUL_IN_FRENCH if is_french(text) else MEANINGFUL_IN_ENGLISH
    return meaningful.isdisjoint(left) and (text.isupper() or not _NAME.search(text))


def is_courtesy(text: str) -> bool:
    """Tell whether the text is small talk that neither answers nor asks: "thanks", "how are you?"."""
    if not is_small_talk(text):
        return False
    found = words(text)
    if text.rstrip().endswith("?"):
        return _FORMULAS.search(" ".join(found)) is not None
    return not found or (_YES_OR_NO.isdisjoint(found) and has_courtesy(found))


def has_courtesy(found: Iterable[str]) -> bool:
    """Tell whether one of these folded words thanks or greets, in any of a dozen languages."""
    return not _COURTEOUS.isdisjoint(found)


def is_filler(word: str) -> bool:
    """Tell whether a folded word is a stop word, an interjection or laughter."""
    return word in _EMPTY or _STRETCHED.sub("", word) in _EMPTY or _LAUGHTER.fullmatch(word) is not None
