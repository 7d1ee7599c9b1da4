"""The repository as a Claude Code plugin."""

import json
from pathlib import Path

from slm_hooks.version import VERSION

ROOT = Path(__file__).parents[2]


def test_the_plugin_listens_to_the_same_events_as_the_installer(editors):
    hooks = json.loads((ROOT / "hooks/hooks.json").read_bytes())["hooks"]
    assert {event: group.get("matcher") for event, (group,) in hooks.items()} == editors[
        "claude-code"
    ].hooks.events
    for event, (group,) in hooks.items():
        assert [handler["command"] for handler in group["hooks"]] == [f"slm-hook claude-code {event} plugin"]


def test_the_plugin_has_the_packages_version():
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_bytes())["version"] == VERSION
