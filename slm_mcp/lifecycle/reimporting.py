"""What an import does to the notes that earlier imports made from documents, which may have changed, moved or gone."""

import os
from functools import cached_property
from pathlib import Path

from slm_mcp.ingest.formats import documents
from slm_mcp.ingest.saving import Draft, is_known
from slm_mcp.lifecycle import mirroring
from slm_mcp.store import memories, mirrored
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection, Store
from slm_mcp.store.memories import Record
from slm_mcp.store.trust import REPOSITORY


class Reimport:
    def __init__(self, store: Store, project: int, root: Path | None) -> None:
        self._store, self._project, self._root = store, project, root
        self._settled: set[str | None] = set()  # the files of which it is known all that they say now
        self._said: set[int | None] = set()  # the origins of that

    @cached_property
    def _gone(self) -> dict[str | None, Path]:
        """The documents that notes came from and that no longer exist, by the name that those cite."""
        with self._store.read() as db:
            names = {note.ref for note in mirrored.from_documents(db, self._project)}
        paths = {name: (self._root or Path()) / name for name in names if name}
        return {
            name: path
            for name, path in paths.items()
            if path.is_absolute() and documents.is_text(path) and _is_gone(path)
        }

    def see(self, db: Connection, actor: Actor, draft: Draft) -> None:
        """Call this before storing a document's note. One from a renamed file follows it, with its pin and status."""
        if draft.status == "active":
            self._said.add(draft.origin)
        if not self._gone or is_known(db, self._project, draft.origin or 0):
            return
        for note in mirrored.from_documents(db, self._project, draft.text):
            if note.ref in self._gone and note.kind == draft.kind:
                source = draft.source or actor.source
                memories.update(db, actor, "relabel", note, ref=draft.ref, origin=draft.origin, source=source)
                # A path outside the project may be one of another machine, where the file still is.
                if note.source == REPOSITORY:
                    self._settled.add(note.ref)
                return

    def read_whole(self, name: str) -> None:
        self._settled.add(name)

    def searched(self, place: Path) -> None:
        """The import was given this file or folder, so the documents that are no longer there say nothing."""
        self._settled.update(name for name, path in self._gone.items() if path.is_relative_to(place))

    def finish(self, actor: Actor) -> int:
        """Retire what the files no longer say, revive what they say again, and count the retired."""
        if not self._settled:
            return 0
        with self._store.write() as db:
            retired = mirroring.align(db, actor, self._notes(db), self._said)
            mirroring.screen(db, actor, self._notes(db))
            return retired

    def _notes(self, db: Connection) -> list[Record]:
        return [note for note in mirrored.from_documents(db, self._project) if note.ref in self._settled]


def _is_gone(path: Path) -> bool:
    """A link counts as gone, since a file is imported under its own name. One that cannot be looked at does not."""
    try:
        path.lstat()
    except FileNotFoundError, NotADirectoryError:
        return True
    except OSError:
        return False
    return os.path.realpath(path) != str(path)
