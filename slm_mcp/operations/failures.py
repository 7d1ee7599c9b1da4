"""Turning whatever went wrong into the one line that a user reads."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path

from slm_hooks.errors import SlmError


@contextlib.contextmanager
def in_words(name: str, home: Path) -> Iterator[None]:
    try:
        yield
    except SlmError as error:
        error.args = (" ".join(str(error).splitlines()),)
        raise error from None
    except OSError as error:
        raise SlmError(f"{error.filename or name}: {error.strerror or error}") from None
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", name)
        raise SlmError(f"{name} failed ({type(error).__name__}); see {home / 'daemon.log'}") from None
