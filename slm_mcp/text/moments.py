"""Times given as arguments or in import files."""

import re
from datetime import UTC, datetime, time, tzinfo

_EPOCH = re.compile(r"\d{10}(?:\.\d+)?|(\d{13})")
_YEAR_FIRST = re.compile(r"\d{4}\D")
_CHINESE_DATE = str.maketrans({"年": "-", "月": "-", "日": " "})
# Parsing against two defaults shows which fields the text left out.
_DEFAULTS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))


def parse_moment(text: str, zone: tzinfo, *, end_of_day: bool = False) -> datetime:
    """ISO 8601, Unix time, or any other spelling that can be read only one way. Raises ValueError."""
    text = text.strip()
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1000 if epoch[1] else 1), UTC)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _spelled(text)
    if not 1900 <= moment.year <= 2999:
        raise ValueError(f"{text!r} is outside the years 1900 to 2999")
    if end_of_day and moment.time() == time.min and ":" not in text:
        moment = datetime.combine(moment, time.max)
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def seconds(moment: datetime | None) -> float | None:
    """As the store keeps times."""
    return moment.timestamp() if moment else None


def _spelled(text: str) -> datetime:
    from dateutil import parser

    spelled = text[:100].translate(_CHINESE_DATE)
    # dateutil reads "GMT+2" the POSIX way round, which no person means.
    spelled = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", spelled)
    year_first = bool(_YEAR_FIRST.match(spelled))
    try:
        one, other, day_first = (
            parser.parse(spelled, default=default.replace(tzinfo=None), dayfirst=first, tzinfos=_offset)
            for default, first in (
                (_DEFAULTS[0], False),
                (_DEFAULTS[1], False),
                (_DEFAULTS[0], not year_first),
            )
        )
    except ValueError, OverflowError:
        raise ValueError(f"{text[:60]!r} is not a time; write it like 2025-03-31T14:00+01:00") from None
    if one != other:
        raise ValueError(f"{text!r} lacks its day, month or year; write it like 2025-03-31")
    if one != day_first:
        raise ValueError(
            f"{text!r} could be {one:%Y-%m-%d} or {day_first:%Y-%m-%d}; write the one that you mean"
        )
    return one


def _offset(name: str | None, offset: int | None) -> int | None:
    """Names such as CST stand for several zones, so only an offset is accepted."""
    if name and offset is None:
        raise ValueError(name)
    return offset
