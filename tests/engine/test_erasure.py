import random
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from langchain_core.messages import AIMessage, ToolMessage

from langgraph_souvenir import Memory, StalePreviewError, compaction_graph
from langgraph_souvenir.engine.compaction import summarise
from langgraph_souvenir.stores.queries import OwnerRecords
from tests.support.basics import assistant, day, files_holding, texts, user

THREAD = [
    user("I live in Quokkaville. The fence needs paint.", id="1"),
    assistant("Quokkaville sounds lovely. Which colour for the fence?", id="2"),
    user("I am allergic to peanuts.", id="3"),
]
ERRANDS = [user(f"Errand {n}: collect the {thing} from the depot.") for n, thing in enumerate("abcdefghijk")]


def everything(memory, **owner):
    return memory.records(**(owner or {"user_id": "ann"}), status=None)


def find(memory, word, kind):
    return next(r for r in everything(memory) if word in r.text and r.kind == kind and not r.level)


def compact(memory, clock):
    clock.advance(days=60)
    compaction_graph(memory).invoke({})


def expire(memory, clock):
    for _ in range(2):
        clock.advance(days=60)
        compaction_graph(memory, retention=timedelta(days=30)).invoke({})


def run(command, output, name):
    call = {"name": "shell", "args": {"command": command}, "id": name}
    return [AIMessage("", tool_calls=[call]), ToolMessage(output, tool_call_id=name, id=name)]


def mending(package, name):
    return [
        *run("pytest", f"E   ModuleNotFoundError: No module named '{package}'\n1 error in 0.2s", f"{name}1"),
        *run(f"pip install {package}", f"Successfully installed {package}-6.0", f"{name}2"),
        *run("pytest", "12 passed in 1.1s", f"{name}3"),
    ]


def held(memory):
    """Every field that could hold a word."""
    return repr([(r, r.key_terms, r.claim, r.schedules) for r in everything(memory)]).lower()


def is_whole(memory):
    ids = {record.id for record in everything(memory)}
    targets = {link.target for record in everything(memory) for link in record.links}
    return ids >= targets | {record.parent for record in everything(memory) if record.parent}


@pytest.mark.parametrize("compacted", [False, True])
def test_a_fact_takes_its_words_with_it_and_nothing_else(folder, clock, compacted):
    with Memory(folder, clock=clock) as memory:
        memory.observe([*THREAD, *ERRANDS], user_id="ann", thread_id="1")
        memory.observe([assistant("Since you live in Quokkaville, take the ferry.")], user_id="ann")
        memory.remember("I live in Oslo.", user_id="bob")
        if compacted:
            compact(memory, clock)
        assert files_holding(folder, "Quokkaville")
        memory.forget([find(memory, "Quokkaville", "semantic").id], user_id="ann")
        memory.observe(THREAD, user_id="ann", thread_id="1")
        compact(memory, clock)
        assert "quokka" not in repr([(r, r.key_terms, r.claim) for r in everything(memory)]).lower()
        assert "The fence needs paint." in texts(memory.recall("Does the fence need paint?", user_id="ann"))
        assert find(memory, "peanuts", "semantic") and is_whole(memory)
        assert texts(everything(memory, user_id="bob")) == ["I live in Oslo."]
    assert not files_holding(folder, "uokkavill")


def test_a_fact_from_the_same_sentence_stays(memory):
    memory.observe("I live in Quokkaville and I am allergic to peanuts.", user_id="ann")
    memory.forget(find(memory, "Quokkaville", "semantic").id, user_id="ann")
    assert texts(everything(memory)) == ["I am allergic to peanuts."]


def test_an_episode_takes_its_facts_unless_other_evidence_remains(memory):
    for thread in "12":
        memory.observe([user("I prefer tabs.", id=thread)], user_id="ann", thread_id=thread)
    memory.forget_thread("1", user_id="ann")
    assert find(memory, "tabs", "semantic").message_ids == ("2",) and is_whole(memory)
    memory.forget([find(memory, "tabs", "episodic").id], user_id="ann")
    assert everything(memory) == []


