"""Fuzz our own parsers, and check that none costs more than its input is long.

python -m benchmarks.faults.parsers [--rounds 5000] [--seed 1]
"""

import argparse
import contextlib
import itertools
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from slm_hooks.errors import SlmError
from slm_hooks.events import MEANINGS
from slm_installer.jsonc import Json
from slm_installer.toml import Toml
from slm_mcp.ingest.doubts import danger
from slm_mcp.ingest.policy.statements import statements
from slm_mcp.lifecycle import sightings
from slm_mcp.retrieval import question, reflection
from slm_mcp.sessions.failures import failure_in, only_looks
from slm_mcp.sessions.payloads import event_from
from slm_mcp.sessions.transcripts.reader import FORMATS, Transcript
from slm_mcp.sessions.transcripts.spoken import is_filler, spoken
from slm_mcp.text import front_matter
from slm_mcp.text.changes import abandoned, narrows
from slm_mcp.text.claims import claim
from slm_mcp.text.dates import periods
from slm_mcp.text.entities import entities, possible_names
from slm_mcp.text.fix_notes import Edit, Run, without_values, written
from slm_mcp.text.manner import manner
from slm_mcp.text.moments import parse_moment
from slm_mcp.text.redact import redact
from slm_mcp.text.terms import terms

NOW = datetime(2027, 1, 4, tzinfo=UTC)
PIECES = (
    *"aA0 \t\n.,:;=-_/\\\"'`<>()[]{}@#$%&*+?!|~\0é中年月日，。",
    *(
        "\r\n",
        "\ufeff",
        "🎉",
        "aB",
        "a.",
        "a/",
        "a_",
        "a-",
        "a=",
        "1.",
        "1-",
        "1/",
        "//",
        "/*",
        "*/",
        "```",
        "---\n",
    ),
    *(
        "<private>",
        "</private>",
        "<system-reminder>",
        "-----BEGIN PRIVATE KEY-----",
        "password",
        "token=",
        "sk-",
    ),
    *(
        "eyJ",
        "http://",
        "u:p@",
        "Bearer ",
        "--password ",
        "always ",
        "never ",
        "we use ",
        "instead of ",
        "不要",
        "上周",
    ),
    *(
        "last ",
        "week ",
        "May ",
        "2024",
        "9999",
        "0000",
        "29 ",
        "days ago ",
        "between ",
        "and ",
        "since ",
        "T12:00",
    ),
    *(
        "Error: ",
        "Traceback ",
        'File "',
        "FAILED ",
        "\x1b[",
        "git ",
        "&& ",
        "import ",
        '"k":',
        "null",
        "[t]\n",
    ),
)
_KEYS = (
    *(
        "type",
        "message",
        "content",
        "text",
        "uuid",
        "timestamp",
        "sessionId",
        "cwd",
        "payload",
        "role",
        "id",
        "name",
    ),
    *(
        "input",
        "session_id",
        "tool_name",
        "tool_input",
        "tool_response",
        "command",
        "file_path",
        "prompt",
        "error",
    ),
    *("attachment", "tool_use_id", "arguments", "call_id", "output", "toolCalls", "args", "result", "item"),
)
_VALUES = (
    *(
        "user",
        "assistant",
        "gemini",
        "text",
        "tool_use",
        "tool_result",
        "response_item",
        "event_msg",
        "session_meta",
    ),
    *(
        "message",
        "function_call",
        "Bash",
        "Edit",
        "apply_patch",
        "run_shell_command",
        "/",
        "2027-01-04T10:00:00Z",
    ),
    *("0001-01-01T00:00:00+23:00", "\ud800", None, True, -1, 1e308),
)
_SIZES = (10_000, 80_000)  # characters; a memory holds 100,000 at most
_WORST_GROWTH = 24  # for eight times the length
_NOTICEABLE_SECONDS = 0.02


def _edit(syntax: Json | Toml, text: str) -> None:
    with contextlib.suppress(ValueError, RecursionError):  # how a syntax refuses a file
        if isinstance(syntax.parse(text), dict):
            assert syntax.parse(syntax.put(text, ("ours",), {"a": 1}))["ours"] == {"a": 1}


