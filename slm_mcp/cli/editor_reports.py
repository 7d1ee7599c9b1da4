"""What `slm install` and its kin say about each editor."""

from dataclasses import dataclass, field

from slm_installer import status
from slm_installer.changes import Change, Job
from slm_installer.editors import Editor
from slm_installer.errors import InstallError
from slm_installer.product import Product
from slm_mcp.client import Json
from slm_mcp.text.redact import redact


@dataclass
class Outcome:
    """One editor's part in a command. Its problem does not hold up the other editors."""

    job: Job
    changes: list[Change] = field(default_factory=list)
    problem: str | None = None

    def plan(self) -> None:
        try:
            self.changes = self.job.plan()
        except InstallError as error:
            self.problem = str(error)

    def apply(self) -> None:
        try:
            self.changes = self.job.apply(self.changes)
        except InstallError as error:
            self.changes, self.problem = [], str(error)

    def steps(self) -> list[str]:
        """What is left for the user to do."""
        editor, installing = self.job.editor, self.job.product is not None
        if self.problem:
            return []
        steps = [editor.trust_step] if installing and editor.trust_step else []
        try:
            if installing and (setting := status.silencing_setting(editor)):
                steps.append(f"your setting {setting} stops all hooks, these too; remove it")
            if plugin := status.enabled_plugin(editor):
                why = "offers the same tools again" if installing else "still brings the server and hooks"
                steps.append(f"the plugin {why}; run `claude plugin uninstall {plugin}`")
        except InstallError:  # a removal does not need the file to be readable
            pass
        return steps

    def as_json(self) -> Json:
        changes = [{"path": str(change.path), "diff": _masked(change)} for change in self.changes]
        return {
            "name": self.job.editor.name,
            "changes": changes,
            "problem": self.problem,
            "steps": self.steps(),
        }

    def render(self, *, diffs: bool) -> str:
        title = self.job.editor.title
        if self.changes and diffs:
            return f"{title}:\n" + "".join(map(_masked, self.changes))
        paths = ", ".join(str(change.path) for change in self.changes)
        return f"{title}: {self.problem or paths or 'nothing to change'}"


def _masked(change: Change) -> str:
    """Neighbouring lines can hold other servers' keys, and an assistant may be reading."""
    return redact(change.diff()).text


def survey(editor: Editor, product: Product, present: bool) -> Json:
    """One editor's line of `slm hooks status`. `hooks` is None where the editor has none."""
    row: Json = {"name": editor.name, "present": present}
    row |= dict.fromkeys(("server", "hooks", "plugin", "silenced_by", "problem"))
    try:
        row["server"] = status.state_of(editor, editor.server, product)
        row["hooks"] = editor.hooks and status.state_of(editor, editor.hooks, product)
        row["plugin"] = status.enabled_plugin(editor)
        row["silenced_by"] = status.silencing_setting(editor)
    except InstallError as error:
        row["problem"] = str(error)
    return row


def render_survey(row: Json) -> str:
    labels = {"server": "server", "hooks": "hooks", "plugin": "plugin", "silenced_by": "hooks stopped by"}
    facts = ", ".join(f"{label} {row[key]}" for key, label in labels.items() if row[key])
    advice = "; run `slm install`" if "outdated" in (row["server"], row["hooks"]) else ""
    return f"{row['name']:<16}{row['problem'] or facts + advice}"
