"""The page, in a real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from langgraph_souvenir import compaction_graph
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.memory import engine_of
from tests.plugin.inspector.history import USER
from tests.plugin.inspector.page import listed, press
from tests.support.basics import fake_key, texts, user

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>bold</b> &amp; Kafka'


def test_search_and_filters_reach_the_archive(visit, year):
    page = visit(year, "memories")
    expect(listed(page)).to_have_count(40)
    press(page, "Next")
    expect(page.get_by_text(re.compile("41–80 of"))).to_be_visible()
    page.get_by_label("Search").fill("PASTEIS belem")
    page.get_by_label("Kind").select_option("episode")
    expect(listed(page)).to_have_text([re.compile("pastéis de nata in Belém")])
    page.get_by_label("Status").select_option("active")
    expect(page.get_by_text("No memory matches")).to_be_visible()
    page.get_by_label("Memory of").select_option(label="platform")
    expect(listed(page)).to_have_text(["The sensor API allows 600 requests a minute."])


def test_a_theme_filters(visit, year):
    page = visit(year, "memories")
    page.get_by_label("Theme").select_option("food")
    wanted = [record for record in year.memory.records(user_id=USER, status=None) if "food" in record.themes]
    expect(listed(page)).to_have_count(len(wanted))


def test_explain_shows_each_part_and_counts_no_use(visit, year):
    message, before = "Why does the Kafka consumer lag?", year.memory.records(user_id=USER, status=None)
    hits = year.memory.recall(message, user_id=USER, track=False)
    page = visit(year, "recall")
    page.get_by_label("Message").fill(message)
    expect(page.locator(".score b")).to_have_text([f"{hit.score:.2f}" for hit in hits])
    bars = page.locator(".parts").first
    share = bars.locator(".relevance").bounding_box()["width"] / bars.bounding_box()["width"]
    assert share == pytest.approx(hits[0].parts["relevance"], abs=0.01)
    expect(page.locator("pre")).to_contain_text('standing rule] "Always give me code examples')
    expect(page.locator("pre")).not_to_contain_text("copy reports")
    assert year.memory.records(user_id=USER, status=None) == before


def test_a_fact_shows_its_evidence_history_and_trace(visit, year):
    page = visit(year, "memories")
    page.get_by_label("Status").select_option("superseded")
    listed(page).get_by_text("I live in Lyon.", exact=True).click()
    for title, text in (("Evidence", "My name is Maya"), ("History", "Nantes"), ("Trace", "Superseded")):
        expect(page.locator("aside section", has=page.get_by_role("heading", name=title))).to_contain_text(
            text
        )
    expect(page.locator("aside .actions button")).to_have_text(["Show links"])  # it is read-only
    press(page, "Show links")
    expect(page.get_by_role("button", name="I moved to Nantes.", exact=True)).to_be_visible()
    assert page.locator(".edge.supersedes").count()


def test_the_charts_and_the_tree_show_the_store(visit, year):
    records = year.memory.records(user_id=USER, status=None)
    page = visit(year)
    expect(page.locator(".tile.summary strong")).to_have_text(str(sum(r.level > 0 for r in records)))
    expect(page.locator(".runs tbody tr")).to_have_count(4)
    expect(page.locator(".gauge", has_text="GITHUB_TOKEN")).to_contain_text("2")
    expect(page.get_by_text("Latest outcomes: praise")).to_be_visible()
    page.get_by_role("link", name="Summaries").click()
    expect(page.locator(".tree .tree .row").first).to_be_visible()
    page.get_by_role("button", name="Sources").first.click()
    expect(page.locator(".tree .tree .row")).to_have_count(0)
    page.get_by_role("link", name="Timeline").click()
    page.get_by_role("button", name="Week of 4 Mar 2024").click()
    expect(page.locator(".days h3")).to_have_text(["4 Mar 2024"])
    page.get_by_role("link", name="Forgetting").click()
    expect(page.locator(".curve.past")).to_have_count(8)


def test_edit_supersedes_and_redacts(visit, inspector, memory):
    old = memory.remember("I live in Lyon.", user_id="ann")
    page = visit(inspector, "memories")
    listed(page).click()
    press(page, "Edit")
    page.get_by_label("New words").fill(" ")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("text is empty")
    page.get_by_label("New words").fill(f"I live in Nantes. {fake_key()}")
    press(page, "Save")
    expect(page.locator(".words")).to_have_text("I live in Nantes. [REDACTED:GITHUB_TOKEN]")
    assert texts(memory.records(user_id="ann")) == ["I live in Nantes. [REDACTED:GITHUB_TOKEN]"]
    assert memory.get(old.id, user_id="ann").status == "superseded"


def test_approve_and_pin(visit, inspector, memory):
    memory.remember("Always answer in French.", user_id="ann", kind="procedural", agent="planner")
    page = visit(inspector)
    press(page, "Show")
    listed(page).click()
    press(page, "Approve")
    expect(page.get_by_text("No memory matches")).to_be_visible()
    press(page, "Pin")
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()
    assert [rule.pinned for rule in memory.records(user_id="ann")] == [True]


def test_erase_asks_first_and_leaves_nothing_on_the_page(visit, inspector, memory):
    memory.observe([user("I am allergic to quinces.")], user_id="ann")
    memory.remember("I speak Dutch.", user_id="ann")
    page = visit(inspector, "memories")
    listed(page).get_by_text("quinces").first.click()
    press(page, "Erase")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(memory.records(user_id="ann")) == 3
    press(page, "Erase")
    press(page, "Erase for good")
    expect(listed(page)).to_have_text(["I speak Dutch."])
    assert "quince" not in page.content()
    assert texts(memory.records(user_id="ann", status=None)) == ["I speak Dutch."]


def test_html_is_shown_as_text_in_every_view(visit, inspector, memory, clock):
    said = [user(f"{MARKUP} {n}", name=MARKUP) for n in range(8)]
    memory.observe(said, user_id=MARKUP, thread_id=MARKUP)
    clock.advance(days=9)
    compaction_graph(memory).invoke({})
    note = memory.remember(f"{MARKUP} \u202e", user_id=MARKUP, importance=0.1)
    memory.link(note.id, memory.records(user_id=MARKUP)[0].id, user_id=MARKUP)
    page = visit(inspector)
    for view in ("Recall", "Links", "Summaries", "Timeline", "Forgetting", "Reviews", "Memories"):
        page.get_by_role("link", name=view).click()
        if view == "Recall":
            page.get_by_label("Message").fill("bold Kafka")
        expect(page.locator("main")).to_contain_text("<img src=x")
        assert not page.locator("body :is(img, script), .row .text *").count()
    listed(page).first.click()
    expect(page.locator(".words")).to_have_text(f"{MARKUP} \\u{{202e}}")
    assert page.title() == "Memories · Souvenir"


def test_the_keyboard_alone_searches_opens_and_grades(visit, inspector, memory):
    memory.remember("I live in Lyon.", user_id="ann")
    memory.remember("I speak Dutch.", user_id="ann")
    page = visit(inspector)
    page.keyboard.press("/")
    page.keyboard.type("lyon")
    expect(listed(page)).to_have_text(["I live in Lyon."])
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".words")).to_have_text("I live in Lyon.")
    page.keyboard.press("Escape")
    expect(page.locator("main .row")).to_be_focused()
    page.keyboard.press("8")
    first, second = memory.due_reviews(user_id="ann")
    expect(page.locator(".question")).to_have_text(first.question)
    for key in ("Tab", "Enter", "5"):
        page.keyboard.press(key)
    expect(page.locator(".question")).to_have_text(second.question)
    assert memory.due_reviews(user_id="ann") == [second]


def test_the_theme_follows_the_system_until_one_is_chosen(visit, inspector):
    page = visit(inspector)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    page.reload()
    expect(page.locator("body")).not_to_have_css("background-color", light)
    press(page, "Light theme")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_empty_and_error_states(visit, inspector, memory):
    page = visit(inspector)
    expect(page.get_by_text("This store is empty")).to_be_visible()
    memory.observe([user("What is a monad?")], user_id="ann")
    page.reload()
    for view, note in (("Links", "No links"), ("Summaries", "No summaries"), ("Reviews", "Nothing is due")):
        page.get_by_role("link", name=view).click()
        expect(page.locator("main h1")).to_have_text(view)
        expect(page.locator(".empty")).to_contain_text(note)
    inspector.close()
    page.get_by_role("link", name="Forgetting").click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")


def test_a_large_memory_says_that_it_is_still_being_read_and_then_shows_all(visit, inspector, memory, large):
    replica = engine_of(memory).repository.database.replica(Owner.of("ann"))
    with replica.lock:  # which holds up the loading
        replica.unload()
        page = visit(inspector, "memories")
        expect(page.get_by_text("Still reading")).to_be_visible()
        expect(page.locator("main .row")).to_have_count(2)
    expect(page.locator("main .row")).to_have_count(len(large))
    expect(page.get_by_text("Still reading")).to_be_hidden()
