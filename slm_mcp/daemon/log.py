"""The daemon's log. It says where something failed but never with what data, so it has nothing to leak."""

import logging
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path


class _WithoutContent(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Our own messages name only ids and operations. A library's, or an exception's, may quote a user's text.
        message = record.getMessage() if record.name.startswith("slm_") else ""
        line = f"{self.formatTime(record)} {record.levelname} {record.name}:{record.lineno} {message}"
        if record.exc_info and record.exc_info[0]:
            line += f"\n{''.join(traceback.format_tb(record.exc_info[2]))}{record.exc_info[0].__name__}"
        return line


def start(path: Path) -> None:
    handler = RotatingFileHandler(path, maxBytes=1_000_000, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(_WithoutContent())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.raiseExceptions = False
    logging.captureWarnings(True)
