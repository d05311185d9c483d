"""Finding one's way, and what the views say, in a real Chromium."""

import re

from playwright.sync_api import expect

from langgraph_souvenir import compaction_graph
from tests.plugin.inspector.history import USER
from tests.plugin.inspector.page import listed, press
from tests.support.basics import texts, user


def scrolled(page):
    return page.locator("main").evaluate("main => main.scrollTop")


def test_reload_and_back_keep_the_user_the_search_and_the_open_memory(visit, year):
    page = visit(year, "memories")
    page.get_by_label("Memory of").select_option(label="tomas@example.org")
    page.get_by_label("Search").fill("short")
    expect(page).to_have_url(re.compile("query=short"))
    listed(page).click()
    expect(page.locator(".words")).to_be_visible()
    page.reload()
    expect(page.locator(".words")).to_have_text("I prefer short answers.")
    expect(page.locator("#owner option:checked")).to_have_text("tomas@example.org")
    page.go_back()
    expect(page.locator("aside")).to_be_hidden()
    expect(page.get_by_label("Search")).to_have_value("short")
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("")
    page.go_back()
    expect(page.locator("#owner option:checked")).to_have_text(USER)
    expect(listed(page)).to_have_count(40)


def test_an_address_of_an_unknown_user_shows_nobody_else(visit, year):
    page = visit(year, "memories?user=gone")
    expect(page.get_by_text("No memory matches")).to_be_visible()
    expect(page.locator("#owner option:checked")).to_have_text("gone")


def test_search_finds_related_words_and_metadata(visit, year):
    page = visit(year, "memories?kind=fact")
    for query, found in (("allergy", "allergic"), ("source=wiki", "ingest service")):
        page.get_by_label("Search").fill(query)
        expect(listed(page)).to_have_text([re.compile(found)])
    listed(page).click()
    expect(page.locator("aside dl")).to_contain_text("source=wiki")


def test_a_scope_filters_the_lists_and_opens_recall_to_itself(visit, year):
    page = visit(year, "recall?message=Which+language+is+the+ingest+service+written+in")
    expect(page.locator("pre")).not_to_contain_text("written in Go")
    page.get_by_label("Scope").select_option("sensors")
    page.get_by_label("Message").fill("Which language is the ingest service written in?")
    expect(page.locator("pre")).to_contain_text("written in Go")
    page.get_by_role("link", name="Memories").click()
    expect(page.locator(".row .scope")).to_have_text(["Scope: sensors"] * 2)
    expect(page.locator(".row .expiry")).to_contain_text("Expires")
    expect(listed(page)).to_have_count(2)


def test_the_overview_shows_the_profile_and_counts_that_add_up(visit, year):
    page, records = visit(year), year.memory.records(user_id=USER, status=None)
    expect(listed(page)).to_have_text(texts(year.memory.profile(user_id=USER)))
    statuses = ("active", "archived", "superseded", "quarantined")
    counts = [sum(record.status == status for record in records) for status in statuses]
    expect(page.locator(".counts tfoot td")).to_have_text(["All", *map(str, counts), str(len(records))])
    tiles = page.locator(".tile strong").all_inner_texts()
    expect(page.locator(".counts tbody td:last-child")).to_have_text(tiles)
    expect(page.get_by_text("souvenir reembed")).to_have_count(0)


def test_another_language_gets_the_name_of_a_better_embedder(visit, inspector, memory):
    memory.observe([user("Meine Schwester wohnt seit zwei Jahren in Bremen.")], user_id="ann")
    expect(visit(inspector).get_by_text("souvenir reembed --embeddings multilingual")).to_be_visible()


def test_the_timeline_has_a_month_and_a_speaker(visit, year):
    page, records = visit(year, "timeline"), year.memory.records(user_id=USER, status=None)
    page.get_by_label("Month").select_option("2024-04")
    page.get_by_label("Speaker").select_option("origin:agent")
    page.get_by_label("Kind").select_option("episode")
    wanted = [
        r for r in records if (r.kind, r.origin, f"{r.said_at:%Y-%m}") == ("episodic", "agent", "2024-04")
    ]
    expect(listed(page)).to_have_text(texts(reversed(wanted)))


def test_a_summary_has_a_range_and_stands_at_its_end(visit, inspector, memory, clock):
    for part in ("fence", "gate", "roof", "shed"):
        memory.observe([user(f"The {part} needs paint.")], user_id="ann", thread_id="1")
        clock.advance(days=1)
    clock.advance(days=90)
    compaction_graph(memory).invoke({})
    page = visit(inspector, "timeline?kind=summary")
    expect(page.locator(".row .meta")).to_contain_text("4 Mar 2024 – 7 Mar 2024")
    expect(page.locator(".days h3")).to_have_text("7 Mar 2024")


