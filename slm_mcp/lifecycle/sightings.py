"""Which choices a command, an edit or a remark of the user's shows. Only names from fixed lists come out."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from slm_mcp.text.rivals import choice
from slm_mcp.text.terms import query_terms

_READ = 20_000  # characters of a command or an edit


class Choice(NamedTuple):
    topic: str
    name: str
    favoured: bool = True


_SEPARATOR = re.compile(r"&&|\|\||[;|\n]")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|<<.*""", re.DOTALL)
_RUNNERS = re.compile(r"(?:(?:uv|poetry|pdm|pipenv) run|python3? -m|npx|bunx|(?:pnpm|yarn|bundle) exec) ")
_TASKS = re.compile(
    r"(?:(?:npm|pnpm|yarn|bun)(?: run)?|make|just|cargo|go|dotnet|mvn|gradle|\./gradlew|\./mvnw|mix|swift|deno) "
    r"(test|lint|build|format|fmt|typecheck)(?!\S)"
)
_TASK_OF = {
    "Python test runner": "test",
    "JavaScript test runner": "test",
    "Python type checker": "typecheck",
    "JavaScript linter": "lint",
}
_IMPORT = re.compile(r"""^(?:from|import) (\w+)|(?:from |require\()['"]([\w-]+)['"/]""", re.MULTILINE)
_LANGUAGES = {
    ".py": "Python",
    ".js": "JavaScript",
    ".jsx": "JavaScript",
    ".ts": "TypeScript",
    ".tsx": "TypeScript",
    ".rb": "Ruby",
    ".php": "PHP",
    ".java": "Java",
    ".cs": "C#",
    ".c": "C",
    ".cpp": "C++",
}
_EITHER_QUOTE = ("Python", "JavaScript", "TypeScript", "Ruby", "PHP")
_STRING = re.compile(r"""[(\[=,:] ?(['"])[^'"\n]{1,200}\1""")
_LIBRARIES = re.compile("library|client|framework|ORM|runner|test tool")

_AGAINST = r"(?:not|never|don't|dont|stop|avoid|no more|instead of|rather than|over|from|不要|不用|别|禁止|而不是|不是)"
_FOR = r"(?:use|using|prefer|with|to|使用|改用|用)"
_REMARK = re.compile(
    rf"(?<![a-z])(?:(?P<against>{_AGAINST}) ?(?:to )?(?:(?:use|using|run|running|使用|用) ?)?|{_FOR} ?)"
    r"`?(?P<name>[a-z][a-z0-9_-]*+)(?P<after> (?:for|in|on|here)\b)?",
    re.IGNORECASE,
)
_CHOOSES = re.compile(r"\b(?:use|using|prefer|switch(?:ed)?|moved?|migrated?)\b|用", re.IGNORECASE)
_OBJECTS = re.compile(
    r"^(?:(?:no|nope|again|please|ugh)\b\W{0,3})*(?:no[,.!]|don't|dont|do not|stop|never|you forgot|i told you|i said)"
    r"|^(?:不对|不是|请?不要|别再?|又|说过|我说过)",
    re.IGNORECASE,
)
_FILLER = frozenset(query_terms("please stop told said forgot ugh nope never dont"))
_LONGEST_CORRECTION = 200


def in_command(command: str) -> list[Choice]:
    found: list[Choice] = []
    for part in _SEPARATOR.split(_QUOTED.sub("", command[:_READ])):
        line = " ".join(word for word in part.split() if "=" not in word)
        runner = _RUNNERS.match(line)
        prefix = runner[0] if runner else ""
        for words in (prefix, line[len(prefix) :]):
            if tool := choice(words.partition(" ")[0].rpartition("/")[2]):
                found.append(Choice(*tool))
                if task := _TASK_OF.get(tool[0]):
                    found.append(Choice(f"{task} command", prefix + tool[1]))
        if script := _TASKS.match(line):
            found.append(Choice(f"{script[1].replace('fmt', 'format')} command", script[0]))
    return list(dict.fromkeys(found))


def in_edit(path: str, before: str, after: str) -> list[Choice]:
    language = _LANGUAGES.get(PurePosixPath(path).suffix)
    if language is None:
        return []
    kept = set(before[:_READ].splitlines())
    added = "\n".join(line for line in after[:_READ].splitlines() if line not in kept)
    imported = filter(None, (choice(python or script) for python, script in _IMPORT.findall(added)))
    # unittest.mock is at home under any runner.
    libraries = [
        Choice(*found) for found in imported if _LIBRARIES.search(found[0]) and found[1] != "unittest"
    ]
    return list(dict.fromkeys([*libraries, *_styles(language, added)]))


def _styles(language: str, code: str) -> Iterator[Choice]:
    indents = set(re.findall(r"^(\t|  )", code, re.MULTILINE))
    if len(indents) == 1:
        yield Choice(f"indentation in {language}", "tabs" if "\t" in indents else "spaces")
    quotes = set(_STRING.findall(code))
    if len(quotes) == 1 and language in _EITHER_QUOTE:
        yield Choice(f"quoting in {language}", "single quotes" if "'" in quotes else "double quotes")


def in_remark(text: str) -> list[Choice]:
    """What "use pnpm, not npm" is for and against. A question, or a choice made for one place, shows nothing."""
    text = text.replace("’", "'")
    if not _CHOOSES.search(text) or re.search("[?？]", text):
        return []
    named = [(found, known) for found in _REMARK.finditer(text) if (known := choice(found["name"]))]
    if any(found["after"] for found, _ in named):
        return []
    return list({known: Choice(*known, not found["against"]) for found, known in named}.values())


def objection(text: str) -> frozenset[str]:
    """The telling terms of a short message that corrects the assistant. Empty for any other."""
    if len(text) > _LONGEST_CORRECTION or not _OBJECTS.match(text.replace("’", "'")):
        return frozenset()
    telling = frozenset(query_terms(text)) - _FILLER
    return telling if len(telling) > 1 else frozenset()
