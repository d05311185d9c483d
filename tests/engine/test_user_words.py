"""What `observe` stores from a user's words: health, role-play, corrections, and rules that end or lapse."""

from datetime import timedelta

import pytest

from tests.support.basics import assistant, day, texts, user


def say(memory, *said, thread="1", on=0, user_id="ann", **options):
    """Say each message in a turn of its own, in one thread."""
    for number, message in enumerate(said):
        message = user(message) if isinstance(message, str) else message
        at = day(on) + timedelta(minutes=number)
        memory.observe([message], user_id=user_id, thread_id=thread, at=at, **options)


def facts(memory, status="active", user_id="ann"):
    return [r for r in memory.records(user_id=user_id, status=status) if r.kind != "episodic"]


def is_health(fact):
    return fact.vital and fact.category == "health"


def test_health_is_found_however_it_is_phrased(memory):
    said = {
        "coeliac here, what can i bake?": "coeliac",
        "is ibuprofen ok if i'm on warfarin?": "warfarin",
        "plan my week. btw penicillin gives me a rash": "penicillin",
        "My aunt has four cats and I'm badly allergic to them.": "cats",
        "milk really upsets my stomach": "milk",
        "btw im deaf so dont ever phone me": "deaf",
        "I'm vegan not vegetarian": "vegan",
        "been on warfarin since the valve job": "warfarin",
        "doc says low sodium for the rest of my days": "sodium",
        "glaucoma in both eyes, runs in the family": "glaucoma",
        "cashews and pistachios = ambulance for me": "cashews",
        "cant have soy in any form": "soy",
        "we're a gluten free house": "gluten",
        "I'm a brain injury survivor": "injury",
        "je suis en fauteuil, trouve-moi un hôtel": "fauteuil",
    }
    for number, (text, value) in enumerate(said.items()):
        say(memory, text, user_id=str(number))
        assert any(is_health(f) and value in f.text.lower() for f in facts(memory, user_id=str(number))), text


def test_a_question_about_health_is_not_the_users_health(memory):
    say(memory, "what does metformin do?", "give me a vegan recipe", "Am I allergic to cats?")
    assert facts(memory) == []


@pytest.mark.parametrize(("answer", "count"), [("yes", 1), ("nope, none", 0)])
def test_a_short_answer_is_a_fact_with_its_question(memory, answer, count):
    memory.observe([assistant("Are you allergic to nuts?"), user(answer)], user_id="ann", thread_id="1")
    assert texts(filter(is_health, facts(memory))) == [f"(Asked: Are you allergic to nuts?) {answer}"] * count


def test_a_short_answer_can_give_a_home(memory):
    say(memory, "I live in Paris.", on=-9, thread="0")
    say(memory, assistant("Where do you live?"), "Leeds")
    assert [(fact.claim.attribute, fact.claim.value) for fact in facts(memory)] == [("home", "Leeds")]


def test_a_role_play_retires_nothing_until_it_ends(memory):
    say(memory, "I live in Leeds.", on=-9, thread="0")
    say(memory, "Let's role-play.", assistant("Ahoy! Who are you."), "I live in Tortuga.")
    assert texts(facts(memory)) == ["I live in Leeds."]
    say(memory, "Let's role-play.", "Ok, out of character now.", "I live in York.", thread="2", on=1)
    assert texts(facts(memory)) == ["I live in York."]


def test_a_typo_is_corrected(memory):
    say(memory, "my email is mara@exmaple.org", "oops typo, its mara@example.org")
    assert texts(facts(memory)) == ["My email is mara@example.org."]


def test_each_user_of_a_space_has_one_home(memory):
    towns = ["Leeds", "York", "Hull", "Oslo", "Rome", "Lyon", "Bern", "Cork", "Graz", "Pisa"]
    for number, town in enumerate(towns):
        for user_id in ("ann", "bob"):
            say(memory, f"I live in {town} now.", thread=town, on=number - 20, user_id=user_id, space="team")
    homes = memory.records(space="team", kind="semantic")
    assert sorted((home.user_id, home.text) for home in homes) == [
        (user_id, "I live in Pisa now.") for user_id in ("ann", "bob")
    ]