def test_lists_strike_out_what_is_no_longer_true(visit, inspector, memory, clock):
    memory.observe([user("The fence needs paint. I live in Lyon.")], user_id="ann")
    clock.advance(days=1)
    memory.observe([user("I moved to Nantes.")], user_id="ann")
    page = visit(inspector, "memories?query=Lyon")
    expect(page.locator(".row s")).to_have_text(["I live in Lyon."] * 2)


def test_links_have_arrows_and_readable_labels_and_mark_the_open_memory(visit, year):
    page = visit(year, "links")
    page.locator(".node").first.click()
    expect(page.locator(".node[aria-current]")).to_have_count(1)
    assert page.locator(".edge[marker-end]").count()
    page.set_viewport_size({"width": 380, "height": 700})
    page.wait_for_function("() => document.querySelector('.graph').clientWidth < 380")
    assert page.locator(".node text").first.evaluate("text => text.getBoundingClientRect().height") >= 12


def test_skip_reaches_every_card(visit, inspector, memory):
    for n in range(23):
        memory.remember(f"Locker {n} holds {100 + n} spare keys.", user_id="ann", scope=f"site {n}")
    cards, seen = memory.due_reviews(user_id="ann", limit=100), []
    assert len(cards) > 20
    page = visit(inspector, "reviews")
    for _ in cards:
        question = page.locator(".question").element_handle()
        seen.append(question.inner_text())
        press(page, "Skip")
        question.wait_for_element_state("hidden")
    expect(page.get_by_text(f"You skipped {len(cards)} cards")).to_be_visible()
    assert sorted(seen) == sorted(card.question for card in cards)


def test_pin_keeps_the_scroll_position_and_next_goes_to_the_top(visit, inspector, memory):
    memory.observe([user(f"Ticket {n} is about the invoice export.") for n in range(85)], user_id="ann")
    page = visit(inspector, "timeline")
    listed(page).nth(30).click()
    expect(page.locator(".words")).to_be_visible()
    before = scrolled(page)
    press(page, "Pin")
    expect(page.locator("main .row[aria-current]")).to_contain_text("Pinned")
    assert scrolled(page) == before > 0
    press(page, "Next")
    expect(page.get_by_text("41–80 of")).to_be_attached()
    expect(listed(page).first).to_be_in_viewport()


def test_on_a_narrow_screen_the_focus_never_goes_behind_the_open_memory(visit, year):
    page = visit(year, "memories")
    page.set_viewport_size({"width": 380, "height": 700})
    listed(page).first.click()
    expect(page.locator(".words")).to_be_visible()
    for _ in range(3):
        page.keyboard.press("Shift+Tab")
        assert not page.locator(":is(main, #side):focus-within").count()
    press(page, "Close")
    expect(page.locator("main .row").first).to_be_focused()


def test_a_fact_that_was_never_used_is_not_called_used(visit, inspector, memory, clock):
    memory.remember("The fence needs paint.", user_id="ann", importance=0.1)
    clock.advance(days=497.2)  # hours before it is faint
    expect(visit(inspector, "forgetting").locator(".score small")).to_have_text("faint in 1 day if unused")


def test_later_words_are_listed_and_their_score_is_explained(visit, inspector, memory, clock):
    [old, *_] = memory.observe([user("The offsite budget is 4,000 pounds.")], user_id="ann", thread_id="1")
    clock.advance(days=7)
    memory.observe([user("Finance raised the offsite budget to 5,500 pounds.")], user_id="ann", thread_id="2")
    page = visit(inspector, f"recall?message=Is+4,000+pounds+enough&open={old.id}")
    expect(page.locator("aside section", has_text="Said later")).to_contain_text("5,500")
    expect(page.locator("main .row").first).to_contain_text(re.compile("5,500.*said later than a hit"))


def test_a_hit_without_relevance_is_explained(visit, year):
    def without_relevance(route):
        reply = route.fetch().json()
        for hit in reply["hits"]:
            hit["parts"] = {"relevance": 0.0, "recency": hit["score"]}
        route.fulfill(json=reply)

    page = visit(year, "recall")
    page.route("**/api/explain", without_relevance)
    page.get_by_label("Message").fill("Why does the Kafka consumer lag?")
    expect(page.locator(".why").first).to_contain_text("barely matches")


def test_a_hit_that_lost_an_outdated_sentence_has_nothing_struck_out(visit, year):
    page = visit(year, "recall?message=planning+a+trip+to+Lisbon+in+September")
    expect(listed(page).get_by_text("trip to Lisbon").first).to_be_visible()
    expect(page.locator(".row s")).to_have_count(0)
