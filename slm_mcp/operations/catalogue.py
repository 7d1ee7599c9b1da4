"""Every operation, loaded. Modules are listed in the order in which help and the reference show them."""

import importlib
from dataclasses import asdict

from slm_mcp.operations.registry import OPERATIONS, Json, Operation

_MODULES = (
    "remember",
    "recall",
    "forget",
    "scrub",
    "browse",
    "events",
    "versions",
    "feedback",
    "review",
    "timeline",
    "retention",
    "patterns",
    "gists",
    "maintain",
    "transfer",
    "backups",
    "reset",
    "code_symbols",
    "code_impact",
    "code_overview",
    "code_anchors",
    "mode",
    "ask",
    "sync",
    "automatic",
    "projects",
    "settings",
    "models",
    "health",
)


def _load() -> dict[str, Operation]:
    names = [importlib.import_module(f"slm_mcp.operations.{module}").__name__ for module in _MODULES]
    return dict(sorted(OPERATIONS.items(), key=lambda item: names.index(item[1].function.__module__)))


CATALOGUE = _load()


def describe(words: list[str]) -> Json:
    """What the command line needs for the operation that `words` start with, or else for its list of commands."""
    found = CATALOGUE.get(" ".join(words[:2])) or CATALOGUE.get(" ".join(words[:1]))
    commands = {name: operation.description.partition("\n")[0] for name, operation in CATALOGUE.items()}
    if found is None:
        return {"commands": commands}
    return {
        "name": found.name,
        "description": found.description,
        "example": found.example,
        "asks": "question" in vars(found.reply),
        "parameters": [asdict(parameter) for parameter in found.parameters],
        "commands": {
            name: summary for name, summary in commands.items() if name.startswith(f"{found.name} ")
        },
    }
