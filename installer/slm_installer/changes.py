"""Working out what installing or removing would do to an editor's files, and then doing it."""

import difflib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from slm_installer import entries, files
from slm_installer.document import Document
from slm_installer.editors import Editor, File
from slm_installer.entries import Part
from slm_installer.errors import InstallError
from slm_installer.product import Product


@dataclass(frozen=True)
class Change:
    """One file before and after. None stands for no file."""

    path: Path
    before: bytes | None
    after: bytes | None
    leaves_ours: bool

    def diff(self) -> str:
        contents = (self.before, self.after)
        old, new = ([line.decode() for line in (content or b"").splitlines(True)] for content in contents)
        source, target = ("/dev/null" if content is None else str(self.path) for content in contents)
        lines = difflib.unified_diff(old, new, source, target, n=2)
        return "".join(
            line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
        )


@dataclass(frozen=True)
class Job:
    """Register `product` in an editor or, given None, take out every installation's entries."""

    editor: Editor
    product: Product | None
    hooks_only: bool = False

    def plan(self) -> list[Change]:
        """The files that would differ. Raises if any of the editor's files cannot be edited."""
        parts = _parts(self.editor, self.hooks_only)
        changes = [self._change(file, parts) for file in dict.fromkeys(part.file for part in parts)]
        changes = [change for change in changes if change.before != change.after]
        for change in changes:
            files.require_writable(change.path)
        return changes

    def apply(self, shown: Sequence[Change]) -> list[Change]:
        """Carry out a plan on the files as they are now: a running editor may have rewritten them since."""
        changes = self.plan()
        had_content = {change.path for change in shown if change.before}
        for change in changes:
            if not change.before and change.path in had_content:  # caught between truncating and writing
                raise InstallError(f"another program is writing {change.path}; run this again")
        for change in changes:
            backup = files.backup_of(change.path)
            if self.product and change.before is not None and not backup.exists():
                files.replace(backup, change.before, None)
            files.replace(change.path, change.after, change.before)
            if not change.leaves_ours:
                backup.unlink(missing_ok=True)
        return changes

    def _change(self, file: File, parts: Sequence[Part]) -> Change:
        before = files.read(file.path)
        unchanged = Change(file.path, before, before, leaves_ours=False)
        if not self.product and b"slm" not in (before or b""):
            return unchanged  # a broken file that we were never in must not fail a removal
        document = Document(file.path, file.syntax, before or b"")
        parts = [part for part in parts if part.file == file]
        if self.product:
            for part in parts:
                entries.add(document, self.editor.name, part, self.product)
            return Change(file.path, before, document.content(), leaves_ours=True)
        if not any(entries.find(document, part) for part in parts):
            return unchanged
        original = _original(file)
        for part in parts:
            entries.remove(document, part, original)
        left = any(entries.find(document, part) for part in _parts(self.editor) if part.file == file)
        return Change(file.path, before, _restored(document, original), leaves_ours=left)


def _parts(editor: Editor, hooks_only: bool = False) -> list[Part]:
    parts = [editor.hooks] if hooks_only else [editor.server, editor.hooks, editor.permissions]
    return [part for part in parts if part is not None]


def _original(file: File) -> Document | None:
    """The file as it was before we first changed it. It only guides the tidying, so it may be missing."""
    with suppress(InstallError):
        if (content := files.read(files.backup_of(file.path))) is not None:
            return Document(file.path, file.syntax, content)
    return None


def _restored(document: Document, original: Document | None) -> bytes | None:
    """The content to leave: the original bytes where only spacing differs, and no file if we made it."""
    content = document.content()
    if original and original.is_vacant(()) and document.is_vacant(()):
        return original.content()
    if original and original.data == document.data and _squeezed(original.content()) == _squeezed(content):
        return original.content()
    return None if document.is_vacant(()) and not document.path.is_symlink() else content


def _squeezed(content: bytes) -> bytes:
    return b"".join(content.split())