def test_a_summary_is_rebuilt_from_its_other_sources(memory, clock):
    memory.observe([user("The vault of Quokkaville opens with a brass lever."), *ERRANDS[:6]], user_id="ann")
    compact(memory, clock)
    memory.forget([find(memory, "vault", "episodic").id], user_id="ann")
    [summary] = [record for record in everything(memory) if record.level]
    assert "Errand" in summary.text and "vault" not in summary.text + str(summary.key_terms)
    assert texts(memory.expand(summary.id, user_id="ann")) == [each["content"] for each in ERRANDS[:6]]


def test_a_summary_whose_sources_have_expired_loses_the_words(memory, clock):
    memory.observe([*THREAD, *ERRANDS[:4]], user_id="ann", thread_id="1")
    expire(memory, clock)
    assert not memory.records(user_id="ann", kind="episodic", status=None)
    memory.forget([find(memory, "Quokkaville", "semantic").id], user_id="ann")
    assert "quokka" not in repr([(r, r.key_terms) for r in everything(memory)]).lower()


def test_what_was_forgotten_can_be_said_again(memory):
    first = memory.remember("I live in Lyon.", user_id="ann", at=day(0))
    memory.forget([first.id], user_id="ann")
    assert memory.remember("I live in Lyon.", user_id="ann", at=day(0)).id != first.id
    assert texts(memory.recall("Where do I live?", user_id="ann")) == ["I live in Lyon."]


def test_forget_all_reaches_spaces_and_the_users_name(folder):
    with Memory(folder) as memory:
        memory.observe(THREAD, user_id="ann@example.org", thread_id="1")
        for name, text in (
            ("ann@example.org", "Quokkaville hosts the cache."),
            ("bob", "Oslo hosts the queue."),
        ):
            memory.remember(text, space="atlas", user_id=name, agent="coder")
        memory.forget_all(user_id="ann@example.org")
        memory.observe(THREAD, user_id="ann@example.org", thread_id="1")
        assert memory.users() == [] and texts(everything(memory, space="atlas")) == ["Oslo hosts the queue."]
    assert not files_holding(folder, "Quokkaville") and not files_holding(folder, "ann@example.org")


@pytest.mark.parametrize("user_id", ["", " ", None])
def test_forget_all_needs_a_name(memory, user_id):
    memory.remember("I live in Lyon.", user_id="ann")
    with pytest.raises(ValueError, match="user_id"):
        memory.forget_all(user_id=user_id)
    assert everything(memory)


def test_a_thread_is_forgotten_after_its_episodes_have_expired(memory, clock):
    memory.observe([*THREAD, *ERRANDS[:4]], user_id="ann", thread_id="1")
    expire(memory, clock)
    kept = memory.remember("I speak Dutch.", user_id="ann")
    assert memory.forget_thread("1", user_id="ann") > 0
    assert texts(everything(memory)) == [kept.text]


@pytest.mark.parametrize(
    ("word", "thread"),
    [
        (
            "Quokkaville",
            [THREAD[0], *run("weather Quokkaville", "20C", "w"), assistant("Quokkaville is mild.")],
        ),
        (
            "Quokkaville",
            [
                user(f"I live in Quokkaville. {'The old barn needs paint soon. ' * 25}Quokkaville is wet."),
                assistant(f"{'Paint is good for any barn. ' * 30}Quokkaville is lovely."),
            ],
        ),
        ("diabetic", [user("I am diabetic."), ERRANDS[0], assistant("As you are diabetic, skip the cake.")]),
        ("Quokkaville", [user("J'habite à Quokkaville."), assistant("Quokkaville est une belle ville !")]),
        ("quokka", [*mending("quokka", "a"), assistant("I installed quokka, so all is well.")]),
    ],
)
def test_a_fact_leaves_the_whole_turn_and_later_echoes(memory, word, thread):
    memory.observe(thread, user_id="ann", thread_id="1")
    fact = next(r for r in everything(memory) if word in r.text and r.kind != "episodic")
    memory.forget(fact.id, user_id="ann")
    assert word.lower() not in held(memory) and is_whole(memory)


