"""Taking the remote's changes into the store, inside one transaction."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace

from slm_mcp.ingest import lines, saving, tombstones
from slm_mcp.ingest.lines import Line
from slm_mcp.lifecycle import erasure, reach, regrouping
from slm_mcp.store import facts, links, memories, moving, synced
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.store.synced import Base, State
from slm_mcp.sync import fields
from slm_mcp.sync.layout import Arrival, Tree
from slm_mcp.text.sentences import CUT


@dataclass
class Received:
    added: int = 0
    updated: int = 0
    erased: int = 0
    masked: int = 0
    also_in: list[str] = field(default_factory=list)  # memories that stay, and hold words that were erased
    forks: list[list[str]] = field(default_factory=list)  # versions that were made apart from each other


class Receiver:
    def __init__(self, db: Connection, actor: Actor, tree: Tree, projects: Mapping[str, int]) -> None:
        self._db, self._actor, self._tree, self._projects = db, actor, tree, projects
        self._result = Received()
        self._restored: float = facts.get(db, facts.RESTORED) or -math.inf

    def receive(self, arrivals: Mapping[str, Arrival], bases: Mapping[str, State]) -> Received:
        db = self._db
        stored = synced.by_ids(db, arrivals)
        own = {record.id: line for record, line in zip(stored, lines.exported(db, stored), strict=True)}
        added, moves = [], moving.moves(db)
        for id, arrival in sorted(
            arrivals.items(), key=lambda pair: (pair[1].item.line.recorded, pair[1].order)
        ):
            project = self._projects[self._tree.folder_of(id) or ""]
            arrived = replace(lines.as_exported(arrival.item, self._actor), project=project)
            if record := memories.by_id(db, id):
                self._update(record, own[id], arrival, arrived, bases.get(id, {}))
            elif memories.is_taken(db, id):  # erased while the files were being read
                continue
            else:
                record = self._add(arrived, arrival)
                added.append(id)
            if arrival.moved > moves.get(id, 0):
                regrouping.move(db, self._actor, synced.by_ids(db, [id]), project, arrival.moved)
            synced.put_base(db, record, Base(self._tree.blob_of(id), fields.state(arrival.item.line)))
            self._result.masked += arrival.item.prepared.masked
        self._link(arrivals)
        self._erase(arrivals, set(added))
        for record in synced.by_ids(db, added):
            self._result.added += 1
            self._note_fork(record)
        for project, key in {
            (record.project, record.key) for record in synced.by_ids(db, arrivals) if record.key
        }:
            self._settle(synced.with_key(db, project, key))
        synced.note_held(db, [*arrivals, *self._tree.tombstones])
        return self._result

    def _add(self, arrived: Record, arrival: Arrival) -> Record:
        db = self._db
        is_current = arrived.status == "active" and arrived.kind != "episode"
        twin = memories.equal_note(db, arrived.project, arrived.text, arrived.key) if is_current else None
        record = saving.insert(db, self._actor, arrived, arrival.item.prepared.terms)
        # The same thing was saved on both machines before they met.
        if (
            twin
            and twin.id not in self._tree.memories
            and twin.id not in self._tree.tombstones
            and (twin.key, twin.origin) == (record.key, record.origin)
        ):
            self._give_way(twin, record)
        return record

    def _update(self, record: Record, own: Line, arrival: Arrival, arrived: Record, base: State) -> None:
        db, theirs = self._db, arrival.item.line
        before = record
        if arrival.by_reset and arrived.status == "retracted" and (arrived.ended or 0) <= self._restored:
            base = base | {
                "status": fields.state(theirs)["status"]
            }  # the restore undid it, and that is the news
        if changes := fields.changes(own, theirs, arrived, base):
            record = memories.update(db, self._actor, "sync", record, **changes)
            if changes.keys() & {"tags", "key"}:
                saving.reindex(db, record)
        if record.text in (theirs.text, arrived.text):
            self._result.updated += record != before
            return
        if arrival.is_hand_edited:
            now = self._actor.now
            edited = replace(
                arrived, id=memories.new_id(), replaces=record.id, at=now, recorded=now, origin=None
            )
            saving.insert(
                db, self._actor, replace(edited, project=record.project), arrival.item.prepared.terms
            )
            if record.status == "active":
                memories.update(db, self._actor, "supersede", record, status="superseded", ended=now)
        elif (text := fields.merged_text(record.text, arrived.text)) != record.text:
            erasure.cut(db, self._actor, record, text)
        self._result.updated += 1

    def _link(self, arrivals: Mapping[str, Arrival]) -> None:
        for id, arrival in arrivals.items():
            for name, kind in lines.LINKS.items():
                if (ids := getattr(arrival.item.line, name)) and (record := memories.by_id(self._db, id)):
                    links.add(
                        self._db, record.num, kind, [target.num for target in synced.by_ids(self._db, ids)]
                    )

    def _erase(self, arrivals: Mapping[str, Arrival], added: set[str]) -> None:
        """An erasure also takes what was made, on any machine, in ignorance of it.

        What the remote still holds was known to whoever erased, and was spared on purpose.
        """
        db, tree = self._db, self._tree
        gone = synced.erased(db).keys()
        told = synced.by_ids(db, tree.tombstones.keys() - gone)
        every = gone | tree.tombstones.keys()
        late = [
            record
            for record in synced.by_ids(db, arrivals)
            if self._repeats_erased(record, arrivals[record.id].item.line, every, is_new=record.id in added)
        ]
        late += synced.stale_summaries(db, CUT) if arrivals else []
        if told or late:
            doomed = told + reach.dependents(db, late)
            plan = reach.consequences(db, doomed, lambda record: record.id in tree.memories)
            notes = [record for record in told if not reach.is_by_product(record)]
            reach.add_echoes(db, plan, [*notes, *filter(reach.is_original, late)])
            erasure.keep_out(db, plan, notes)
            erasure.erase(db, self._actor, plan)
            self._result.erased = sum(record.id not in added for record in plan.erased)
            self._result.also_in = [record.id for record in plan.copies if record.id not in tree.memories]
        for id in tree.tombstones.keys() - gone:
            synced.note_erased(db, id, self._projects[tree.tombstones[id]])
            erasure.owe_copies(db, self._actor)  # a backup may have what the store lacks

    def _repeats_erased(self, record: Record, line: Line, erased: Set[str], *, is_new: bool) -> bool:
        """Whether an arrival must go. If only some of its sentences must, they are cut here."""
        sources = line.derived_from if reach.is_by_product(record) else ()
        if not erased.isdisjoint((line.replaces, *line.replaced, *sources)):
            return True
        if not is_new:
            return False
        left = tombstones.screened(self._db, record)
        if left and left.text != record.text:
            erasure.cut(self._db, self._actor, record, left.text)
        return left is None or memories.was_erased(self._db, [record.project], None, record.origin)

    def _note_fork(self, record: Record) -> None:
        if record.replaces and record.status == "active":
            others = [
                other.id
                for other in memories.successors(self._db, record.replaces)
                if other.status == "active"
            ]
            if len(others) > 1 and others not in self._result.forks:
                self._result.forks.append(others)

    def _settle(self, rivals: list[Record]) -> None:
        """One key has one active note: the latest. The others stay in its history."""
        ordered = sorted(rivals, key=lambda record: (round(record.at, 6), record.id))
        for rival in ordered[:-1]:
            self._give_way(rival, ordered[-1])

    def _give_way(self, old: Record, new: Record) -> None:
        db = self._db
        memories.update(
            db, self._actor, "supersede", old, status="superseded", ended=max(new.recorded, old.recorded)
        )
        memories.update(db, self._actor, "sync", new, pinned=new.pinned or old.pinned)
        links.add(db, new.num, links.REPLACED, [old.num])
