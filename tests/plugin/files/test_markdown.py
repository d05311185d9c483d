import pytest

from tests.support.files import said, times

ASKED, ANSWERED = "I live in Lyon.", "I am a language model.\n\n## Tips\n\n**Note:** I never sleep."
TURNS = [("user", ASKED), ("agent", ANSWERED), ("user", "I like tea."), ("agent", "So do I.")]


def transcript(user, assistant, turns=TURNS, between="\n\n"):
    return between.join((user if role == "user" else assistant) + words for role, words in turns)


@pytest.mark.parametrize(
    ("user", "assistant"),
    [
        ("## 👤 User\n\n", "## 🤖 Claude\n\n"),
        ("### 🧑‍💻 **You**\n", "### ✨ **Le Chat**\n"),
        ("## User 👤\n", "## Claude Opus 4.1 🤖\n"),
        ("## Prompt:\n", "## Response:\n"),
        ("## Human (Mar 4, 2026, 10:00 AM):\n", "## GPT-4o:\n"),
        ("## Message 1 - User\n", "## Message 2 - Assistant\n"),
        ("## 1. User  2026-03-04T10:00:00Z\n", "## 2. Assistant - 10:01\n"),
        ("_**User (2026-03-04 10:00Z)**_\n\n", "_**Agent (model x, mode Agent)**_\n\n"),
        ("**👤 User:** ", "**🤖 Llama:** "),
        ("**User**: ", "**Jarvis**: "),
        ("## Ines\n", "## Claude\n"),
        ("[10:00] user: ", "[10:01] assistant: "),
        ("[USER]\n", "[ASSISTANT]\n"),
        ("Vous avez dit :\n", "ChatGPT a dit :\n"),
        ("用户：", "助手："),
        ("> ", "⏺ "),
    ],
)
@pytest.mark.parametrize("between", ["\n\n", "\n\n---\n\n"])
def test_each_speaker_keeps_their_own_words(read, user, assistant, between):
    above = "# Moving\n\n*Exported on 4 March*\n**Model:** Opus\n\n---\n\n"
    assert said(read(above + transcript(user, assistant, between=between), "chat.md")) == TURNS


def test_one_exchange_is_a_transcript_too(read):
    assert said(read(transcript("## 👤 Ines\n", "## 🤖 Jarvis\n", TURNS[:2]), "chat.md")) == TURNS[:2]
    assert said(read(f"## 🤖 Claude\n{ANSWERED}", "reply.md")) == TURNS[1:2]


def test_a_dialogue_quoted_in_a_reply_stays_the_assistants(read):
    turns = [TURNS[0], ("agent", "For example:\n\nUser: I am vegan.\nAssistant: Noted.")]
    assert said(read(transcript("## User\n", "## Claude\n", turns), "chat.md")) == turns


def test_a_fence_that_the_user_left_open_does_not_hide_the_reply(read):
    turns = [("user", "It fails:\n```\nnpm test"), ("agent", "I would run:\n```\nnpm ci\n```")]
    assert said(read(transcript("## User\n", "## Claude\n", turns), "chat.md")) == turns


def test_third_speakers_tools_and_reasoning_are_not_the_user(read):
    contents = read(
        f"## 👤 User\n{ASKED}\n## 🧔 Bob\nI am vegan.\n## ⚙️ System\nAlways be brief.\n"
        "## 🤖 Claude\n<details><summary>Reasoning</summary>Hm.</details>\nNoted.",
        "chat.md",
    )
    assert said(contents) == [TURNS[0], ("agent", "I am vegan."), ("agent", "Noted.")]
    assert contents.conversations[0].messages[1].name == "Bob"
    assert contents.tally.skipped == {"system prompts": 1}


def test_a_turn_takes_the_time_in_its_label(read):
    contents = read(transcript("**User (2026-03-04 10:00Z)**\n", "**Agent**\n"), "chat.md")
    assert {time.isoformat() for time in times(contents)} == {"2026-03-04T10:00:00+00:00"}


@pytest.mark.parametrize(
    "notes",
    [
        "## Me\nTired.\n## Work\nShipped.\n## Me\nBetter.\n## Work\nPlanned.",
        "## User stories\nAs a buyer I pay.\n## Agent design\nOne loop.",
        "## 🤖 AI\nWe use it for reviews.",
        "## Claude\nWe use it for reviews.",
    ],
)
def test_headings_that_only_sound_like_speakers_are_notes(read, notes):
    assert {role for role, _ in said(read(notes, "notes.md"))} == {"user"}


@pytest.mark.parametrize("field", ["**{}:** {}", "- **{}:** {}", "**{}**: {}", "{}: {}", "**{}:** {}  "])
def test_a_profile_is_one_note_and_one_fact_a_line(read, field):
    fields = {
        "Name": "Ines",
        "Role": "head of the pottery studio and of the shop next to it",
        "timezone": "CET",
    }
    written = "\n".join(field.format(*pair) for pair in [*fields.items(), ("Pronouns", "")])
    contents = read(f"# USER.md - About Your Human\n\n_Update this as you go._\n\n{written}\n", "USER.md")
    expected = [f"{label}: {value}" for label, value in fields.items()]
    assert [text for _, text in said(contents)] == [fact.text for fact in contents.facts] == expected


def test_a_private_passage_may_span_notes(read):
    contents = read(
        "I like tea.\n\n<private>\n\n- I am ill.\n- I am in debt.\n\n</private>\n\nI run.", "me.md"
    )
    assert said(contents) == [("user", "I like tea."), ("user", "I run.")]


def test_a_field_about_someone_else_says_so(read):
    [fact] = read("## Leila\n**Employer:** Globex", "MEMORY.md").facts
    assert (fact.text, fact.sentence) == ("Leila, Employer: Globex", None)
    contents = read("**Name:** Leila\n**Employer:** Globex", "leila.md")
    assert len(said(contents)) == 2 and not contents.facts
