"""A shell command without its values. A word is kept only if its place shows it to be a name; the rest become `…`."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from slm_mcp.text.edits import is_name

GAP = "…"


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


_WORD = r"""(?:[^\s'"\\;&|<>()]|\\.?|'[^']*+'?|"(?:\\.?|[^"\\])*+"?)++"""
_TOKEN = re.compile(rf"\\\n|#[^\n]*+|\d?>&\d|<<[<-]?|[\d&]?>>?|<|&&|\|\||[;&|()\n]|{_WORD}", re.DOTALL)
_SEPARATORS = frozenset({"&&", "||", ";", "&", "|", "(", ")", "\n"})
_REDIRECTION = re.compile(r"[\d&]?>>?|<")
_ASSIGNMENT = re.compile(r"([A-Z_][A-Z0-9_]*|--[a-z][a-z0-9-]*)=(.+)", re.DOTALL)
_OPTION = re.compile(r"--[a-z-]{0,40}|-[A-Za-z]{1,3}|-[a-z]\d|-i\.\w{1,6}|-(?:name|type|path|exec|delete)")
_HARMLESS_VALUE = re.compile(r"\d{1,2}|true|false|\.\.?(?:/[\w./-]*)?|--[a-z-]+|\$\w+")
_NAMES_A_PLACE = re.compile(r"(?:PATH|HOME|DIR|MODULE|_ENV|LANG|TZ|--settings)$")
_PATH = re.compile(r"""["']?[\w.~$*/\\: +-]+["']?""")
_FILE = re.compile(
    r"(?:[\w.~*/-]*\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|[ch]|cpp|cs|php|sh|sql|ya?ml|json|toml|ini|cfg|conf|xml|txt|md"
    r"|lock|properties|env(?:\.[a-z]+)?)(?:::[\w:]+)?|\.\.?)"
)
_PLAIN_ARGUMENT = re.compile(r"""["']?@?[\w.*/~+:\[\],-]+(?:(?:[@<>!~^]=?|==)[\w.*,<>=!^~-]+)?["']?""")
_SUBSTITUTION = re.compile(r"""["']?\d*s([/|#,@!])((?:\\.|(?!\1).)*+)\1((?:\\.|(?!\1).)*+)""")
_QUOTED = re.compile(r"""(?=["']([^"']{1,200})["'])""")
_LONGEST = 100

# Options that take no value, or only a path. After any other, a word may be a secret.
_FLAGS = _listed(
    "-r -rf -f -R -d -D -g -y -q -U -v -x -s -e -C --global --local --dev --save-dev --upgrade --force"
)
# Programs that run the command that follows them.
_RUNNERS = _listed("sudo env time xargs npx uvx nohup")
# Programs and subcommands whose arguments are all files, packages, targets or services.
_PROGRAMS_OF_NAMES = _listed(
    "cd mkdir rm rmdir touch cp mv ln chmod chown tee cat ls source . make pytest tox head tail unset createdb dropdb"
)
_SUBCOMMANDS_OF_NAMES = _listed(
    "install uninstall add remove update upgrade up start stop restart checkout build use"
)
# The first word after these is a subcommand, or a setting's name.
_TAKE_SUBCOMMAND = _listed(
    "git npm pnpm yarn bun pip uv poetry conda cargo go mod bundle gem rails rake brew apt apt-get docker compose"
    " docker-compose kubectl systemctl dotnet mvn gradle gradlew nvm rustup prisma alembic manage.py run config set"
    " submodule stash"
)


class Outline(NamedTuple):
    text: str
    values: set[str]  # assigned or quoted in what was left out
    substitutions: list[tuple[str, str]]  # the two sides of each `s/old/new/`


def outline(command: str, shown: Container[str] = ()) -> Outline:
    """The command with only its names, and the words that are `shown` anyway. Outlining that again changes nothing.

    >>> outline("git config db.password hunter").text
    'git config db.password …'
    """
    kept: list[str] = []
    values: set[str] = set()
    substitutions = []
    reader = _Reader()
    for word in _words(command):
        told = reader.read(word) or (word if word in shown and not re.search(r"""[\\'"`\s]""", word) else GAP)
        if told != word:
            values.update(_QUOTED.findall(word), [word.partition("=")[2].strip("\"'")])
            substitutions += [(found[2], found[3]) for found in [_SUBSTITUTION.match(word)] if found]
        if told != GAP or kept[-1:] != [GAP]:
            kept.append(told)
    return Outline(_fitted(kept), values, substitutions)


def without_variables(command: str) -> str:
    """The command as it is, but for the values of the environment variables that it sets."""

    def hidden(found: re.Match[str]) -> str:
        is_variable = _ASSIGNMENT.fullmatch(found[0]) and not found[0].startswith("-")
        return _assigned(found[0]) if is_variable else found[0]

    return _TOKEN.sub(hidden, command)


def _words(command: str) -> Iterator[str]:
    """Its words and operators on one line, without comments, and with a gap for the text of a here-document."""
    words = (word for word in _TOKEN.findall(command.strip()[:10_000]) if not word.startswith(("#", "\\\n")))
    for word in words:
        if word.startswith("<<"):
            yield GAP
            _, operator, target = (next(words, "") for _ in range(3))
            yield from (
                [operator, target] if _REDIRECTION.fullmatch(operator) and _PATH.fullmatch(target) else []
            )
            return
        yield ";" if word == "\n" else word


def _fitted(words: list[str]) -> str:
    """Cut between words, since half a name would no longer be known for one."""
    if len(" ".join(words)) <= _LONGEST:
        return " ".join(words)
    kept: list[str] = []
    for word in words:
        if len(" ".join([*kept, word, GAP])) > _LONGEST:
            break
        kept.append(word)
    return " ".join(kept if kept[-1:] == [GAP] else [*kept, GAP])


def _assigned(word: str) -> str:
    name, _, value = word.partition("=")
    is_harmless = _HARMLESS_VALUE.fullmatch(value) or (_NAMES_A_PLACE.search(name) and _is_path(value))
    return word if is_harmless else f"{name}={GAP}"


def _is_path(word: str) -> bool:
    return _PATH.fullmatch(word) is not None and _is_whole(word)


def _is_whole(word: str) -> bool:
    """Whether it is no URL, and closes the quotation marks that it opens."""
    return "://" not in word and not any(word.count(mark) % 2 for mark in "'\"")


class _Reader:
    """Follows a command word by word, to know what may stand next."""

    def __init__(self) -> None:
        self._expects = "program"  # or subcommand, names, values, or python for its arguments
        self._program = self._previous = ""

    def read(self, word: str) -> str | None:
        """What may be told of the word, if anything."""
        previous, self._previous = self._previous, word
        if word in _SEPARATORS:
            self._expects, self._program = "program", ""
            return word
        if re.fullmatch(r"\d?>&\d", word) or _REDIRECTION.fullmatch(word) or _OPTION.fullmatch(word):
            return word
        if _REDIRECTION.fullmatch(previous):
            return word if _is_path(word) else None
        if _ASSIGNMENT.fullmatch(word):
            return _assigned(word)
        if re.match("-[A-Za-z]", word):
            return f"{word[:2]}{GAP}"
        if self._expects == "python" and previous == "-m":
            self._expects = "program"
        elif _OPTION.fullmatch(previous) and previous not in _FLAGS and self._program != "mkdir":
            return word if _FILE.fullmatch(word) or re.fullmatch(r"\d\d?", word) else None
        if self._expects == "program":
            self._program = word
        return word if self._is_name(word, is_key=previous == "set") else None

    def _is_name(self, word: str, *, is_key: bool) -> bool:
        """Whether the word is a name. It also settles what the next one may be."""
        expects, name = self._expects, re.sub(r"[\d.]+$", "", word.rpartition("/")[2]) or word
        if expects == "names":
            return _PLAIN_ARGUMENT.fullmatch(word) is not None and _is_whole(word)
        if expects == "program":
            is_told = _is_path(word)
        elif expects == "subcommand":
            is_told = re.fullmatch(r"[\w.:-]+", word) is not None and is_name(name)
        else:
            is_told = word in ("config", "set")
        is_told = is_told or _FILE.fullmatch(word) is not None
        if not is_told or is_key:
            self._expects = "values"
        elif name in _RUNNERS:
            self._expects = "program"
        elif name in _PROGRAMS_OF_NAMES or (expects == "subcommand" and name in _SUBCOMMANDS_OF_NAMES):
            self._expects = "names"
        elif name in _TAKE_SUBCOMMAND:
            self._expects = "subcommand"
        else:
            self._expects = "python" if name == "python" else "values"
        return is_told
