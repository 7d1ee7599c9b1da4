"""Keeping forgotten words from coming back under another id: from a file, a transcript, a backup or a sync.

Only whole sentences are fingerprinted. Overlapping runs of words would let the text be guessed word by word.
"""

import math
import re
from collections.abc import Container
from dataclasses import replace

from slm_mcp.store import forgotten
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record, fingerprint
from slm_mcp.store.projects import GLOBAL
from slm_mcp.text.sentences import sentences, unwrapped, without, words

_LEAST_WORDS = 4  # a shorter sentence turns up by chance
_MOST_LINES = 12  # over which a wrapped sentence is still known
_ANYWHERE, _IN_CONVERSATION, _ALL_PROJECTS = "", "said", "all "
_LIST_NUMBER = re.compile(r"\d+\.")


def written_at(record: Record) -> float:
    """When its words were last said on purpose. A file says nothing anew by being read again."""
    if record.session:
        return max(record.at, record.confirmed or 0)
    if record.source in ("user", "assistant"):
        return max(record.recorded, record.confirmed or 0)
    return record.confirmed or -math.inf


def add(
    db: Connection,
    record: Record,
    before: float,
    *,
    everywhere: bool,
    all_projects: bool,
    spared: Container[str],
) -> None:
    """Fingerprint an erased memory's sentences, less the `spared` ones, which are given as `plain` text.

    Unless `everywhere`, they are kept out of conversations only, and a note saved by hand may still say them.
    """
    body = body_of(record)
    own = set(body)
    joined = [" ".join(filter(own.__contains__, lines)) for lines in unwrapped(record.text)]
    long = filter(_is_long, map(plain, own.union(joined)))
    scope = _ALL_PROJECTS * all_projects + (_ANYWHERE if everywhere else _IN_CONVERSATION)
    texts = [text for text in [*long, _whole(record, body)] if text not in spared]
    forgotten.add(
        db, GLOBAL if all_projects else record.project, [_mark(scope, text) for text in texts], before
    )


def add_cut(db: Connection, record: Record, left: str) -> None:
    """Fingerprint the sentences that a turn loses, for whenever that turn is read again, into any project."""
    if record.origin is not None:
        gone = set(sentences(record.text)) - set(sentences(left))
        forgotten.add(db, GLOBAL, [_mark(record.origin, plain(one)) for one in gone], math.inf)


def apply_in(db: Connection, project: int) -> bool:
    return forgotten.exist(db, project) or forgotten.exist(db, GLOBAL)


def screened(db: Connection, record: Record) -> Record | None:
    """The record less its forgotten sentences, or None if it has no others."""
    if not apply_in(db, record.project):
        return record
    body = body_of(record)
    if _forgotten(db, record, [_whole(record, body)]):
        return None
    # A heading runs into the sentence below it, so each of a sentence's lines may be its first.
    runs = [[one] for one in sentences(record.text)]
    runs += [
        lines[first:] for lines in unwrapped(record.text) for first in range(len(lines) - 1)[-_MOST_LINES:]
    ]
    texts = [plain(" ".join(run)) for run in runs]
    cuts = {_mark(record.origin, text): text for text in texts}
    unwanted = _forgotten(db, record, list(filter(_is_long, texts)))
    unwanted |= {cuts[mark] for mark in forgotten.among(db, GLOBAL, cuts, written_at(record))}
    gone = {one for run, text in zip(runs, texts, strict=True) if text in unwanted for one in run}
    if not gone:
        return record
    if gone.issuperset(body):
        return None
    text = without(record.text, gone)
    return replace(record, text=text, digest=fingerprint(text))


def _forgotten(db: Connection, record: Record, texts: list[str]) -> set[str]:
    """Those of the plain texts that `record` may not hold."""
    scopes = [_ANYWHERE, *([_IN_CONVERSATION] if record.session else [])]
    found: set[str] = set()
    for project, prefix in ((record.project, ""), (GLOBAL, _ALL_PROJECTS)):
        marks = {_mark(prefix + scope, text): text for text in texts for scope in scopes}
        found |= {marks[mark] for mark in forgotten.among(db, project, marks, written_at(record))}
    return found


def plain(text: str) -> str:
    return " ".join(words(text))


def body_of(record: Record) -> list[str]:
    """Its sentences, without the headings under which a document's note stands, since those get renamed."""
    found = sentences(record.text)
    if record.ref is None or record.session:
        return found
    first, newline, _ = record.text.partition("\n")
    is_titled = bool(newline) and not first.endswith((".", "!", "?", "。"))
    body = sentences(record.text.removeprefix(first)) if is_titled else found
    return [one for one in body if not (one.endswith((":", "：")) or _LIST_NUMBER.fullmatch(one))] or found


def _whole(record: Record, body: list[str]) -> str:
    """A bare value, such as a port, is the same only under the same key."""
    text = plain(" ".join(body))
    return text if _is_long(text) else f"{record.key or ''}\n{text or record.text}"


def _is_long(plain_text: str) -> bool:
    return plain_text.count(" ") + 1 >= _LEAST_WORDS


def _mark(scope: str | int | None, text: str) -> int:
    return fingerprint(f"{scope}\n{text}")
