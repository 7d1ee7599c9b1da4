"""`slm --help`: the commands by topic, and what to say of one that does not exist."""

import difflib

from slm_hooks.errors import SlmError
from slm_mcp.cli.parser import two_columns
from slm_mcp.cli.terminal import BOLD, CYAN, styled

_EVERYDAY = "Every day"
TOPICS = {
    _EVERYDAY: "recall remember list show edit forget ui status",
    "Set up": "install uninstall hooks demo doctor config completion",
    "Curate": "review approve pin unpin retract restore history feedback revise",
    "Automatic": "conversations events patterns gists on off",
    "Code": "code",
    "Language model": "ask chat mode enrich",
    "Carry": "import export sync share backup project",
    "Upkeep": "retention maintain prune scrub repair audit reset models daemon mcp",
}
_OTHER = "Other"
_HELP = ("-h", "--help")


def _by_topic(commands: dict[str, str]) -> dict[str, dict[str, str]]:
    topic_of = {word: topic for topic, words in TOPICS.items() for word in words.split()}
    place = {word: number for number, word in enumerate(topic_of)}
    grouped: dict[str, dict[str, str]] = {}
    for name in sorted(commands, key=lambda name: place.get(name.split()[0], len(place))):
        grouped.setdefault(topic_of.get(name.split()[0], _OTHER), {})[name] = commands[name]
    return grouped


def _commands(rows: dict[str, str], margin: int = 0) -> str:
    return two_columns(rows, margin, lambda name: styled(name, CYAN))


def _names(commands: dict[str, str]) -> str:
    """A topic's first words, or the second ones where all share the first."""
    first, *others = dict.fromkeys(name.split()[0] for name in commands)
    if others or first in commands:
        return ", ".join([first, *others])
    return f"{first} + " + ", ".join(name.split()[1] for name in commands)


def _group(name: str, commands: dict[str, str]) -> str:
    from slm_mcp.operations.catalogue import CATALOGUE

    example = CATALOGUE[next(iter(commands))].example
    return f"usage: slm {name} COMMAND [--json] [--help]\n\n{_commands(commands)}\n\nexample:\n  {example}"


def _page(commands: dict[str, str], *, in_full: bool) -> str:
    topics = _by_topic(commands)
    parts = ["slm: a local memory for coding assistants", "usage: slm COMMAND [--json] [--help]"]
    if in_full:
        margin = max(map(len, commands))
        parts += [f"{styled(topic, BOLD)}\n{_commands(own, margin)}" for topic, own in topics.items()]
        return "\n\n".join(parts)
    everyday = topics.pop(_EVERYDAY)
    names = {topic: _names(own) for topic, own in topics.items()}
    parts += [
        f"{styled(_EVERYDAY, BOLD)}\n{_commands(everyday)}",
        f"{styled('More', BOLD)}\n{two_columns(names)}",
        "New here? Run `slm demo`, then `slm install`.\n`slm help all` describes every command.",
    ]
    return "\n\n".join(parts)


def overview(commands: dict[str, str], words: list[str]) -> str:
    """The page for `words`, which name no command: all of them, or those of a group such as `code`."""
    first, *rest = [word for word in words if word not in _HELP] or [""]
    if first in ("", "all") and any(word in _HELP for word in words or _HELP):
        return _page(commands, in_full=bool(first))
    group = {name: summary for name, summary in commands.items() if name.startswith(f"{first} ")}
    if group and not rest:
        return _group(first, group)
    asked = " ".join([first, *rest] if group else [first])[:60]
    guess = "".join(f"did you mean `slm {name}`? " for name in difflib.get_close_matches(asked, commands, 1))
    raise SlmError(f"there is no command {asked!r}; {guess}`slm --help` lists them")
