"""How the work goes, judged by tool runs and by the user's words."""

import re

from langgraph_souvenir.core.affect import Outcome
from langgraph_souvenir.core.extraction.actions import Action, failed, only_reads
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.text.terms import fold

_READ = 2_000

_PRAISE = re.compile(
    r"^\W*(?:(?:oh|wow|ok|yes|oui|thanks|merci)\W+)?(?:(?:that|this|it)(?:'s| is| was| looks) |c'est )?"
    r"(?:perfect|excellent|brilliant|awesome|amazing|fantastic|great|parfait|genial|super|nickel|impeccable|top)"
    r"\s*(?:[,.!]|$|thank|merci)"
    r"|\b(?:well done|(?:good|great|nice|excellent) (?:job|work|catch)\s*(?:[,.!]|$|on\b)|you nailed it"
    r"|(?:that|it|this) (?:works|worked)(?: now| great| perfectly| well)?\s*(?:[,.!]|$)|that (?:fixed|did) it"
    r"|(?:exactly|just) what i (?:wanted|needed)|you(?:'re| are) (?:the best|a lifesaver|brilliant|a genius)"
    r"|thanks? (?:you )?(?:so much|a lot)|bravo|bien joue|(?:bon|beau) (?:travail|boulot)|merci beaucoup"
    r"|ca (?:marche|fonctionne)\b|exactement ce qu)"
)
_FRUSTRATION = re.compile(
    r"\b(?:still (?:not working|broken|fail\w*|wrong|crash\w*|does ?n[o']t|is ?n[o']t)|wtf|ffs|a+r+gh+|u+gh+"
    r"|(?:it|this|that) (?:does ?n[o']t|did ?n[o']t|won't) work"
    r"|(?:broke\w*|fail\w*|wrong|crash\w*)(?: it)? again"
    r"|you (?:broke|ruined|ignored|keep \w+ing (?:the same|it wrong))"
    r"|you(?:'re| are) (?:not listening|useless)"
    r"|i (?:already|just) (?:told you|said)|how many times (?:do|have|must)|not what i (?:asked|wanted|said)"
    r"|(?:this|that|it)(?:'s| is) (?:so |really |getting )?(?:useless|ridiculous|frustrating|annoying|wrong)"
    r"|i(?:'m| am) (?:so |really |getting )?(?:frustrated|fed up|annoyed)|waste of (?:my )?time"
    r"|(?:marche|fonctionne) (?:toujours |encore )?(?:pas|plus)|j'en ai (?:marre|assez)|n'importe quoi\s*[.!]"
    r"|je (?:te |vous )?l'ai deja dit|pas (?:du tout )?ce que j'ai demande|ca m'(?:enerve|agace)|ras le bol"
    r"|c'est (?:encore |toujours )?(?:nul|faux|casse|penible|agacant)\b|tu as (?:tout )?casse)"
)
_UNMEANT = re.compile(
    r"\b(?:if|unless|whether|suppose|how|until|sure|not|never|hardly|comment|que|si|s'il|pas|jamais)\b|n't\b"
)


def outcome_of_run(action: Action) -> Outcome | None:
    """Judge a tool run as a failure or a success. One that only reads is no success."""
    return "failure" if failed(action) else None if only_reads(action) else "success"


def outcome_of_words(text: str) -> Outcome | None:
    """Praise or frustration in a user's own words, English or French: not quoted, supposed or denied."""
    said = [fold(sentence) for sentence in own_sentences(text[:_READ])]
    if any(_is_meant(_FRUSTRATION, sentence) for sentence in said):
        return "frustration"
    praised = any(_is_meant(_PRAISE, sentence) for sentence in said if not sentence.endswith("?"))
    return "praise" if praised else None


def _is_meant(pattern: re.Pattern[str], sentence: str) -> bool:
    found = pattern.search(sentence)
    return found is not None and not _UNMEANT.search(sentence[: found.start()].rpartition(",")[2])
