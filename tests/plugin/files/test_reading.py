import json
import unicodedata
import zipfile
from datetime import UTC, datetime

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, messages_to_dict

from langgraph_souvenir.files.reading import read_file
from tests.support.basics import assistant, fake_key, user
from tests.support.files import REDACT, lines, said, times
from tests.support.logs import CHATGPT, CLAUDE, MEM0, SESSIONS

ASKED, ANSWERED = "J'habite à Lyon.\nOù courir ?", "Au parc de la Tête d'Or."
PLAIN = [user(ASKED), assistant(ANSWERED)]
OBJECTS = [HumanMessage(ASKED), AIMessage(ANSWERED)]
WHEN = datetime(2024, 3, 15, 14, 30, tzinfo=UTC)

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
DIALECTS = {
    "under messages": {"model": "x", "messages": [{"role": "system", "content": "Be brief."}, *PLAIN]},
    "lines": lines(PLAIN),
    "a conversation a line": lines([{"messages": PLAIN}]),
    "windows": ("\r\n" + lines(PLAIN, "\r\n\r\n")).encode("utf-8-sig"),
    "utf-16": lines(PLAIN).encode("utf-16"),
    "utf-16 unmarked": lines(PLAIN).encode("utf-16-le"),
    "by hand": f"```json\n// a log\n[{json.dumps(PLAIN[0])},\n{json.dumps(PLAIN[1])},\n]\n```\n",
    "decomposed": [user(unicodedata.normalize("NFD", ASKED).replace(" ", "\xa0")), assistant(ANSWERED)],
    "letter case": [{"Role": "USER", "Content": ASKED}, {"ROLE": " Assistant ", "content": ANSWERED}],
    "crlf inside": [user(ASKED.replace("\n", "\r\n")), assistant(ANSWERED)],
    "blocks": [
        user([{"type": "text", "text": ASKED}, IMAGE]),
        assistant([{"type": "thinking", "thinking": "Hm."}, {"type": "output_text", "text": ANSWERED}]),
    ],
    "messages_to_dict": messages_to_dict(OBJECTS),
    "model_dump": [message.model_dump() for message in OBJECTS],
    "dumpd": [dumpd(message) for message in OBJECTS],
    "thread state": {"values": {"messages": [message.model_dump() for message in OBJECTS]}},
    "pairs": [["human", ASKED], ["ai", ANSWERED]],
    "sharegpt": [{"conversations": [{"from": "human", "value": ASKED}, {"from": "gpt", "value": ANSWERED}]}],
    "gemini": [{"role": "user", "parts": [{"text": ASKED}]}, {"role": "model", "parts": [ANSWERED]}],
    "text in a value": [user([{"type": "text", "text": {"value": ASKED}}]), assistant(ANSWERED)],
    "text beside blocks": [
        user([{"type": "voice_note", "text": ASKED}]),
        assistant([{"type": "text", "text": ""}]) | {"text": ANSWERED},
    ],
    "reasoning and refusal": [
        user(ASKED),
        {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hm."}]},
        {"role": "assistant", "refusal": ANSWERED},
    ],
    "empty threads": [{"id": "a", "values": None}, {"messages": PLAIN}, {"id": "b", "values": {}}],
    "json in a column": [{"message": json.dumps(message)} for message in messages_to_dict(OBJECTS)],
    "transcript": f"**User:** {ASKED}\n\n**Assistant:** {ANSWERED}\n",
    "headed transcript": f"# Running\n\n## You said:\n{ASKED}\n\n---\n\n## ChatGPT\n{ANSWERED}\n",
    "exchanges": [{"id": 1, "user": ASKED, "ai": ANSWERED}],
    "exchanges of a named user": lines([{"user": "ann", "Prompt": ASKED, "Response": ANSWERED}]),
    "exchanges in a history": {"history": [{"human": ASKED, "assistant": ANSWERED}]},
    "table": f'role,content\nuser,"{ASKED}"\nassistant,{ANSWERED}\n',
    "wrapped": lines([{"type": "start"}, *({"type": m["role"], "message": m} for m in PLAIN)]),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_thread(read, dialect):
    contents = read(DIALECTS[dialect], "chat.md" if "transcript" in dialect else "Other Name.JSONL")
    assert said(contents) == [("user", ASKED), ("agent", ANSWERED)]
    assert contents.conversations[0].thread_id == read(PLAIN).conversations[0].thread_id


@pytest.mark.parametrize(
    "time",
    [
        *("2024-03-15T14:30:00", "2024-03-15T14:30:00Z", "2024-03-15T15:30:00+01:00", "2024-03-15 14:30"),
        *(1710513000, 1710513000.0, 1710513000000, "1710513000", 1710513000000000, {"$date": 1710513000000}),
        *(
            "2:30 pm on 15 March, 2024",
            "Fri, 15 Mar 2024 14:30:00 GMT",
            "15/03/2024 14:30",
            "45366.6041667",
            "3/15/2024 2:30 PM",
        ),
        *("Fri Mar 15 2024 15:30:00 GMT+0100 (Central European Standard Time)", "2024/03/15 10:30 EDT"),
    ],
)
def test_times_in_any_form_are_the_same_instant(read, time):
    assert times(read([user(ASKED, createdAt=time), assistant(ANSWERED)])) == [WHEN, WHEN]


def test_an_ambiguous_date_is_refused_until_settled(read):
    log = [user(ASKED, date="01/02/2024")]
    with pytest.raises(ValueError, match=r"item 1: '01/02/2024' .* --day-first"):
        read(log)
    assert times(read(log, day_first=True)) == [datetime(2024, 2, 1, tzinfo=UTC)]
    assert times(read(log, day_first=False)) == [datetime(2024, 1, 2, tzinfo=UTC)]


def test_chatgpt_gives_the_branch_that_the_user_ended_on(read):
    expected = [("user", "I live in Nantes."), ("agent", "Nantes is on the Loire.")]
    assert said(read(CHATGPT)) == expected
    assert times(read(CHATGPT))[0] == datetime(2024, 3, 15, 14, 32, tzinfo=UTC)
    assert said(read([{**CHATGPT[0], "current_node": None}])) == expected
    assert said(read([{**CHATGPT[0], "current_node": "a1"}]))[0] == ("user", "I live in Lyon.")


def test_chatgpt_citations_and_widgets_are_not_words(read):
    marked = (
        'on \ue200entity\ue202["river","the Loire",0]\ue201. \ue200cite\ue202turn0search1\ue201【4†source】'
    )
    export = json.dumps(CHATGPT).replace("on the Loire.", json.dumps(marked)[1:-1])
    assert export != json.dumps(CHATGPT) and said(read(export)) == said(read(CHATGPT))


def test_a_thread_listed_from_its_end_is_turned_round(read):
    log = [assistant(ANSWERED, created_at=1710513060), user(ASKED, created_at=1710513000)]
    assert said(read({"object": "list", "data": log})) == said(read(PLAIN))
    exchanges = [{"user": f"Q{day}", "ai": f"A{day}", "date": f"2024-03-0{day}"} for day in (2, 1)]
    assert [text for _, text in said(read(exchanges))] == ["Q1", "A1", "Q2", "A2"]


def test_what_openmemory_has_deleted_is_left_out(read):
    memories = [{"content": "Likes tea", "state": "active"}, {"content": "Likes gin", "state": "deleted"}]
    assert [fact.text for fact in read({"apps": [], "memories": memories}).facts] == ["Likes tea"]


def test_claude_gives_the_latest_branch(read):
    assert said(read(CLAUDE)) == [("user", "I live in Nantes."), ("agent", "Nantes is on the Loire.")]


def test_a_data_export_is_read_zipped_or_unpacked(tmp_path):
    (tmp_path / "conversations.json").write_text(json.dumps(CHATGPT))
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.write(tmp_path / "conversations.json", "export/conversations.json")
        archive.writestr("user.json", "{}")
    assert said(read_file(tmp_path / "export.zip", REDACT)) == said(read_file(tmp_path, REDACT)) != []


def test_sessions_of_named_speakers(read):
    for shape in (SESSIONS, [SESSIONS], SESSIONS["conversation"]):
        first, second = read(shape).conversations
        assert [message.name for message in first.messages] == ["Ines", "Tom"]
        assert first.messages[0].at == WHEN
        assert second.messages[0].text == "I finished my first bowl. [image: a blue bowl]"


def test_several_histories_are_never_pooled(read):
    samples = [
        SESSIONS,
        {"sample_id": "b", "conversation": {"session_1": [{"speaker": "Al", "text": ASKED}]}},
    ]
    with pytest.raises(ValueError, match=r"2 separate histories: 'a', 'b'.*--pick"):
        read(samples, owner="ann")
    assert said(read(samples, pick="b")) == said(read(samples, pick="2")) == [("user", ASKED)]
    log = [user("I am Ann.", user_id="ann"), user("I am Bob.", user_id="bob"), assistant("Hello Bob.")]
    assert said(read(log, owner="bob")) == [("user", "I am Bob."), ("agent", "Hello Bob.")]
    assert read(log, owner="bob").others == 1
    with pytest.raises(ValueError, match="2 separate histories"):
        read({"x": SESSIONS["conversation"], "y": samples[1]["conversation"]})
    with pytest.raises(ValueError, match="it has no 'eve'"):
        read(log, pick="eve")
    assert [fact.text for fact in read(MEM0, owner="bob").facts] == ["Plays the cello"]


@pytest.mark.parametrize(
    "log",
    [
        {"ann": [user("I am Ann.")], "bob": {"messages": [user("I am Bob.")]}},
        [user("I am Ann.", user="ann"), user("I am Bob.", user="bob")],
        [
            {
                "account": {"uuid": name.lower()},
                "chat_messages": [{"sender": "human", "text": f"I am {name}."}],
            }
            for name in ("Ann", "Bob")
        ],
    ],
)
def test_people_are_told_apart_however_a_file_names_them(read, log):
    assert said(read(log, owner="ann")) == [("user", "I am Ann.")]


@pytest.mark.parametrize(
    ("written", "notes"),
    [
        ("I live in Lyon\nI like tea", ["I live in Lyon", "I like tea"]),
        ("I *love* **Lyon** and [[people/leila|Leila]].", ["I love Lyon and Leila."]),
        ("See [Globex](https://example.org), `a*b*` and __init__.py", None),
        ("Run:\n```\nuser: ann\nassistant: on\n```", None),
        ("~~I live in Paris.~~ I live in Lyon.", ["I live in Lyon."]),
        ("> I am a surgeon.\n> I live in Lagos.", ["“I am a surgeon. I live in Lagos.”"]),
    ],
)
def test_notes_are_read_as_they_show(read, written, notes):
    expected = notes or [written.replace("[Globex]", "Globex ")]
    assert [text for _, text in said(read(written, "notes.md"))] == expected


def test_notes_keep_their_subject_and_their_dates(read):
    notes = "---\ndate: 2024-01-05\n---\n# Atlas\n\n- Uses Postgres.\n\n## 15 March 2024\n\nShipped\nit.\n"
    contents = read(notes, "notes.MD")
    assert said(contents) == [("user", "Atlas:\nUses Postgres."), ("user", "Atlas:\nShipped it.")]
    assert [str(time.date()) for time in times(contents)] == ["2024-01-05", "2024-03-15"]
    assert times(read("Ran 5 km.", "2024-03-15.md"))[0].date() == WHEN.date()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no messages"),
        (b"\x1f\x8b\x08", "is compressed"),
        ("[]", "holds no messages"),
        ("Dear diary,\nit rained.", "line 1, column 1: not valid JSON"),
        ('[\n{"role": "user",\n"content": "cut', "line 3: the JSON is cut short"),
        ("[" * 100_000, "nested too deeply"),
        (b'[{"role": "user",\n"content": "caf\xe9"}]', "this is not UTF-8"),
        ([user("hi"), {"role": "wizard", "content": "hi"}], "item 2: 'wizard' is not a role"),
        ([{"role": "user", "words": "hi"}], 'item 1: this message has no "content"'),
        (lines([user("hi"), {"content": "hi"}]), "line 2: this is neither a message"),
        ([user("hi", timestamp="March")], "item 1: 'March' is not a time"),
        ([user("hi", timestamp=12.5)], "is not a time"),
        ([user("x" * 1_000_001)], "the limit is 1,000,000"),
        ([{"mapping": {"a": {"parent": "b"}, "b": {"parent": "a"}}}], "its own ancestor"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_gets_the_place_and_the_cause(read, content, message):
    with pytest.raises(ValueError, match=r"^log\.json.* Nothing was imported\.$") as error:
        read(content)
    assert message in str(error.value)


def test_an_error_quotes_no_secret(read):
    for entry in ({"role": fake_key(), "content": "hi"}, user("hi", time=fake_key()), {fake_key(): [1]}):
        with pytest.raises(ValueError, match="REDACTED") as error:
            read([entry])
        assert fake_key()[4:12] not in str(error.value)
