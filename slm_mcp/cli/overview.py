"""`slm --help`: the commands by topic, and what to say of one that does not exist."""

import difflib
import shutil
import textwrap

from slm_hooks.errors import SlmError
from slm_mcp.cli.terminal import BOLD, CYAN, styled

_EVERYDAY = "Every day"
TOPICS = {
    _EVERYDAY: "recall remember list show edit forget ui status",
    "Set up": "install uninstall hooks demo doctor config completion",
    "Curate": "review approve pin unpin retract restore history feedback revise",
    "Automatic": "conversations patterns gists on off",
    "Code": "code",
    "Language model": "ask chat mode enrich",
    "Carry": "import export sync share backup project",
    "Upkeep": "retention maintain prune repair audit reset models daemon mcp",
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


def _rows(rows: dict[str, str], style: str, margin: int = 0) -> str:
    """Two columns, the second wrapped to the terminal."""
    margin = max(margin, *map(len, rows)) + 2
    room = max(min(shutil.get_terminal_size().columns, 120) - margin - 3, 24)
    indent = "\n  " + " " * margin
    return "\n".join(
        f"  {styled(name.ljust(margin), style)}{indent.join(textwrap.wrap(text, room))}"
        for name, text in rows.items()
    )


def _page(commands: dict[str, str], *, in_full: bool) -> str:
    topics = _by_topic(commands)
    parts = ["slm: a local memory for coding assistants", "usage: slm COMMAND [--json] [--help]"]
    if in_full:
        margin = max(map(len, commands))
        parts += [f"{styled(topic, BOLD)}\n{_rows(own, CYAN, margin)}" for topic, own in topics.items()]
        return "\n\n".join(parts)
    everyday = topics.pop(_EVERYDAY)
    names = {
        topic: ", ".join(dict.fromkeys(name.split()[0] for name in own)) for topic, own in topics.items()
    }
    names |= {topic: ", ".join(own) for topic, own in topics.items() if "," not in names[topic]}
    parts += [
        f"{styled(_EVERYDAY, BOLD)}\n{_rows(everyday, CYAN)}",
        f"{styled('More', BOLD)}\n{_rows(names, '')}",
        "New here? Run `slm demo`, then `slm install`. `slm help all` describes every command.",
    ]
    return "\n\n".join(parts)


def overview(commands: dict[str, str], words: list[str]) -> str:
    """The page for `words`, which name no command: all of them, or those of a group such as `code`."""
    first, *rest = [word for word in words if word not in _HELP] or [""]
    if first in ("", "all") and any(word in _HELP for word in words or _HELP):
        return _page(commands, in_full=bool(first))
    group = {name: summary for name, summary in commands.items() if name.startswith(f"{first} ")}
    if group and not rest:
        return f"usage: slm {first} COMMAND [--json] [--help]\n\n{_rows(group, CYAN)}"
    asked = " ".join([first, *rest] if group else [first])[:60]
    guess = "".join(f"did you mean `slm {name}`? " for name in difflib.get_close_matches(asked, commands, 1))
    raise SlmError(f"there is no command {asked!r}; {guess}`slm --help` lists them")
