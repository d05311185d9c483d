import pytest

from langgraph_souvenir.core.extraction.rule_files import parse_rules
from tests.support.basics import fake_key, texts


@pytest.fixture
def load(memory, tmp_path, clock):
    def load(*items, name="AGENTS.md", **options):
        clock.advance(hours=1)
        (tmp_path / name).write_text("".join(f"- {item}\n" for item in items))
        return memory.load_rules(tmp_path / name, user_id="ann", **options)

    return load


def in_force(memory, **options):
    return parse_rules(memory.export_rules(user_id="ann", **options))


def test_the_rules_follow_the_file(memory, load):
    memory.observe("Always answer in French.", user_id="ann")
    _, kept = load("Use pnpm.", "Sign commits.")
    assert load("Use bun.", "Sign commits.")[1] == kept
    assert in_force(memory) == ["Always answer in French.", "Sign commits.", "Use bun."]
    assert "pnpm" not in str(texts(memory.recall("Do we use pnpm?", user_id="ann")))
    assert texts(load("Use pnpm.")) == ["Use pnpm."]
    assert load() == [] and in_force(memory) == ["Always answer in French."]


def test_the_items_of_one_file_never_end_each_other(memory, load):
    items = ["Always answer in French.", "Always answer in English."]
    assert texts(load(*items)) == in_force(memory) == items


def test_a_rule_stays_while_another_file_or_the_user_has_it(memory, load):
    memory.observe("Always answer in French.", user_id="ann")
    load("Sign commits.", "Always answer in French.")
    load("Sign commits.", name="CLAUDE.md")
    load()
    assert in_force(memory) == ["Always answer in French.", "Sign commits."]
    load(name="CLAUDE.md")
    assert in_force(memory) == ["Always answer in French."]


def test_an_unchanged_item_undoes_no_correction_or_withdrawal(memory, load, clock):
    items = ["Use pnpm.", "Always use emojis."]
    memory.correct(load(*items)[0].id, "Use pnpm 9.", user_id="ann")
    clock.advance(hours=1)
    memory.observe("Never use emojis.", user_id="ann")
    assert texts(load(*items)) == ["Use pnpm 9."]
    load()
    assert in_force(memory) == ["Never use emojis."]


def test_each_scope_has_its_own_copy(memory, load):
    load("Use pnpm.", scope="shop")
    load("Use bun.", scope="blog")
    assert [in_force(memory, scope=scope) for scope in ("shop", "blog")] == [["Use pnpm."], ["Use bun."]]


def test_a_secret_is_redacted_and_a_long_item_is_split(memory, load):
    items = [f"Deploy with {fake_key()}.", " ".join(f"Module {n} is small." for n in range(700))]
    assert len(rules := load(*items)) == 3 and load(*items) == rules
    assert fake_key() not in str(rules)


def test_instructions_fill_the_budget_and_the_rest_is_recalled(memory, load, caplog):
    descriptions = [
        f"The service number {n} is written in Go and listens on port {8000 + n}." for n in range(58)
    ]
    rules = load(*descriptions, "Invoices are rendered by the Typst worker.", "Never edit generated files.")
    assert max(rules, key=lambda rule: rule.importance).text == "Never edit generated files."
    assert "of the 60 rules in AGENTS.md do not fit" in caplog.text
    assert "8041" in memory.recall("Which service listens on port 8041?", user_id="ann")[0].record.text