def _refusing(parse: Callable[[str], object]) -> Callable[[str], None]:
    def run(text: str) -> None:
        with contextlib.suppress(SlmError, ValueError):
            parse(text)

    return run


PARSERS: dict[str, Callable[[str], object]] = {
    "redaction": redact,
    "terms": terms,
    "entities": entities,
    "names": possible_names,
    "changes": lambda text: (abandoned(text), narrows(text[::-1], text)),
    "manner": manner,
    "claims": claim,
    "dates": lambda text: periods(text, NOW, [2026]),
    "moments": _refusing(lambda text: parse_moment(text, UTC)),
    "queries": lambda text: (question.read(text, NOW, {"A (b": 1}, [2026]), reflection.uncovered(text, [])),
    "write policy": statements,
    "spoken text": lambda text: (spoken([text]), is_filler(text)),
    "command output": failure_in,
    "commands": lambda text: (only_looks(text), sightings.in_command(text)),
    "fix notes": lambda text: without_values(
        written(text, "error", [Run(text), Edit("a.py", "", text)]) + text
    ),
    "quarantine": danger,
    "habits": lambda text: (
        sightings.in_edit("a.py", "", text),
        sightings.in_remark(text),
        sightings.objection(text),
    ),
    "front matter": _refusing(lambda text: front_matter.split(f"---\n{text}")),
    "JSON settings": lambda text: [_edit(Json(True, True), each) for each in (text, f"{{{text}}}")],
    "TOML settings": lambda text: _edit(Toml(), text),
}


def _text(chance: random.Random) -> str:
    return "".join(chance.choices(PIECES, k=chance.randint(0, 12)))


def _value(chance: random.Random, depth: int) -> Any:
    kind = chance.randrange(5 if depth else 3)
    if kind == 3:
        return [_value(chance, depth - 1) for _ in range(chance.randrange(3))]
    return _record(chance, depth - 1) if kind == 4 else chance.choice(_VALUES) if kind else _text(chance)


def _record(chance: random.Random, depth: int = 2) -> dict[str, Any]:
    return {key: _value(chance, depth) for key in chance.sample(_KEYS, 16)}


def _read_records(records: list[dict[str, Any]], file: Path) -> None:
    file.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    for client in FORMATS:
        list(Transcript(file, client))
        for name, record in itertools.product(MEANINGS, records):
            event_from(client, name, {"session_id": "s", "cwd": "/"} | record)


def crashes(rounds: int, seed: int) -> Iterator[str]:
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "transcript.jsonl")
        for _ in range(rounds):
            text, records = _text(chance), [_record(chance) for _ in range(3)]
            trials: list[Any] = [(name, parse, text) for name, parse in PARSERS.items()]
            for name, parse, given in [*trials, ("records", lambda some: _read_records(some, file), records)]:
                try:
                    parse(given)
                except Exception as error:  # noqa: BLE001
                    yield f"{name} fails with {error!r} on {given!r}"[:400]


def _seconds(parse: Callable[[str], object], text: str) -> float:
    start = time.process_time()
    parse(text)
    return time.process_time() - start


def slowdowns(seed: int) -> Iterator[str]:
    """Runs of one piece, and of pairs, are what makes a pattern backtrack."""
    chance = random.Random(seed)
    units = [*PIECES, *("".join(chance.sample(PIECES, 2)) for _ in range(len(PIECES)))]
    ours = {name: parse for name, parse in PARSERS.items() if name != "TOML settings"}  # read by tomllib
    for (name, parse), unit in itertools.product(ours.items(), units):
        short, long = (unit * (size // len(unit)) + "\x01" for size in _SIZES)
        first = max(_seconds(parse, short), _NOTICEABLE_SECONDS / _WORST_GROWTH)
        if all((second := _seconds(parse, long)) > first * _WORST_GROWTH for _ in range(2)):
            yield f"{name} takes {first:.3f} s, then {second:.3f} s, on runs of {unit!r}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    finds = 0
    for find in itertools.chain(crashes(options.rounds, options.seed), slowdowns(options.seed)):
        finds += 1
        print(find, flush=True)
    print(f"{finds} finds in {len(PARSERS) + 2} parsers.")
    return bool(finds)


if __name__ == "__main__":
    sys.exit(main())
