"""Adding our entries to a document and taking them out, leaving everyone else's alone."""

from typing import Any

from slm_installer.document import Document
from slm_installer.editors import AllowList, Hooks, Policy, Server
from slm_installer.jsonc import Keys
from slm_installer.product import SERVER_NAME, Product, is_our_hook, is_our_server

Part = Server | Hooks | AllowList | Policy

# Seconds. The hook has a shorter deadline of its own; without these, editors wait up to ten minutes.
TIMEOUT = 10
TIMEOUT_AT_EXIT = 3  # the most that Codex accepts


def add(document: Document, editor: str, part: Part, product: Product) -> None:
    match part:
        case Server():
            _add_server(document, part, product)
        case Hooks():
            _add_hooks(document, editor, part, product)
        case AllowList():
            for rule in (part.prefix + tool for tool in product.harmless_tools):
                rules = document.get(part.keys, list)
                if rule not in rules:
                    document.put((*part.keys, len(rules)), rule)
        case Policy():
            tools = list(product.harmless_tools)
            if find(document, part):
                document.put(("rule", 0, "toolName"), tools)
            elif not document.data:  # or else the user has made the file their own
                # The lowest priority, so that any rule of the user's wins.
                allow = {"mcpName": SERVER_NAME, "toolName": tools, "decision": "allow", "priority": 0}
                document.put(("rule",), [allow])


def remove(document: Document, part: Part, original: Document | None) -> None:
    """Delete our entries, and the containers that only they needed; `original` tells which those are."""
    for keys in reversed(find(document, part)):
        _delete(document, keys, original)


def find(document: Document, part: Part) -> list[Keys]:
    """Where our entries are, in the order of the file."""
    match part:
        case Server():
            keys = (part.table, SERVER_NAME)
            return [keys] if is_our_server(document.find(keys)) else []
        case Hooks():
            return [
                ("hooks", event, group, "hooks", position)
                for event in document.get(("hooks",), dict)
                for group, _ in _elements(document, ("hooks", event))
                for position, handler in _elements(document, ("hooks", event, group, "hooks"))
                if is_our_hook(handler)
            ]
        case AllowList():
            rules = _elements(document, part.keys)
            return [(*part.keys, index) for index, rule in rules if str(rule).startswith(part.prefix)]
        case Policy():
            alone = len(_elements(document, ("rule",))) == 1
            says = [document.find(("rule", 0, key)) for key in ("mcpName", "decision")]
            return [("rule",)] if alone and says == [SERVER_NAME, "allow"] else []


def _add_server(document: Document, server: Server, product: Product) -> None:
    keys = (server.table, SERVER_NAME)
    program, *arguments = command = product.server_command
    entry = dict(server.extra)
    entry |= {"command": program, "args": arguments} if server.separate_args else {"command": command}
    if SERVER_NAME not in document.get(keys[:1], dict):
        document.put(keys, entry)
    elif not find(document, server):
        raise document.refusal(f"another program's server is named {SERVER_NAME}")
    # Key by key, so that whatever the user has added to the entry stays.
    for key, value in entry.items():
        document.put((*keys, key), value)
    env = (*keys, server.env_key)
    if "SLM_HOME" in document.get(env, dict) and not product.home:
        _delete(document, (*env, "SLM_HOME"), None)  # or the server and the hooks would use different data
    for name, value in product.server_env.items():
        document.put((*env, name), value)


def _add_hooks(document: Document, editor: str, hooks: Hooks, product: Product) -> None:
    settled = set()
    for keys in reversed(find(document, hooks)):
        if keys[1] in settled or keys[1] not in hooks.events:
            _delete(document, keys, None)
        settled.add(keys[1])
    existing = {keys[1]: keys for keys in find(document, hooks)}
    for event, matcher in hooks.events.items():
        seconds = TIMEOUT_AT_EXIT if event == "SessionEnd" else TIMEOUT
        command = product.hook_command(editor, event)
        handler = {**hooks.extra, "type": "command", "command": command}
        handler["timeout"] = seconds * hooks.ticks_per_second
        # Codex ties its trust to a hook's position, so ours go last and are updated in place.
        if event not in existing:
            group = {"matcher": matcher} if matcher else {}
            groups = document.get(("hooks", event), list)
            document.put(("hooks", event, len(groups)), group | {"hooks": [handler]})
            continue
        keys = existing[event]
        document.put(keys, document.find(keys) | handler)
        if matcher and len(document.find(keys[:-1])) == 1:
            document.put((*keys[:-2], "matcher"), matcher)


def _delete(document: Document, keys: Keys, original: Document | None) -> None:
    if keys[0] == "hooks" and len(keys) == 5 and len(document.find(keys[:-1])) == 1:
        keys = keys[:-2]  # the last handler takes its group and matcher with it
    document.delete(keys)
    parent = keys[:-1]
    if parent and document.is_vacant(parent) and not (original and original.find(parent) in ({}, [])):
        _delete(document, parent, original)


def _elements(document: Document, keys: Keys) -> list[tuple[int, Any]]:
    value = document.find(keys)
    return list(enumerate(value)) if isinstance(value, list) else []