@pytest.mark.parametrize(
    ("note", "said", "reply", "left"),
    [
        ("The gate word is zanzibar.", "Note that the gate word is zanzibar.", "Saved: zanzibar.", []),
        (
            "我住在北京",
            "我住在北京。明天要开会。",
            "北京是个好地方。会议几点？",
            ["明天要开会。", "会议几点？"],
        ),
    ],
)
def test_a_remembered_fact_leaves_the_turn_that_said_it(memory, note, said, reply, left):
    memory.observe([user(said), assistant(reply)], user_id="ann", thread_id="1")
    memory.forget(memory.remember(note, user_id="ann").id, user_id="ann")
    assert texts(everything(memory)) == left


def test_a_longer_fact_loses_the_words_too(memory):
    fact = memory.remember("The gate word is zanzibar.", user_id="ann")
    longer = "The gate word is zanzibar. Parcels go behind the blue shed, next to the old water butt."
    memory.remember(longer, user_id="ann", agent="porter")
    memory.forget(fact.id, user_id="ann")
    assert texts(everything(memory)) == [longer.partition(". ")[2]]


@pytest.mark.parametrize(
    ("erased", "beside", "elsewhere"),
    [
        ("I love green tea.", "My car is green.", "The tea shop has a green door."),
        ("I live in Lyon.", "My sister works in Lyon.", "My brother lives in Lyon."),
        ("J'habite à Lyon.", "Ma sœur travaille à Lyon.", "Mon frère habite à Lyon."),
        ("I work at Acme.", "The fence needs paint.", "The Acme printer does not work."),
        ("I am vegetarian.", "The fence needs paint.", "Can you find a good vegetarian restaurant for Bob?"),
    ],
)
def test_sentences_that_only_share_words_stay(memory, erased, beside, elsewhere):
    memory.observe(f"{erased} {beside}", user_id="ann", thread_id="1")
    memory.observe(elsewhere, user_id="ann", thread_id="2")
    memory.forget(find(memory, erased, "semantic").id, user_id="ann")
    assert texts(memory.records(user_id="ann", kind="episodic")) == [beside, elsewhere]


def test_other_users_of_a_space_lose_nothing(memory):
    for name in ("ann", "bob"):
        thread = [user("I live in Lyon."), assistant("So you live in Lyon.")]
        memory.observe(thread, space="atlas", user_id=name, thread_id=name)
    before = everything(memory, space="atlas")
    memory.forget([r.id for r in before if (r.user_id, r.kind) == ("ann", "semantic")], space="atlas")
    assert everything(memory, space="atlas") == [record for record in before if record.user_id == "bob"]


def test_a_fact_and_an_episode_go_together_with_that_episodes_facts(memory):
    memory.observe(THREAD, user_id="ann", thread_id="1")
    wanted = [find(memory, "Quokkaville", "semantic"), find(memory, "peanuts", "episodic")]
    memory.forget([record.id for record in wanted], user_id="ann")
    assert "peanut" not in held(memory) and "fence" in held(memory)


def test_a_summary_takes_the_facts_that_it_shows_of_its_expired_episodes(memory, clock):
    memory.observe([*THREAD, *ERRANDS[:4]], user_id="ann", thread_id="1")
    expire(memory, clock)
    memory.forget([record.id for record in everything(memory) if record.level], user_id="ann")
    assert everything(memory) == []


def test_a_summary_of_expired_episodes_loses_the_reply_and_keeps_other_speakers(memory, clock):
    thread = [
        user("I live in Lyon.", name="Ann"),
        user("I live in Lyon, by the river.", name="Bob"),
        user("Note that the gate word is zanzibar."),
        assistant("Saved zanzibar as the word for the future."),
        *ERRANDS[:2],
    ]
    memory.observe(thread, user_id="ann", thread_id="1")
    note = memory.remember("The gate word is zanzibar.", user_id="ann")
    expire(memory, clock)
    assert "saved zanzibar" in held(memory)
    memory.forget([note.id, find(memory, "Ann", "semantic").id], user_id="ann")
    [summary] = [record for record in everything(memory) if record.level]
    assert summary.text.startswith("Bob: I live in Lyon") and "zanzibar" not in held(memory)


