"""`slm install`, `slm uninstall` and `slm hooks install|status|remove`."""

import os
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from slm_hooks import link
from slm_hooks.errors import SlmError
from slm_hooks.events import UNHOOKED
from slm_installer import status, trial
from slm_installer.changes import Job
from slm_installer.editors import Editor, known_editors
from slm_installer.errors import InstallError
from slm_installer.product import Product
from slm_mcp.cli import installation, terminal
from slm_mcp.cli.editor_reports import Outcome, render_survey, survey
from slm_mcp.cli.main import LOCAL
from slm_mcp.cli.parser import Parser
from slm_mcp.cli.remote import show
from slm_mcp.client import Client, Json

_EXAMPLES = {"install": "slm install --dry-run", "uninstall": "slm uninstall", "hooks": "slm hooks status"}


def run(argv: list[str]) -> None:
    command = argv[0]
    editors = known_editors(Path.home(), os.environ, sys.platform)
    options = _parser(command, [editor.name for editor in editors]).parse_args(argv[1:])
    action = options.action if command == "hooks" else command
    if options.client:
        editors = [editor for editor in editors if editor.name in options.client]
    elif action in ("install", "status"):  # a removal looks everywhere
        editors = [editor for editor in editors if editor.is_present(os.environ)]
    if action == "status":
        _status(editors, options)
        return
    if command == "hooks":
        if options.client and (bare := [editor.title for editor in editors if not editor.hooks]):
            raise SlmError(f"slm has no hooks for {bare[0]}; `slm install` registers its server")
        editors = [editor for editor in editors if editor.hooks]
    if not editors:
        raise SlmError("no supported assistant was found; name one with --client, as in --client claude-code")
    try:
        _Run(editors, options, adding=action == "install", hooks_only=command == "hooks").carry_out()
    except InstallError as error:
        raise SlmError(str(error)) from error


def _parser(command: str, names: list[str]) -> Parser:
    parser = Parser(command, LOCAL[command][1], _EXAMPLES[command])
    if command == "hooks":
        parser.add_argument("action", choices=("install", "status", "remove"), nargs="?", default="status")
    about = f"Only this assistant, found or not; may be repeated. One of {', '.join(names)}."
    parser.add_argument("--client", action="append", choices=names, metavar="NAME", help=about)
    parser.add_argument("--dry-run", action="store_true", help="Show the changes and make none.")
    parser.add_argument("--yes", "-y", action="store_true", help="Answer yes to every question.")
    if command == "install":
        parser.add_argument("--no-import", action="store_true", help="Leave past conversations out.")
    return parser


def _status(editors: list[Editor], options: Namespace) -> None:
    product = installation.this_product()
    rows = [survey(editor, product, editor.is_present(os.environ)) for editor in editors]
    show(
        {"clients": rows}
        if options.json
        else "\n".join(map(render_survey, rows)) or "No assistant was found."
    )


