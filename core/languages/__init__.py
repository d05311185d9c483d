"""The words and patterns of each language that the rules read, loaded from one TOML file a language.

english.toml explains the tables. Every pattern is written for folded text: lower case, without accents.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

from langgraph_souvenir.core.text.terms import fold

_REFERENCE = re.compile(r"\{([a-z_]+)\}")
_LINE_BREAK = re.compile(r"^\s+|\s*\n\s*")
_WORD_EDGE = r"(?!\B\w)"


@dataclass(frozen=True, slots=True)
class Rule:
    """One kind of statement. A rule without a category marks words that state nothing lasting."""

    name: str
    pattern: re.Pattern[str]
    category: str = ""
    attribute: str = ""
    needs: str = "detail"
    negates: bool = False
    single: bool = True  # False if the rule is too loose for its value to replace another


class Language:
    """One language's data file. Lists and patterns are looked up by name, and compiled on first use."""

    def __init__(self, name: str) -> None:
        self._data = tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text("utf-8"))
        self._compiled: dict[str, re.Pattern[str]] = {}

    def __getitem__(self, name: str) -> re.Pattern[str]:
        """Return a word list or a pattern, as a regular expression that matches whole words only."""
        if name not in self._compiled:
            self._compiled[name] = self._compile(f"{{{name}}}")
        return self._compiled[name]

    def words(self, name: str) -> list[str]:
        """Return the entries of a word list, with those of the lists that it includes."""
        found: list[str] = []
        for entry in self._data["words"][name].split():
            included = _REFERENCE.fullmatch(entry)
            found += self.words(included[1]) if included else [entry.replace("_", " ")]
        return found

    def examples(self, name: str) -> list[str]:
        return [example.strip() for example in re.split(r"[|\n]", self._data["examples"][name].strip())]

    def normalised(self, text: str) -> str:
        for pattern, replacement in self._rewrites:
            text = pattern.sub(replacement, text)
        return text

    @cached_property
    def synonyms(self) -> dict[str, str]:
        """The usual English word for a relative or an attribute, so that facts compare across languages."""
        pairs = (entry.split("=") for entry in self.words("synonyms"))
        return {word: usual for listed, usual in pairs for word in listed.split("/")}

    @cached_property
    def rules(self) -> dict[str, list[Rule]]:
        """The rules about "people" and about "things", in the order in which they are tried."""
        return {
            table: [
                Rule(
                    name, self._compile(fields["match"]), **{k: v for k, v in fields.items() if k != "match"}
                )
                for name, fields in self._data[table].items()
            ]
            for table in ("people", "things")
        }

    @cached_property
    def _rewrites(self) -> list[tuple[re.Pattern[str], str]]:
        # A search stops early only if "^" is the very start of its pattern.
        return [
            (self._compile(pattern, "" if pattern.startswith("^") else _WORD_EDGE), replacement)
            for pattern, replacement in self._data["rewrites"]
        ]

    def _compile(self, pattern: str, before: str = _WORD_EDGE) -> re.Pattern[str]:
        return re.compile(f"{before}(?:{self._expand(pattern)}){_WORD_EDGE}")

    def _expand(self, pattern: str) -> str:
        return _REFERENCE.sub(lambda name: f"(?:{self._source(name[1])})", _LINE_BREAK.sub("", pattern))

    def _source(self, name: str) -> str:
        if name in self._data["patterns"]:
            return self._expand(self._data["patterns"][name])
        return self._expand("|".join(self.words(name)))


ENGLISH, FRENCH = LANGUAGES = Language("english"), Language("french")


def language_of(text: str) -> Language:
    """Return the language whose common words the text has most of. In others, the rules find nothing."""
    folded = fold(text)
    return max(LANGUAGES, key=lambda language: len(language["common"].findall(folded)))


@cache
def word_set(name: str) -> frozenset[str]:
    """Return a list of plain words, in all languages together. "kin" is the one list of relatives."""
    return frozenset(word for language in LANGUAGES for word in language.words(name))


def found_in(name: str, folded: str) -> bool:
    """Tell whether a word list or pattern of any language occurs in a folded text."""
    return any(language[name].search(folded) for language in LANGUAGES)