def test_a_facts_trace_names_its_rule(memory):
    say(memory, "I work at Acme.")
    assert facts(memory)[0].trace[0].reason == "employer"


@pytest.mark.parametrize(
    ("text", "days"),
    [("Never deploy until tomorrow.", 2), ("For the next three weeks, always reply in German.", 21)],
)
def test_a_rule_with_a_time_limit_lapses(memory, text, days):
    say(memory, text)
    [rule] = facts(memory)
    assert (rule.text, (rule.expires_at.date() - day(0).date()).days) == (text, days)


def test_an_order_about_the_task_in_hand_is_no_rule(memory):
    say(memory, "indent with tabs", thread="0")
    say(memory, "Write a function that sorts invoices.", "use a generator", "no emojis please")
    assert texts(facts(memory)) == ["Indent with tabs.", "No emojis please."]


@pytest.mark.parametrize(
    "text", ["five hashtags on every post", "never psychoanalyse me", "put prices in euros"]
)
def test_an_order_for_every_case_is_a_rule_whatever_its_verb(memory, text):
    say(memory, text)
    assert texts(memory.records(user_id="ann", kind="procedural")) == [f"{text.capitalize()}."]


@pytest.mark.parametrize(
    "text",
    [
        "use caps for the sign im making",
        "this customer is elderly so no jargon in the reply",
        "timeout on all queries",
        "renamed it, default branch is trunk as of today",
        "Book club has decamped to the Red Lion for good.",
        "no offers in a month, realtor talked us down to 389k",
        "coach moved me up to middleweight, no more starving",
        "when do i hit 36 weeks",
    ],
)
def test_one_task_a_complaint_or_a_question_is_no_rule(memory, text):
    say(memory, text)
    assert memory.records(user_id="ann", kind="procedural") == []


def test_a_second_rule_on_a_nearby_subject_leaves_the_first(memory):
    say(memory, "Show calories with every meal idea.", on=-9, thread="0")
    say(memory, "scale recipes for 6 always")
    assert len(memory.records(user_id="ann", kind="procedural")) == 2


def test_a_polite_question_can_withdraw_a_rule(memory):
    say(memory, "Finish each session with a quiz question.", on=-9, thread="0")
    say(memory, "can we not do the quiz at the end anymore")
    assert texts(facts(memory, "superseded")) == ["Finish each session with a quiz question."]


def test_a_withdrawal_ends_only_its_own_rule_in_its_own_scope(memory):
    say(memory, "Always cite your sources.", "Never suggest horror films.", on=-9, thread="0")
    say(memory, "You can drop the references, I never click them.", scope="shop")
    assert facts(memory, "superseded") == []
    say(memory, "You can drop the references, I never click them.", thread="2", on=1)
    assert texts(facts(memory, "superseded")) == ["Always cite your sources."]


def test_a_doubtful_withdrawal_is_linked_to_its_rule(memory):
    say(memory, "Always ask clarifying questions before starting a task.", on=-9, thread="0")
    say(memory, "Stop checking with me first.")
    rule = facts(memory)[0]
    linked = [memory.get(link.target, user_id="ann") for link in rule.links if link.type == "contradicts"]
    assert rule.text.startswith("Always ask") and texts(linked) == ["Stop checking with me first."]


@pytest.mark.parametrize(
    "release",
    [
        "Oh, and forget the rule about bullet points.",
        "You can stop using bullet points.",
        "You don't need to use bullet points any more.",
    ],
)
def test_a_release_leaves_no_rule(memory, release):
    say(memory, "Always answer in bullet points.", on=-9, thread="0")
    say(memory, release)
    assert memory.records(user_id="ann", kind="procedural") == []