def test_an_edited_message_goes_with_its_earlier_wording(memory):
    for thing in ("fence", "gate"):
        memory.observe([user(f"I live in Lyon. The {thing} is old.", id="1")], user_id="ann", thread_id="1")
    memory.forget(find(memory, "gate", "episodic").id, user_id="ann")
    assert everything(memory) == []


def test_a_correction_goes_with_its_earlier_wordings(memory):
    memory.observe("I work at Vexatron. The fence needs paint.", user_id="ann")
    [fact] = memory.records(user_id="ann", kind="semantic")
    for wording in ("I work at Vexatron Labs.", "I work at Vexatron Research."):
        fact = memory.correct(fact.id, wording, user_id="ann")
    memory.forget([fact.id], user_id="ann")
    assert texts(memory.records(user_id="ann", status=None)) == ["The fence needs paint."]


def test_a_lesson_stays_while_another_thread_taught_it(memory):
    for thread in "12":
        memory.observe(mending("quokka", thread), user_id="ann", thread_id=thread)
    memory.forget_thread("1", user_id="ann")
    assert find(memory, "quokka", "procedural").thread_id == "2" and is_whole(memory)
    memory.forget_thread("2", user_id="ann")
    assert everything(memory) == []


def test_an_inferred_preference_stays_while_three_requests_back_it(memory):
    for thing in ("modal", "hook", "form", "menu"):
        memory.observe(f"Write a React {thing} in strict TypeScript.", user_id="ann", thread_id=thing)
    for thread, stays in (("modal", True), ("hook", False)):
        memory.forget_thread(thread, user_id="ann")
        assert any(record.origin == "inferred" for record in everything(memory)) == stays


@pytest.mark.parametrize("invented", ["The user lives in Paris.", "The user does not live in Lyon."])
def test_discarding_an_invented_fact_costs_no_true_one(folder, invented):
    with Memory(folder, extractor=lambda _: ["The user lives in Lyon.", invented]) as memory:
        memory.observe("I live in Lyon.", user_id="ann")
        memory.flush()
        [doubted] = memory.records(user_id="ann", status="quarantined")
        assert memory.forget(doubted.id, user_id="ann") == 1 and len(everything(memory)) == 2


def test_recall_goes_on_while_an_erasure_reads(memory, monkeypatch):
    fact, recalled = memory.remember("I live in Lyon.", user_id="ann"), []
    read = OwnerRecords.outside_summaries

    def read_beside_a_recall(stored):
        recalled.extend(pool.submit(memory.recall, "Where do I live?", user_id="ann").result(timeout=20))
        return read(stored)

    monkeypatch.setattr(OwnerRecords, "outside_summaries", read_beside_a_recall)
    with ThreadPoolExecutor(1) as pool:
        assert memory.forget("unknown", user_id="ann") == 0 and not recalled
        assert memory.forget(fact.id, user_id="ann") == 1
    assert texts(recalled) == [fact.text]


NUMBER = "07700 900123"


def tool_run(name, output, **arguments):
    call = {"name": name, "args": arguments, "id": name}
    return [AIMessage("", tool_calls=[call]), ToolMessage(output, tool_call_id=name, id=name)]


