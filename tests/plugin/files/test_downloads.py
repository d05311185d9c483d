import pytest

from langgraph_souvenir.files.reading import read_file
from tests.support.files import REDACT, said, write_all, zipped
from tests.support.logs import CHATGPT, CLAUDE, CLAUDE_MEMORY

SAID = [("user", "I live in Nantes."), ("agent", "Nantes is on the Loire.")]
PARTS = {
    "conversations-000": {"conversations.json": CLAUDE},
    "memories-000": {"memories/acc-1.json": CLAUDE_MEMORY},
    "projects-000": {
        "projects/p-1.json": {"uuid": "p-1", "name": "Studio", "docs": [{"content": "I am a doc."}]}
    },
    "light_metadata-000": {"users.json": [{"uuid": "acc-1"}]},
    "frames-000": {"artifacts/a/artifact.json": {}, "artifacts/a/page.md": "I am a pirate."},
}
MANIFEST = {"manifest-1.json": {"data_files": [{"filename": f"{part}.zip"} for part in PARTS]}}
ZIPS = {f"{part}.zip": zipped(files) for part, files in PARTS.items()}
FOLDERS = {f"{part}/{name}": content for part, files in PARTS.items() for name, content in files.items()}
MERGED = {name: content for files in PARTS.values() for name, content in files.items()}
OLDER = {
    "conversations.json": CLAUDE,
    "memories.json": [CLAUDE_MEMORY],
    "projects.json": [{"uuid": "p-1", "name": "Studio"}],
}


@pytest.mark.parametrize(
    ("files", "given"),
    [
        (MANIFEST | ZIPS, ""),
        (MANIFEST | ZIPS | {"notes.md": "I am not in the export."}, "manifest-1.json"),
        (MANIFEST | FOLDERS, ""),
        (MANIFEST | FOLDERS, "manifest-1.json"),
        (MANIFEST | ZIPS | FOLDERS, ""),
        (MERGED, ""),
        ({"all.zip": zipped(MANIFEST | ZIPS)}, "all.zip"),
        ({"all.zip": zipped(FOLDERS | {"__MACOSX/._conversations.json": b"\0\5"})}, "all.zip"),
        ({"data.zip": zipped(OLDER)}, "data.zip"),
    ],
)
def test_claudes_export_is_read_however_it_was_saved(tmp_path, files, given):
    contents = read_file(write_all(tmp_path, files) / given, REDACT)
    assert said(contents) == SAID and not contents.tally.warnings
    assert [(fact.text, fact.scope) for fact in contents.facts] == [
        ("Ines is a potter.", None),
        ("Ines has a cat.", None),
        ("The kiln is electric.", "Studio"),
        ("Prefers metric units", None),
        ("Dana Ruiz: Allergic to bees", None),
    ]


def test_artifacts_alone_are_not_notes(tmp_path, read):
    with pytest.raises(ValueError, match=r"no messages.*artifacts \(2\)"):
        read(ZIPS["frames-000.zip"], "frames-000.zip")
    with pytest.raises(ValueError, match=r"no messages.*artifacts \(2\)"):
        read_file(write_all(tmp_path / "unpacked", PARTS["frames-000"]), REDACT)


def test_artifacts_and_injected_prompts_in_a_conversation_are_left_out(read):
    asked = [
        {"type": "injected_prompt_block", "prompt": "Always be brief."},
        {"type": "text", "text": "A poem?"},
    ]
    answered = [
        {"type": "text", "text": 'Here.<antArtifact title="Poem">I am a pirate.</antArtifact>'},
        {"type": "tool_use", "name": "artifacts", "input": {"content": "I am a pirate."}},
        {"type": "tool_result", "name": "artifacts", "content": [{"type": "text", "text": "OK"}]},
    ]
    turns = [{"sender": "human", "content": asked}, {"sender": "assistant", "content": answered}]
    contents = read([{"chat_messages": turns}])
    assert said(contents) == [("user", "A poem?"), ("agent", "Here.")]
    assert contents.tally.skipped == {"artifacts": 2}


def test_parts_that_were_not_downloaded_are_named(tmp_path, read):
    with pytest.raises(ValueError, match=r"Download conversations-000\.zip and memories-000\.zip"):
        read(MANIFEST["manifest-1.json"], "manifest-1.json")
    write_all(tmp_path, {"conversations-000.zip": ZIPS["conversations-000.zip"]})
    [warning] = read_file(tmp_path, REDACT).tally.warnings
    assert "memories-000.zip" in warning


def test_openais_privacy_download_is_read_without_the_uploads(tmp_path, read):
    files = {
        "User Online Activity/Conversations__u-chatgpt-0001.zip": zipped({"conversations-000.json": CHATGPT}),
        "User Online Activity/Files__u-files-0001.zip": zipped(
            {"conversations.json": CLAUDE, "cv.md": "I am Bob."}
        ),
        "README.txt": "I am OpenAI.",
    }
    assert said(read(zipped(files), "privacy.zip")) == SAID
    assert said(read_file(write_all(tmp_path / "unpacked", files), REDACT)) == SAID


def test_a_download_that_was_cut_off_is_named(read):
    with pytest.raises(ValueError, match=r"export\.zip: the zip is damaged"):
        read(ZIPS["conversations-000.zip"][:-40], "export.zip")


def page(first, last, **more):
    return {"count": 250, "results": [{"memory": f"Owns bowl {n}"} for n in range(first, last)], **more}


def test_missing_pages_of_mem0_are_reported(read):
    pages = [page(0, 100, next="?page=2"), page(100, 200, next="?page=3"), page(200, 250, next=None)]
    assert "Pages are missing: this file holds 100 of 250" in read(pages[0]).tally.warnings[0]
    assert "50 of 250" in read(pages[2]).tally.warnings[0]
    assert "only the first 100" in read(pages[0] | {"count": None}).tally.warnings[0]
    assert len(read(pages).facts) == 250 and not read(pages).tally.warnings
