"""The job loop. It sleeps until something is written, and does bulk work in steps that give way to calls."""

import logging
import time
from collections.abc import Callable

from slm_hooks.errors import SlmError
from slm_mcp.engine import Engine
from slm_mcp.lifecycle import backups, erasure, habit_learning, ledger, scrubbing
from slm_mcp.operations.backups import back_up_when_due
from slm_mcp.operations.maintain import maintain_when_idle
from slm_mcp.operations.mode import read_in_background
from slm_mcp.sessions import catching_up
from slm_mcp.sessions.anchoring import Linker
from slm_mcp.sessions.graphs import Graphs
from slm_mcp.sessions.observing import Watcher

Step = Callable[[Engine], bool]
"""Does a small piece of work, if there is any, and says whether there was."""

STEPS: dict[str, Step] = {
    "clearing erased text": lambda engine: erasure.scrub(engine.store),
    "clearing erased text from backups": lambda engine: backups.clear(engine.store, engine.clock()),
    "keeping the ledger": lambda engine: ledger.update(engine.store),
    "capturing conversations": catching_up.step,
    "observing edits": lambda engine: engine.part(Watcher).flush(due_only=True),
    "embedding": lambda engine: engine.embed_waiting() > 0,
    "looking for stored secrets": lambda engine: scrubbing.check_some(engine.store),
    "anchoring notes": lambda engine: engine.part(Linker).step(),
    "embedding symbols": lambda engine: engine.part(Graphs).embed_waiting(),
    "recording use": lambda engine: engine.journal.flush(),
    "learning habits": lambda engine: engine.habits.step(),
    "refiling habits": lambda engine: habit_learning.refile(engine.store, engine.learning),
    "learning to rank": lambda engine: engine.adaptation.step(),
    "maintenance": maintain_when_idle,
    "the LLM": read_in_background,
    "backing up": back_up_when_due,
}

# A backup cannot give way, and is most often due at the start, just when the first calls load the index.
_FIRST_STEPS = {name: step for name, step in STEPS.items() if step is not back_up_when_due}
_START_SECONDS = 15.0
_RETRY_SECONDS = 60.0
_GATHER_SECONDS = 0.02  # lets the writer's reply go out first, and a burst of writes share one round


def run_steps(engine: Engine, steps: dict[str, Step] = STEPS) -> bool:
    """One round. A step that fails is shown by `status` until it works again."""
    busy = False
    for name, step in steps.items():
        engine.give_way()
        try:
            busy |= step(engine)
            engine.troubles.pop(name, None)
        except Exception as error:
            if name not in engine.troubles:
                logging.getLogger(__name__).exception("%s failed", name)
            engine.troubles[name] = (
                f"{name} is failing: {error if isinstance(error, SlmError) else 'see daemon.log'}"
            )
    return busy


def run(engine: Engine) -> None:
    started = time.monotonic() + _START_SECONDS
    while True:
        engine.work.clear()
        left = started - time.monotonic()
        steps, pause = (_FIRST_STEPS, left) if left > 0 else (STEPS, _RETRY_SECONDS)
        if not run_steps(engine, steps):
            engine.work.wait(pause)
            time.sleep(_GATHER_SECONDS)
