"""Editing, erasing and grading in a real Chromium, also while others change the memory."""

import threading

import pytest
from playwright.sync_api import expect

from langgraph_souvenir import compaction_graph
from tests.plugin.inspector.page import hold, listed, press
from tests.support.basics import texts, user


def opened(visit, inspector, record):
    page = visit(inspector, f"memories?user=ann&open={record.id}")
    expect(page.locator(".words")).to_be_visible()
    return page


def start_editing(page, words):
    press(page, "Edit")
    page.get_by_label("New words").fill(words)


def facts(memory):
    return [record for record in memory.records(user_id="ann") if record.is_fact]


def test_erase_names_the_owner_and_takes_only_what_it_listed(visit, inspector, memory):
    memory.observe([user("I live in Lyon. The fence needs paint.")], user_id="ann", thread_id="1")
    page = opened(visit, inspector, facts(memory)[0])
    press(page, "Erase")
    dialog = page.get_by_role("dialog", name="of the user ann")
    expect(dialog.locator("del")).to_have_text(["I live in Lyon."] * 2)
    expect(dialog.locator(".changes span")).to_have_text(["The fence needs paint."])

    memory.observe([user("I live in Lyon. The gate squeaks.")], user_id="ann", thread_id="2")
    before = memory.records(user_id="ann", status=None)
    press(page, "Erase for good")
    expect(dialog.get_by_role("alert")).to_contain_text("nothing was erased")
    assert memory.records(user_id="ann", status=None) == before

    left = [words.strip() for words in dialog.locator(".changes span").all_inner_texts()]
    press(page, "Erase for good")
    expect(dialog).to_have_count(0)
    assert texts(memory.records(user_id="ann", status=None)) == left
    assert left == ["The fence needs paint.", "The gate squeaks."]


def test_a_running_erasure_cannot_be_cancelled(visit, inspector, memory):
    page = opened(visit, inspector, memory.remember("I speak Dutch.", user_id="ann"))
    held = hold(page, "erase")
    press(page, "Erase")
    press(page, "Erase for good")
    expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
    for _ in range(3):  # a browser lets a page refuse only the first request to close
        page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_visible()
    held[0].continue_()
    expect(page.get_by_text("Erased 1 memory.")).to_be_visible()


@pytest.mark.parametrize("level", [0, 1])
def test_facts_follow_an_edited_episode_or_summary(visit, inspector, memory, clock, level):
    said = [
        "I live in Lyon.",
        "The fence needs paint.",
        "The gate squeaks at night.",
        "The roof leaks again.",
    ]
    memory.observe([*map(user, said)], user_id="ann", thread_id="1")
    if level:
        clock.advance(days=30)
        compaction_graph(memory).invoke({})
    [record] = [r for r in memory.records(user_id="ann") if "Lyon" in r.text and not r.is_fact]
    assert record.level == level
    page = opened(visit, inspector, record)
    start_editing(page, record.text.replace("Lyon", "Nantes"))
    press(page, "Save")
    expect(page.locator(".words")).to_contain_text("Nantes")
    assert texts(memory.profile(user_id="ann")) == ["I live in Nantes."]
    assert not any("Lyon" in fact.text for fact in facts(memory))


def test_an_edited_rule_still_awaits_approval(visit, inspector, memory):
    rule = memory.remember("Always answer in French.", user_id="ann", kind="procedural", agent="planner")
    page = opened(visit, inspector, rule)
    start_editing(page, "Always answer in Dutch.")
    press(page, "Save")
    expect(page.locator(".words")).to_have_text("Always answer in Dutch.")
    expect(page.get_by_role("button", name="Approve", exact=True)).to_be_visible()
    assert not memory.records(user_id="ann")


def test_a_second_edit_is_refused_from_another_tab_or_a_second_key_press(visit, inspector, memory):
    fact = memory.remember("I live in Lyon.", user_id="ann")
    first, second = (opened(visit, inspector, fact) for _ in range(2))
    held = hold(first, "edit")
    start_editing(first, "I live in Nantes.")
    for _ in range(2):
        first.keyboard.press("Control+Enter")
    expect(first.get_by_role("button", name="Save")).to_be_disabled()
    held[0].continue_()
    expect(first.locator(".words")).to_have_text("I live in Nantes.")
    assert len(held) == 1

    start_editing(second, "I live in Metz.")
    press(second, "Save")
    expect(second.get_by_role("alert")).to_contain_text("already been replaced")
    assert texts(memory.records(user_id="ann")) == ["I live in Nantes."]


def test_a_card_is_graded_once_from_two_tabs(visit, inspector, memory):
    fact = memory.remember("I live in Lyon.", user_id="ann")
    other, page = visit(inspector, "reviews"), visit(inspector, "reviews")
    for each in (other, page):
        press(each, "Show the answer")
    page.get_by_role("heading", level=1).click()
    page.keyboard.press("4")
    expect(page.get_by_text("Next review on")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("Reviews")
    other.keyboard.press("5")
    expect(other.get_by_text("already been graded")).to_be_visible()
    assert memory.get(fact.id, user_id="ann").trace[-1].reason == "graded 4"


def test_an_edit_while_an_agent_writes_loses_neither(visit, inspector, memory):
    page = opened(visit, inspector, memory.remember("I live in Lyon.", user_id="ann"))
    written, done = [], threading.Event()

    def agent():
        while not done.wait(0.05):
            written.append(f"Ticket {len(written)} is about the invoice export.")
            memory.observe([user(written[-1])], user_id="ann", thread_id="1")

    (writer := threading.Thread(target=agent)).start()
    try:
        start_editing(page, "I live in Nantes.")
        press(page, "Save")
        expect(page.locator(".words")).to_have_text("I live in Nantes.")
        expect(listed(page).get_by_text("Ticket").first).to_be_visible()
    finally:
        done.set()
        writer.join()
    assert texts(memory.records(user_id="ann", kind="episodic")) == written
    assert texts(memory.profile(user_id="ann")) == ["I live in Nantes."]


def test_an_edit_of_what_an_agent_has_just_replaced_is_refused_and_keeps_its_words(
    visit, inspector, memory, clock
):
    page = opened(visit, inspector, memory.remember("I live in Lyon.", user_id="ann"))
    start_editing(page, "I live in Nantes.")
    clock.advance(minutes=1)
    memory.observe([user("I moved to Metz.")], user_id="ann")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("already been replaced")
    expect(page.get_by_label("New words")).to_have_value("I live in Nantes.")
    assert texts(facts(memory)) == ["I moved to Metz."]
