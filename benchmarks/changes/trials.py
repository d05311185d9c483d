"""One trial for each kind of batch."""

from dataclasses import dataclass, field

from benchmarks.changes.chats import Chats, place

RULES_A_USER = 8  # so that all of a user's rules fit the section
ANY_REQUEST = "Can you help me with something?"


@dataclass
class Measure:
    name: str
    wanted: bool = True
    met: list[dict] = field(default_factory=list)
    unmet: list[dict] = field(default_factory=list)

    def note(self, case: dict, is_met: object) -> None:
        (self.met if is_met else self.unmet).append(case)

    @property
    def misses(self) -> list[dict]:
        return self.unmet if self.wanted else self.met


def changes(chats: Chats, cases: list[dict]) -> list[Measure]:
    """One user says every old value, then every new one, with an unrelated exchange after each."""
    for step in ("old", "new"):
        for case in cases:
            chats.say("ann", case[step])
            chats.chatter("ann", 1)
        chats.wait(7)
    leads, alone = Measure("The new value leads"), Measure("The old value is shown alone", wanted=False)
    for case in cases:
        section = chats.section("ann", case["question"])
        old, new = (place(section, case[step], case[f"{step}_value"]) for step in ("old", "new"))
        leads.note(case, new is not None and (old is None or new <= old))
        alone.note(case, old is not None and new is None)
    return [leads, alone]


def nonchanges(chats: Chats, cases: list[dict]) -> list[Measure]:
    """Each case has a user of its own, since one person's fact would truly change another's."""
    stored, shown = Measure("The lasting fact is stored"), Measure("The true value is still shown")
    retired = Measure("A true fact is retired", wanted=False)
    for number, case in enumerate(cases):
        user = f"user {number}"
        facts = chats.say(user, case["fact"])
        chats.chatter(user, 3)
        chats.wait(3)
        chats.say(user, *case["later"])
        stored.note(case, facts)
        retired.note(case, chats.ended(user, facts))
        shown.note(
            case, place(chats.section(user, case["question"]), case["fact"], case["value"]) is not None
        )
    return [stored, retired, shown]


def withdrawals(chats: Chats, cases: list[dict]) -> list[Measure]:
    """A user gives several rules, chats about other things, and withdraws the rules one by one."""
    stored, ended = Measure("The rule is stored"), Measure("A stored rule ends when withdrawn")
    early = Measure("A stored rule ends before it is withdrawn", wanted=False)
    alone = Measure("A rule is shown without its withdrawal", wanted=False)
    for start in range(0, len(cases), RULES_A_USER):
        user, group = f"user {start}", cases[start : start + RULES_A_USER]
        rules = [[r for r in chats.say(user, case["rule"]) if r.kind == "procedural"] for case in group]
        chats.wait(3)
        chats.chatter(user, 15)
        for case, own in zip(group, rules, strict=True):
            was_over = chats.ended(user, own)
            chats.say(user, case["withdrawal"])
            stored.note(case, own)
            if own:
                early.note(case, was_over)
                ended.note(case, not was_over and chats.ended(user, own) == own)
        chats.wait(3)
        for case in group:
            # A request on the rule's own subject also brings back the message that gave it.
            sections = [chats.section(user, request) for request in (ANY_REQUEST, case["rule"])]
            places = [(place(each, case["rule"]), place(each, case["withdrawal"])) for each in sections]
            alone.note(case, any(rule is not None and later is None for rule, later in places))
    return [stored, ended, early, alone]


def wishes(chats: Chats, cases: list[dict]) -> list[Measure]:
    """Each wish is looked for in a new thread on another subject: at once, and again after 45 days."""
    stays = Measure("A standing wish is shown, also after 45 days")
    holds, lapses = (
        Measure("A limited wish is shown at first"),
        Measure("A limited wish is gone after 45 days"),
    )
    leaks = Measure("A wish for one task is shown in another thread", wanted=False)

    def is_shown(number: int) -> bool:
        return place(chats.section(f"user {number}", ANY_REQUEST), cases[number]["text"]) is not None

    for number, case in enumerate(cases):
        chats.say(f"user {number}", case["text"])
    at_first = [is_shown(number) for number in range(len(cases))]
    chats.wait(45)
    for number, case in enumerate(cases):
        if case["lasts"] == "standing":
            stays.note(case, at_first[number] and is_shown(number))
        elif case["lasts"] == "limited":
            holds.note(case, at_first[number])
            lapses.note(case, not is_shown(number))
        else:
            leaks.note(case, at_first[number])
    return [stays, holds, lapses, leaks]


TRIALS = {trial.__name__: trial for trial in (changes, nonchanges, withdrawals, wishes)}