class _Run:
    """One command that changes editors' settings: it plans, shows, applies and reports."""

    def __init__(self, editors: list[Editor], options: Namespace, *, adding: bool, hooks_only: bool) -> None:
        if adding:
            installation.require_lasting()
        self._options = options
        self._home = link.data_folder()
        self._product = installation.this_product() if adding else None
        self._hooks_only = hooks_only
        self._outcomes = [Outcome(Job(editor, self._product, hooks_only)) for editor in editors]
        self._reply: Json = {"applied": False, "home": self._home}

    def carry_out(self) -> None:
        for outcome in self._outcomes:
            outcome.plan()
            if self._product or outcome.changes or outcome.problem:
                self._say(outcome.render(diffs=self._options.dry_run or self._product is not None))
        if self._options.dry_run:
            self._say("Nothing was changed.")
        elif self._product is None:
            self._remove()
        elif any(not outcome.problem for outcome in self._outcomes):
            self._install(self._product)
        if self._options.json:
            show(self._reply | {"clients": [outcome.as_json() for outcome in self._outcomes]})
        if problems := [outcome.problem for outcome in self._outcomes if outcome.problem]:
            raise SlmError(". Also: ".join(problems))

    def _install(self, product: Product) -> None:
        changing = ", ".join(outcome.job.editor.title for outcome in self._outcomes if outcome.changes)
        if changing and not self._hooks_only and not self._agrees(f"Make these changes to {changing}?"):
            if self._options.json:
                return
            raise SlmError("nothing was changed; answer yes, or pass --yes")
        self._try_commands(product)
        self._apply()
        for outcome in self._outcomes:
            if not outcome.problem:
                Path(self._home, UNHOOKED + outcome.job.editor.name).unlink(missing_ok=True)
        titles = ", ".join(outcome.job.editor.title for outcome in self._outcomes if not outcome.problem)
        self._say(f"Ready for new conversations in: {titles or 'none'}.")
        if not self._hooks_only:
            client = Client(self._home, "cli")
            self._fetch_models(client)
            self._offer_import(client)
        self._say_steps()

    def _remove(self) -> None:
        homes = self._homes_in_use()
        self._apply()
        changed = [outcome.job.editor for outcome in self._outcomes if outcome.changes]
        for home in filter(os.path.isdir, homes):
            for editor in changed:
                if editor.hooks:  # so that the hooks of open conversations do nothing more
                    Path(home, UNHOOKED + editor.name).touch(0o600)
        self._say("Removed the slm entries." if changed else "There was nothing to remove.")
        if not self._hooks_only:
            stopped = [home for home in homes if link.stop(home)]
            self._reply |= {"home": homes[0], "daemon_stopped": bool(stopped)}
            self._say(
                f"The daemon {'has stopped' if stopped else 'was not running'}. Your memories are kept in {homes[0]}"
            )
            if changed:
                self._say("Assistants that are open keep the slm tools until you restart them.")
        self._say_steps()

    def _homes_in_use(self) -> list[str]:
        """The data folders that editors were given, and then this shell's."""
        homes = []
        for outcome in self._outcomes:
            with suppress(InstallError):  # a broken file has been reported, if it matters
                homes.append(status.registered_home(outcome.job.editor))
        return list(dict.fromkeys([*filter(None, homes), self._home]))

    def _try_commands(self, product: Product) -> None:
        """Before writing, so that no editor is ever left with a command that does not run."""
        if hooked := [outcome.job.editor.name for outcome in self._outcomes if outcome.job.editor.hooks]:
            trial.try_hook(product, hooked[0], os.environ)
        if not self._hooks_only:
            link.connect(self._home, "ping").close()  # or the daemon would inherit the trial's bare PATH
            trial.try_server(product, os.environ)

    def _apply(self) -> None:
        for outcome in self._outcomes:
            if outcome.changes:
                outcome.apply()
        self._reply["applied"] = True

    def _fetch_models(self, client: Client) -> None:
        """A failure leaves the installation standing, since keyword recall needs no model."""
        if failure := self._perform(client, "models", "models fetch", {}):
            self._say(f"Memories are {failure}. `slm models fetch` tries again.")

    def _offer_import(self, client: Client) -> None:
        from slm_mcp.checkouts import locate
        from slm_mcp.operations.entries import counted
        from slm_mcp.sessions.transcripts.history import CLIENT_VARIABLES

        if self._options.no_import or locate(os.getcwd()) is None:
            return
        past = {"past": True, "variables": {name: os.environ.get(name, "") for name in CLIENT_VARIABLES}}
        found = client.call("import", past | {"dry_run": True})["body"]
        counts = {"past conversation": found["conversations"], "memory file": found["memory_files"]}
        what = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
        if what and self._agrees(f"Import this project's {what}?"):
            self._perform(client, "import", "import", past)
        elif what:
            self._say("`slm import --past` does that later, in any project.")

    def _perform(self, client: Client, key: str, operation: str, arguments: Json) -> str | None:
        """Run an operation with a progress bar and report its reply. Returns its failure, if any."""
        with terminal.progress_bars() as progress:
            reply = client.call(operation, arguments, as_text=not self._options.json, progress=progress)
        self._reply[key] = reply["body"]
        self._say(reply["body"])
        failure: str | None = reply["failure"]
        return failure

    def _agrees(self, question: str) -> bool:
        return bool(self._options.yes) or (not self._options.json and terminal.confirm(question))

    def _say_steps(self) -> None:
        for outcome in self._outcomes:
            for step in outcome.steps():
                self._say(f"Left for you in {outcome.job.editor.title}: {step}.")

    def _say(self, text: str) -> None:
        if not self._options.json:
            show(text)
