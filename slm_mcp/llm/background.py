"""The model's reading of new memories. It has a thread of its own, so that embedding and erasure never wait."""

import contextlib
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator

from slm_hooks.errors import SlmError
from slm_mcp.engine import Engine
from slm_mcp.ingest import saving
from slm_mcp.ingest.embedding import embedded_text
from slm_mcp.llm import distilling, evidence, judging
from slm_mcp.llm.access import Access
from slm_mcp.llm.consultation import Consultation, Interrupted
from slm_mcp.models.language import Rubbish, TooLong
from slm_mcp.retrieval.search import similar
from slm_mcp.store import claims, readings
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import LLM, Record

TROUBLE = "the LLM's background work"

_QUIET_SECONDS = 300.0  # after its last turn, a conversation is taken to be over
_DEFERENCE_SECONDS = 10.0  # after a person's request, another is likely
_PAUSES = (60.0, 3600.0)  # after a failure: the first, which doubles up to the second
_RUBBISH_RUN = 6  # invalid replies in a row, after which the model is at fault and not the texts


class Reader:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._thread: threading.Thread | None = None
        self._working = threading.Lock()
        self._pause, self._resume_at, self._failed_with = 0.0, 0.0, engine.settings.llm
        self._rubbish = 0

    def wake(self) -> None:
        """Start the thread, unless it is running or resting. Only the job loop calls this."""
        llm, access = self._engine.settings.llm, self._engine.part(Access)
        if not llm.is_on:
            access.release()
        if not (llm.is_on and llm.background):
            self._engine.troubles.pop(TROUBLE, None)
            return
        if access.closed or (
            self._thread and self._thread.is_alive()
        ):  # first, since a failure ends the thread
            return
        if llm != self._failed_with or time.monotonic() >= self._resume_at:
            self._thread = threading.Thread(target=self._run, daemon=True)
            self._thread.start()

    def close(self) -> None:
        self._engine.part(Access).close()

    def step(self, tally: Counter[str], *, on_request: bool = False) -> bool:
        """Do one reading, if any is due, and count what came of it. On request, open conversations are read too."""
        engine = self._engine
        with self._working:
            if not (due := self._due(None if on_request else engine.clock() - _QUIET_SECONDS)):
                return False
            task, record = due
            llm = Consultation(engine, background=not on_request)
            try:
                if task == readings.JUDGE:
                    self._judge(llm, record, tally)
                else:
                    self._distil(llm, task, record, tally)
                self._rubbish = 0 if llm.used else self._rubbish
            except Rubbish, TooLong:
                self._rubbish += 1
                if self._rubbish % _RUBBISH_RUN == 0:
                    raise
            finally:
                tally.update(llm.used)
            return True

    def _run(self) -> None:
        engine, access = self._engine, self._engine.part(Access)
        try:
            while not access.closed and (llm := engine.settings.llm).is_on and llm.background:
                if (wait := access.wanted_at + _DEFERENCE_SECONDS - time.monotonic()) > 0:
                    time.sleep(wait)
                    continue
                engine.give_way()
                with contextlib.suppress(Interrupted):
                    if not self.step(Counter()):
                        break
                    if not self._rubbish:
                        self._pause = 0.0
                        engine.troubles.pop(TROUBLE, None)
        except Exception as error:
            if not isinstance(error, SlmError):
                logging.getLogger(__name__).exception("a reading failed")
            cause = error if isinstance(error, SlmError) else "see daemon.log"
            engine.troubles[TROUBLE] = f"{TROUBLE} is waiting: {cause}"
            self._pause = min(max(2 * self._pause, _PAUSES[0]), _PAUSES[1])
            self._resume_at = time.monotonic() + self._pause
            with contextlib.suppress(SlmError):
                self._failed_with = engine.settings.llm

    def _due(self, quiet_since: float | None) -> tuple[str, Record] | None:
        store = self._engine.store
        with store.read() as db:
            is_behind = readings.is_behind(db)
        if is_behind:
            with store.write() as db:
                readings.catch_up(db)
        can_compare = self._engine.embedder() is not None
        with store.read() as db:
            for task in [readings.JUDGE] * can_compare + [readings.DIGEST, readings.RECAP]:
                if record := readings.next_due(db, task, None if task == readings.JUDGE else quiet_since):
                    return task, record
        return None

    def _distil(self, llm: Consultation, task: str, turn: Record, tally: Counter[str]) -> None:
        is_digest = task == readings.DIGEST
        gather: Callable[[Connection, Record], list[Record]] = (
            distilling.unread_turns if is_digest else distilling.conversation_parts
        )
        with self._engine.store.read() as db:
            sources = gather(db, turn)
        covered = list({turn.num, *(source.num for source in sources)})
        with self._counting_failures(task, covered):
            drafts = (distilling.digest if is_digest else distilling.recap)(llm, sources) if sources else []
        prepared = [saving.prepare(draft) for draft in drafts]
        with self._engine.store.write() as db:
            if not evidence.are_unchanged(db, sources):
                return
            for one in prepared:
                if draft := distilling.completed(db, one.draft):
                    saved = saving.save(
                        db, Actor(LLM, self._engine.clock()), one._replace(draft=draft)
                    ).record
                    tally[saved.kind if saved.status == "active" else saved.status] += 1
            readings.finish(db, task, covered)
            if is_digest and sources:
                readings.queue_recap(db, turn)

    def _judge(self, llm: Consultation, note: Record, tally: Counter[str]) -> None:
        for other in self._possible_rivals(note):
            with self._counting_failures(readings.JUDGE, [note.num]):
                values = judging.differing_values(llm, other, note)
            if values:
                with self._engine.store.write() as db:
                    if evidence.are_unchanged(db, [other, note]):
                        tally["conflict"] += claims.oppose(db, {other: values[0], note: values[1]})
        with self._engine.store.write() as db:
            readings.finish(db, readings.JUDGE, [note.num])

    def _possible_rivals(self, note: Record) -> list[Record]:
        """Earlier notes that are much alike, unless rules have read both already."""
        engine, embedder = self._engine, self._engine.embedder()
        if embedder is None or note.status != "active":
            return []
        engine.keep_promises()
        vectors = embedder.documents([embedded_text(note.text, note.speaker)])[0]
        alike = similar(engine.indexes, embedder, note, vectors, [note.project])
        with engine.store.read() as db:
            return [
                other
                for other in alike
                if other.num < note.num
                and other.source != LLM
                and len(claims.subjects(db, [other, note])) < 2
            ]

    @contextlib.contextmanager
    def _counting_failures(self, task: str, nums: list[int]) -> Iterator[None]:
        """An outage is not held against a text, but an invalid reply to it is."""
        try:
            yield
        except Rubbish, TooLong:
            with self._engine.store.write() as db:
                readings.fail(db, task, nums)
            raise
