"""Keeping forgotten words from coming back under another id: from a file, a transcript, a backup or a sync.

Only whole sentences are fingerprinted. Overlapping runs of words would let the text be guessed word by word.
"""

import math
from collections.abc import Container
from dataclasses import replace

from slm_mcp.store import forgotten
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record, fingerprint
from slm_mcp.store.projects import GLOBAL
from slm_mcp.text.sentences import sentences, without, words

_LEAST_WORDS = 4  # a shorter sentence turns up by chance
_ANYWHERE, _IN_CONVERSATION = "", "said"


def written_at(record: Record) -> float:
    """When its words were last said on purpose. A file says nothing anew by being read again."""
    if record.session:
        return max(record.at, record.confirmed or 0)
    if record.source in ("user", "assistant"):
        return max(record.recorded, record.confirmed or 0)
    return record.confirmed or -math.inf


def add(
    db: Connection, record: Record, before: float, *, everywhere: bool, spared: Container[str] = ()
) -> None:
    """Fingerprint an erased memory's sentences, less the `spared` ones, which are given as `plain` text.

    Unless `everywhere`, they are kept out of conversations only, and a note saved by hand may still say them.
    """
    body = body_of(record)
    long = filter(_is_long, map(plain, body))
    scope = _ANYWHERE if everywhere else _IN_CONVERSATION
    texts = [text for text in [*long, _whole(record, body)] if text not in spared]
    forgotten.add(db, record.project, [_mark(scope, text) for text in texts], before)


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
    body, written = body_of(record), written_at(record)
    scopes = [_ANYWHERE, *([_IN_CONVERSATION] if record.session else [])]
    texts = {one: plain(one) for one in sentences(record.text)}
    marks = {_mark(scope, text): text for text in texts.values() if _is_long(text) for scope in scopes}
    cuts = {_mark(record.origin, text): text for text in texts.values()}
    whole = [_mark(scope, _whole(record, body)) for scope in scopes]
    if forgotten.among(db, record.project, whole, written):
        return None
    unwanted = {marks[mark] for mark in forgotten.among(db, record.project, marks, written)}
    unwanted |= {cuts[mark] for mark in forgotten.among(db, GLOBAL, cuts, written)}
    if not unwanted:
        return record
    gone = {one for one, text in texts.items() if text in unwanted}
    if gone.issuperset(body):
        return None
    text = without(record.text, gone)
    return replace(record, text=text, digest=fingerprint(text))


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
    return [one for one in body if not one.endswith((":", "："))] or found


def _whole(record: Record, body: list[str]) -> str:
    """A bare value, such as a port, is the same only under the same key."""
    text = plain(" ".join(body))
    return text if _is_long(text) else f"{record.key or ''}\n{text or record.text}"


def _is_long(plain_text: str) -> bool:
    return plain_text.count(" ") + 1 >= _LEAST_WORDS


def _mark(scope: str | int | None, text: str) -> int:
    return fingerprint(f"{scope}\n{text}")