@pytest.mark.parametrize("age", [None, compact, expire])
def test_an_erased_number_goes_from_tool_runs_replies_summaries_and_metadata(folder, clock, age):
    with Memory(folder, clock=clock) as memory:
        memory.observe(f"my number is {NUMBER}", user_id="ann", thread_id="1")
        fact = memory.remember(f"my number is {NUMBER}", user_id="ann")
        later = [
            user("Text me when the parcel ships."),
            *tool_run("send_sms", "queued for the Glasgow depot", to="+447700900123"),
            assistant("The courier will ring (07700) 900-123 before noon on Friday."),
            user(f"The plumber can try {NUMBER} after six."),
        ]
        memory.observe(later, user_id="ann", thread_id="2")
        memory.remember("Ann likes texts.", user_id="ann", metadata={"to": "07700900123", "via": "sms"})
        bobs = memory.remember(f"Ann is on {NUMBER}.", user_id="bob")
        if age:
            age(memory, clock)
        memory.forget(fact.id, user_id="ann")
        assert not re.search("900.?123", held(memory))
        assert dict(find(memory, "likes texts", "semantic").metadata) == {"to": "[…]", "via": "sms"}
        assert age is expire or all(word in held(memory) for word in ("glasgow", "before noon", "plumber"))
        assert memory.get(bobs.id, user_id="bob").text == bobs.text


@pytest.mark.parametrize(
    ("said", "repeated", "left"),
    [
        ("We live at 14 Alder Close.", "Shipped to 14 ALDER CL, gate 2.", "Shipped to […] CL, gate 2."),
        ("J'habite 12 rue des Lilas.", "Livraison rue des Lilas confirmée.", "Livraison […] confirmée."),
        ("My email is mara.k@example.org", "Invoice sent to Mara.K@example.org.", "Invoice sent to […]."),
        ("Mon numéro est 06 12 34 56 78", "SMS parti au +33 6 12 34 56 78 hier.", "SMS parti au […] hier."),
        ("My number is +1 (415) 555-0132", "Dialling 415.555.0132 twice.", "Dialling […] twice."),
        ("My passport is X1234567.", "Booked with x1234567 today.", "Booked with […] today."),
        ("I returned order ORD-55821.", "Refunded ORD55821 in full.", "Refunded […] in full."),
        ("My postcode is LS6 2AB.", "Three shops near LS62AB.", "Three shops near […]."),
        ("we live at 14 alder close", "Shipped to 14 Alder Close today.", "Shipped to […] today."),
        ("My brother has 3 kids close by.", "Tickets for 3 kids cost less.", None),
        ("My budget is $12,500.", "That boat costs $12,500.", None),
        ("My exam is on 2024-03-15.", "The shop shuts on 2024-03-15.", None),
        ("I use Python 3.12.10.", "The image has 3.12.10 inside.", None),
        ("I earn 120000 a year.", "The town has 120000 people.", None),
        ("My number is 07700 900123.", "The shop is on 07700 900124.", None),
    ],
)
def test_only_distinctive_values_are_masked_elsewhere(memory, said, repeated, left):
    fact = memory.remember(said, user_id="ann")
    memory.observe([assistant(repeated)], user_id="ann", thread_id="2")
    memory.forget(fact.id, user_id="ann")
    assert texts(everything(memory)) == [left or repeated]


def test_an_id_stays_while_the_users_other_words_hold_it(memory):
    said = [
        user("Where has ORD-55821 got to?"),
        user("Wrap ORD-55821 as a gift?"),
        assistant("Wrapped ORD-55821."),
    ]
    first, second, _ = memory.observe(said, user_id="ann", thread_id="1")
    memory.forget(first.id, user_id="ann")
    assert texts(everything(memory)) == ["Wrap ORD-55821 as a gift?", "Wrapped ORD-55821."]
    memory.forget(second.id, user_id="ann")
    assert texts(everything(memory)) == ["Wrapped […]."]


def test_a_thread_takes_its_values_from_other_threads(memory):
    memory.observe(f"Ring {NUMBER} tonight?", user_id="ann", thread_id="1")
    memory.observe([assistant(f"Dialling {NUMBER} now.")], user_id="ann", thread_id="2")
    memory.forget_thread("1", user_id="ann")
    assert texts(everything(memory)) == ["Dialling […] now."]


