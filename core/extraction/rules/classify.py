"""What kind of fact a clause states: its rule, category, claim and date."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from langgraph_souvenir.core.extraction.rules.candidates import Candidate
from langgraph_souvenir.core.extraction.rules.clauses import Clause, Predicate, parse
from langgraph_souvenir.core.extraction.rules.filters import is_lasting
from langgraph_souvenir.core.extraction.rules.labels import labelled
from langgraph_souvenir.core.languages import Language, Rule, word_set
from langgraph_souvenir.core.records import Claim
from langgraph_souvenir.core.text.dates import find_periods
from langgraph_souvenir.core.text.terms import fold_in_place

_ONE_VALUED = {"name", "age", "home", "employer", "job", "car", "diet", "manager", "marital status"}
_CATEGORY_OF = {"job": "work", "employer": "work", "address": "home", "budget": "constraint"}
_CATEGORY_OF |= dict.fromkeys(["manager", "doctor", "dentist", "landlord"], "relation")
_CATEGORY_OF |= dict.fromkeys(["birthday", "age", "pronouns", "nickname", "timezone", "language"], "identity")
_NAMING = Rule("bare_name", re.compile(""), "identity", "name")
_NEAR = timedelta(days=200)


def classify(
    clause: Clause, said_at: datetime, *, subject: str = "", lenient: bool = False
) -> Candidate | None:
    """Return the fact that a clause states, or None.

    `subject` is read in front of a clause that lacks one. `lenient` skips the test of whether it lasts.
    """
    language, words = clause.language, subject + clause.sentence[clause.body : clause.end]
    # A setting may be a statement itself: "As a nurse, ..."
    has_setting = not subject and clause.start < clause.body
    if not (predicate := (has_setting and parse(clause.text, language)) or parse(words, language)):
        return None
    for rule, match in _matches(predicate, words, language):
        if not rule.category:
            break
        date = date_of(clause.text, language, said_at, rule.category)
        if (
            rule is _NAMING
            or (lenient and rule.needs in ("", "detail"))
            or is_lasting(clause, predicate, rule, date, said_at)
        ):
            claim = _claim(rule, match, predicate, clause)
            is_old = (date and date.year < said_at.year - 1) or language["long_ago"].search(clause.folded)
            if claim and is_old and language["past"].match(predicate.words):  # it need not be the latest
                claim = replace(claim, single=False) if claim.single else None
            fact = labelled(clause.text, _category(rule, predicate, claim), claim, rule.name)
            return replace(fact, occurred_at=date)
    return None


def date_of(text: str, language: Language, said_at: datetime, category: str) -> datetime | None:
    """Return the date that a fact names. One that recurs, or whose year is in doubt, gives None."""
    folded = fold_in_place(text)
    if not (behind := find_periods(text, relative_to=said_at)) and category not in ("plan", "goal"):
        return None
    ahead = find_periods(text, relative_to=said_at, ahead=True)
    if len(ahead) != 1:
        return None
    before = " ".join(folded[: ahead[0].span[0]].split()[-2:])
    looks_back = language["looks_back"].search(before)
    looks_ahead = not looks_back and (category in ("plan", "goal") or language["looks_ahead"].search(before))
    chosen, other = (ahead[0], behind[0]) if looks_ahead and behind else ((behind or ahead)[0], ahead[0])
    has_tense = (
        looks_ahead
        or looks_back
        or category in ("event", "decision", "note")
        or language["change"].search(folded)
    )
    if category in ("preference", "constraint") or not (has_tense or chosen == other):
        return None  # "I love Paris in June"
    # A day without its year is near. If the tense puts it far away, the tense may mislead.
    is_doubtful = chosen.grain == "day" and chosen != other and abs(chosen.start - said_at) > _NEAR
    is_of_something_else = category in ("event", "decision") and chosen.start > said_at
    return None if is_doubtful or is_of_something_else else chosen.start


def _matches(predicate: Predicate, words: str, language: Language) -> list[tuple[Rule, re.Match[str]]]:
    rules = language.rules["things" if predicate.about == "thing" else "people"]
    found = [(rule, match) for rule in rules if (match := rule.pattern.match(predicate.words))]
    name = language["introduction"].match(words) if predicate.about in ("i", "kin") else None
    if name and not language["not_a_name"].fullmatch(fold_in_place(name["v"])):
        found.insert(
            sum(rule.category in ("health", "relation") and rule.needs != "kin" for rule, _ in found),
            (_NAMING, name),
        )
    return found


def _claim(rule: Rule, match: re.Match[str], predicate: Predicate, clause: Clause) -> Claim | None:
    language, groups, subject = clause.language, match.groupdict(), predicate.subject
    if rule.attribute == "died":
        return Claim("", "died", subject, negated=True)
    if not rule.attribute or not (value := _value(groups["v"], clause)):
        return None
    named = groups.get("a") or ""
    attribute = f"{rule.attribute} {language.synonyms.get(named, named)}".strip("= ")
    single = rule.single and (attribute in _ONE_VALUED or bool(named)) and attribute != "language"
    if attribute == "name" and subject:  # "My manager is Imani" says who the manager is
        subject, attribute, single = "", subject, subject in word_set("only_kin")
    setting = fold_in_place(clause.sentence[clause.start : clause.body]).strip(", ")
    if language["limits_scope"].match(setting):  # what holds "at work" does not undo what holds in general
        attribute = f"{attribute} ({setting})"
    return Claim(subject, attribute, value, single, predicate.negated != rule.negates)


def _value(matched: str, clause: Clause) -> str:
    """Trim a rule's match to the value, and return that as the user spelt it."""
    language, folded = clause.language, fold_in_place(matched)
    start = article.end() if (article := language["article"].match(folded)) else 0
    end = language["value_end"].search(folded, start + 1)
    value = folded[start : end.start() if end else None].strip(" .,!?;:…")
    at = fold_in_place(clause.text).rfind(value)
    return clause.text[at : at + len(value)] if at >= 0 else value


def _category(rule: Rule, predicate: Predicate, claim: Claim | None) -> str:
    if predicate.subject and rule.category not in ("health", "plan", "event"):
        return "relation"
    return _CATEGORY_OF.get(claim.attribute, "fact") if claim and rule.category == "fact" else rule.category
