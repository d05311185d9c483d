import json

import pytest

from langgraph_souvenir.files.readers import found, json_stream
from tests.support.basics import user
from tests.support.files import lines, said, zipped

LOG = [user(f'Ticket {n} says "é😀\\" // twice,]', id=n, weight=-1.5e-7, done=True) for n in range(1, 200)]


@pytest.mark.parametrize("chunk", [64, 101, 1000])
@pytest.mark.parametrize(
    "text",
    [
        lines(LOG),
        json.dumps(LOG),
        json.dumps(LOG, indent=2),
        json.dumps({"messages": LOG}),
        lines([LOG[:100], LOG[100:]]),
        "```json\n// a log\n[\n" + lines(LOG, ", // one more\n") + "]\n```\n",
    ],
    ids=["lines", "list", "indented", "object", "lists", "by hand"],
)
def test_it_does_not_matter_where_a_chunk_ends(read, monkeypatch, text, chunk):
    monkeypatch.setattr(json_stream, "_CHUNK", chunk + 100 * ("one more" in text))
    contents = read(text)
    assert said(contents) == [("user", message["content"]) for message in LOG] and contents.fault is None


def test_a_fault_far_into_a_file_has_its_line(read, monkeypatch):
    monkeypatch.setattr(json_stream, "_CHUNK", 256)
    assert "line 200: the JSON is cut short" in str(read(lines(LOG) + '{"role": "us').fault)
    with pytest.raises(ValueError, match=r"cut short.*Nothing was imported"):
        read(json.dumps(LOG)[:-1])


def test_a_zip_that_grows_a_thousandfold_is_not_unpacked(read):
    with pytest.raises(ValueError, match="which no real export does"):
        read(zipped({"conversations.json": "[" + "{}," * 1_000_000 + "{}]"}), "export.zip")


@pytest.mark.parametrize("entry", ["{}", "[]", "null", '{"type": "ping"}'])
def test_a_file_of_empty_entries_is_given_up(read, monkeypatch, entry):
    monkeypatch.setattr(found, "MAX_EMPTY_ENTRIES", 100)
    with pytest.raises(ValueError, match="item 100: 100 entries in a row hold no message"):
        read(f"[{','.join([entry] * 500)}]")


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (found, "MAX_ITEMS", "Import it in parts"),
        (found, "MAX_TEXT_BYTES", "Import it in parts"),
        (json_stream, "MAX_VALUE_CHARACTERS", "or as JSON Lines"),
        (json_stream, "MAX_VALUE_ELEMENTS", "or as JSON Lines"),
    ],
)
def test_each_limit_says_what_to_do(read, monkeypatch, module, limit, message):
    monkeypatch.setattr(json_stream, "_CHUNK", 256)
    monkeypatch.setattr(module, limit, 150)
    with pytest.raises(ValueError, match=message):
        read({"messages": LOG})


def test_a_huge_tool_output_is_shortened_not_refused(read):
    [(_, output)] = said(read([{"role": "tool", "content": f"start {'x' * 2_000_000} end"}]))
    assert output.startswith("start") and output.endswith("end") and len(output) <= 100_000