@pytest.mark.parametrize("age", [compact, expire])
def test_a_summary_takes_only_what_it_shows(memory, clock, monkeypatch, age):
    thread = [user("I live in Quokkaville. I am allergic to peanuts."), *ERRANDS[:6]]
    memory.observe(thread, user_id="ann", thread_id="1")
    shown = f"User: I live in Quokkaville.\nUser: {ERRANDS[2]['content']}"
    monkeypatch.setattr(summarise, "extract_summary", lambda _: shown)
    age(memory, clock)
    [summary] = [record for record in everything(memory) if record.level]
    memory.forget(summary.id, user_id="ann")
    assert "quokka" not in held(memory) and "peanuts" in find(memory, "peanuts", "semantic").text
    left = ["I am allergic to peanuts.", *(e["content"] for e in ERRANDS[:6] if e is not ERRANDS[2])]
    assert texts(memory.records(user_id="ann", kind="episodic")) == (left if age is compact else [])


def test_a_summary_in_a_models_words_takes_the_sentences_behind_them(memory, clock, monkeypatch):
    said = ["The vault opens with a brass lever.", "The ferry leaves Oban at nine.", "The shed roof leaks."]
    memory.observe([*map(user, said), *ERRANDS[:2]], user_id="ann", thread_id="1")
    prose = "The user said that a brass lever opens the vault, and that their shed has a leaking roof."
    monkeypatch.setattr(summarise, "extract_summary", lambda _: prose)
    compact(memory, clock)
    memory.forget([record.id for record in everything(memory) if record.level], user_id="ann")
    assert texts(everything(memory, user_id="ann"))[0] == said[1] and not re.search(
        "vault|shed ", held(memory)
    )


def test_the_assistants_erased_words_leave_a_short_answer(memory):
    thread = [assistant("Which ferry suits the Quokkaville trip?"), user("the noon one")]
    question, answer = (
        r for r in memory.observe(thread, user_id="ann", thread_id="1") if r.kind == "episodic"
    )
    assert "Quokkaville" in answer.text
    memory.forget(question.id, user_id="ann")
    assert texts(everything(memory)) == ["the noon one"]


def test_a_fact_leaves_the_question_that_repeats_it(memory):
    thread = [THREAD[0], assistant("Which ferry do you take from Quokkaville?"), user("the noon one")]
    memory.observe(thread, user_id="ann", thread_id="1")
    memory.forget(find(memory, "live in Quokkaville", "semantic").id, user_id="ann")
    assert "quokka" not in held(memory) and "the noon one" in texts(everything(memory))


def test_a_correction_takes_its_earlier_wording_after_many_events(memory):
    old = memory.remember("I work at Vexatron.", user_id="ann")
    new = memory.correct(old.id, "I work at Initech.", user_id="ann")
    for number in range(14):
        memory.pin(old.id, user_id="ann", pinned=number % 2 == 0)
    memory.forget(new.id, user_id="ann")
    assert everything(memory) == []


def test_a_corrected_summary_loses_erased_words_in_both_wordings(memory, clock):
    memory.observe([user("The vault of Quokkaville opens with a brass lever."), *ERRANDS[:6]], user_id="ann")
    compact(memory, clock)
    [summary] = [record for record in everything(memory) if record.level]
    memory.correct(summary.id, f"{summary.text}\nUser: All done.", user_id="ann")
    memory.forget(find(memory, "vault", "episodic").id, user_id="ann")
    assert "quokka" not in held(memory) and is_whole(memory)


def test_a_users_thread_in_a_space_goes_without_other_users_records(memory):
    for name in ("ann", "bob"):
        memory.observe(f"The crate of {name} is late?", space="team", user_id=name, thread_id="t")
    assert memory.forget_thread("t", user_id="ann", space="team") == 1
    assert [record.user_id for record in everything(memory, space="team")] == ["bob"]


