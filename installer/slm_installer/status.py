"""What an editor's settings say about us now."""

from typing import Literal

from slm_installer import entries, files
from slm_installer.document import Document
from slm_installer.editors import Editor, File
from slm_installer.product import SERVER_NAME, Product

State = Literal["installed", "outdated", "absent"]


def state_of(editor: Editor, part: entries.Part, product: Product) -> State:
    """Whether the editor holds the part's entries, and whether they are what `product` would write."""
    document = _opened(part.file)
    if not entries.find(document, part):
        return "absent"
    before = document.content()
    entries.add(document, editor.name, part, product)
    return "installed" if document.content() == before else "outdated"


def registered_home(editor: Editor) -> str | None:
    """The data folder that our server's entry names, which the current shell may know nothing of."""
    document = _opened(editor.server.file)
    for keys in entries.find(document, editor.server):
        home = document.find((*keys, editor.server.env_key, "SLM_HOME"))
        return home if isinstance(home, str) else None
    return None


def enabled_plugin(editor: Editor) -> str | None:
    """The id of our plugin, which brings a server and hooks that no entry shows."""
    plugins = _opened(editor.hooks.file).get(("enabledPlugins",), dict) if editor.hooks else {}
    return next((name for name, on in plugins.items() if on and name.startswith(f"{SERVER_NAME}@")), None)


def silencing_setting(editor: Editor) -> str | None:
    """The name of the user's own setting that stops every hook from running, if it is in force."""
    if editor.hooks and editor.hooks.off_switch:
        keys, off = editor.hooks.off_switch
        if _opened(editor.hooks.file).find(keys) is off:
            return ".".join(keys)
    return None


def _opened(file: File) -> Document:
    return Document(file.path, file.syntax, files.read(file.path) or b"")
