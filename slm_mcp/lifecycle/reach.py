"""What goes with a forgotten memory: what owes its existence to it, and the assistant's echoes of its words."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from slm_mcp.ingest import tombstones
from slm_mcp.lifecycle import echoes, versions
from slm_mcp.store import links, memories
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.text.sentences import CUT, sentences, without

Spared = Callable[[Record], bool]


@dataclass
class Plan:
    erased: list[Record]
    named: set[int]  # those of them that were asked for, with their versions and duplicates
    cuts: dict[Record, str] = field(default_factory=dict)  # what is to be left of each
    copies: list[Record] = field(default_factory=list)  # they say the same, but of their own accord, and stay
    all_projects: bool = False  # the words are to stay out of every project, future ones too

    @property
    def unnamed_notes(self) -> list[Record]:
        """What the user may not expect to lose. Summaries and retellings are slm's own."""
        return [one for one in self.erased if one.num not in self.named and not is_by_product(one)]


def is_by_product(record: Record) -> bool:
    return record.kind == "summary" or record.is_retelling


def is_original(record: Record) -> bool:
    """Whether someone said it. The words of a summary are those of its turns, which may well stay."""
    return record.kind != "summary" and record.source != memories.LLM


def plan(db: Connection, records: Sequence[Record], projects: Collection[int] = ()) -> Plan:
    """All that forgetting `records` changes. Equal notes go too, in their own project and in `projects`."""
    equal = [
        other
        for record in records
        if record.kind not in ("episode", "summary")
        for other in memories.duplicates(db, [record.project, *projects], record)
    ]
    named = {version.num: version for one in [*records, *equal] for version in versions.history(db, one)}
    found = consequences(db, list(named.values()))
    found.named, found.all_projects = set(named), bool(projects)
    add_echoes(db, found, [one for one in found.erased if is_original(one)])
    return found


def consequences(db: Connection, records: Sequence[Record], is_spared: Spared = lambda _: False) -> Plan:
    """What the links say must go with `records`."""
    erased = dependents(db, records, is_spared)
    return Plan(erased, {record.num for record in records}, _quotations(db, erased))


def dependents(
    db: Connection, records: Sequence[Record], is_spared: Spared = lambda _: False
) -> list[Record]:
    """The records with all their versions, and everything that owes its existence to any of those."""
    found = {record.num: record for record in records}
    frontier = list(records)
    while frontier:
        record = frontier.pop()
        derived = memories.by_nums(db, links.sources(db, [record.num], links.DERIVED))
        owing = [other for other in derived if _owes_existence(db, other, found)]
        for other in versions.adjacent(db, record) + owing + _retellings(db, record):
            if other.num not in found and not is_spared(other):
                found[other.num] = other
                frontier.append(other)
    return list(found.values())


def _owes_existence(db: Connection, record: Record, doomed: Collection[int]) -> bool:
    """A note stands while any turn that states it does, and if it was saved, pinned or edited by hand."""
    if is_by_product(record):
        return True
    others = [one for one in versions.history(db, record) if one.num != record.num]
    if record.pinned or any(one.session is None and not is_by_product(one) for one in others):
        return False
    sources = links.targets(db, [record.num], links.DERIVED)
    came_first = record.session is None and all(
        record.recorded < source.recorded and record.num < source.num
        for source in memories.by_nums(db, sources)
    )
    return not came_first and all(source in doomed for source in sources)


def _retellings(db: Connection, record: Record) -> list[Record]:
    """What a model made of the turns that a note quotes. It is in other words, so nothing could be cut out of it."""
    if is_by_product(record):
        return []
    siblings = links.sources(db, links.quoted_turns(db, record.num), links.DERIVED)
    return [other for other in memories.by_nums(db, siblings) if other.is_retelling]


def _quotations(db: Connection, erased: Sequence[Record]) -> dict[Record, str]:
    """A note that quotes a turn would live on in that turn, and in whatever else quotes it."""
    doomed = {record.num for record in erased}
    cuts: dict[Record, str] = {}
    for record in erased:
        sources = [] if record.is_retelling else links.quoted_turns(db, record.num)
        related = {*sources, *links.sources(db, sources, links.DERIVED)} - doomed
        for other in memories.by_nums(db, sorted(related)):
            if record.text in other.text:
                cuts[other] = cuts.get(other, other.text).replace(record.text, CUT)
    return cuts


def add_echoes(db: Connection, found: Plan, originals: Sequence[Record]) -> None:
    """Cut the assistant's echoes of `originals`, and list the other memories that repeat them, closest first."""
    repeats = [
        repeat
        for repeat in echoes.Search(db, {one.num for one in found.erased}).run(originals)
        if repeat.sentence in found.cuts.get(repeat.record, repeat.record.text)
    ]
    echoed: dict[Record, set[str]] = defaultdict(set)
    for record, sentence, is_echo in repeats:
        if is_echo:
            echoed[record].add(sentence)
    for record, unwanted in echoed.items():
        found.cuts[record] = without(found.cuts.get(record, record.text), unwanted)
    _drop_stale_summaries(db, found)
    gone = {one.num for one in found.erased}
    found.cuts = {record: text for record, text in found.cuts.items() if record.num not in gone}
    kept = (one.record for one in repeats if one.sentence not in echoed.get(one.record, ()))
    found.copies = [record for record, _ in Counter(kept).most_common() if record.num not in gone]


def _drop_stale_summaries(db: Connection, found: Plan) -> None:
    """A summary holds shortened turns, in which part of a cut sentence would go unnoticed."""
    made = memories.by_nums(db, links.sources(db, [record.num for record in found.cuts], links.DERIVED))
    stale = dependents(db, [record for record in made if is_by_product(record) and record.kind != "episode"])
    found.erased += [record for record in stale if record not in found.erased]


def still_said(found: Plan, project: int) -> set[str]:
    """The sentences and texts of the project's notes that stay. They are not forgotten, wherever else they stood."""
    notes = [one for one in found.copies if one.project == project and not is_by_product(one)]
    return {tombstones.plain(text) for note in notes for text in [note.text, *sentences(note.text)]}