def test_an_erasure_stays_inside_its_scope(memory):
    for scope in ("shop", "blog", None):
        memory.observe(f"My number is {NUMBER}.", user_id="ann", thread_id=str(scope), scope=scope)
        memory.remember("The cache is Redis.", user_id="ann", space="team", scope=scope)
    others = [record for record in everything(memory) if record.scope != "shop"]
    memory.forget([r.id for r in memory.records(user_id="ann", kind="semantic", scope="shop")], user_id="ann")
    assert everything(memory) == others
    memory.forget_all(user_id="ann", scope="blog")
    assert everything(memory) == [record for record in others if record.scope is None]
    assert {record.scope for record in everything(memory, space="team")} == {"shop", None}


@pytest.mark.parametrize("way", ["forget", "forget_thread", "forget_all"])
def test_an_erasure_does_exactly_what_its_preview_showed_or_nothing(memory, way):
    memory.observe(THREAD, user_id="ann", thread_id="1")
    memory.observe("The crate is late?", user_id="ann", space="team", thread_id="1")
    what = {
        "forget": {"ids": find(memory, "Quokkaville", "semantic").id},
        "forget_thread": {"thread_id": "1"},
        "forget_all": {},
    }[way]

    def stored():
        return {r.id: r.text for r in [*everything(memory), *everything(memory, space="team")]}

    stale = memory.preview_forget(**what, user_id="ann")
    memory.observe(
        [assistant("Since you live in Quokkaville, take the ferry.")], user_id="ann", thread_id="1"
    )
    before = stored()
    with pytest.raises(StalePreviewError):
        getattr(memory, way)(**what, user_id="ann", expect=stale.token)
    preview = memory.preview_forget(**what, user_id="ann")
    assert stored() == before
    assert getattr(memory, way)(**what, user_id="ann", expect=preview.token) == len(preview.erased) > 0
    gone = {record.id for record in preview.erased} | {old.id for old, _ in preview.edited}
    kept = {record_id: text for record_id, text in before.items() if record_id not in gone}
    assert stored() == kept | {new.id: new.text for _, new in preview.edited}


SAYINGS = [
    ("I live in {}.", "{} sounds lovely."),
    ("I work at {}.", "How is life at {}?"),
    ("I am allergic to {}.", "I will leave {} out of recipes."),
    ("J'adore {}.", "{} est un très bon choix."),
    ("My sister lives in {}.", "Do you visit {} often?"),
]


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_operations_erases_what_was_asked_and_keeps_the_rest(folder, clock, seed):
    chance, said, erased = random.Random(seed), {}, []
    with Memory(folder, clock=clock) as memory:
        for step in range(40):
            clock.advance(hours=1)
            facts = [r for r in everything(memory) if r.kind == "semantic" and not r.level]
            action = chance.choices(
                ["say", "forget", "thread", "sleep", "expire", "replay"], [9, 3, 1, 2, 1, 2]
            )
            if action == ["say"] or not said:
                name = "Zq" + "".join(chance.choices("bcdfgkmptvw", k=7))
                saying, reply = (each.format(name) for each in chance.choice(SAYINGS))
                messages = [
                    user(f"{saying} Crate {step} is late.", id=str(step)),
                    assistant(reply, id=f"r{step}"),
                ]
                said[name] = (f"thread {chance.randrange(4)}", messages)
                memory.observe(messages, user_id="ann", thread_id=said[name][0])
            elif action == ["forget"] and facts:
                fact = chance.choice(facts)
                erased += [name for name in said if name in fact.text]
                memory.forget(fact.id, user_id="ann")
            elif action == ["thread"]:
                thread = chance.choice(list(said.values()))[0]
                erased += [name for name in said if said[name][0] == thread]
                memory.forget_thread(thread, user_id="ann")
            elif action == ["replay"]:
                thread, messages = chance.choice(list(said.values()))
                memory.observe(messages, user_id="ann", thread_id=thread)
            else:
                (expire if action == ["expire"] else compact)(memory, clock)
            words = held(memory)
            assert not [name for name in erased if name[:-2].lower() in words], (step, action)
            assert not [name for name in said if name not in erased and name.lower() not in words], step
    assert erased and not [name for name in erased if files_holding(folder, name)]
