"""The days that a text speaks of, in English and Chinese, counted in the zone of `now`."""

import calendar
import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

Days = tuple[date, date]  # the first day, and the day after the last


class Period(NamedTuple):
    """Seconds since the epoch, from `start` up to `end`, and where the text names them."""

    start: float
    end: float
    span: tuple[int, int]


_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_COUNTS = {word: n for n, word in enumerate("one two three four five six seven eight nine ten".split(), 1)}  # noqa: SIM905
_COUNTS |= {
    "a": 1,
    "an": 1,
    "a couple of": 2,
    "a couple": 2,
    "a few": 3,
    "few": 3,
    "several": 4,
    "几": 3,
    "两": 2,
}
_DIGITS = "零一二三四五六七八九"
_UNITS = {"天": "day", "日": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_SHIFTS = {
    "last": -1,
    "previous": -1,
    "this past": -1,
    "this": 0,
    "next": 1,
    "上上": -2,
    "上": -1,
    "这": 0,
    "本": 0,
    "下": 1,
}
_YEAR_SHIFTS = {"前年": -2, "去年": -1, "今年": 0, "明年": 1}
_DAY_SHIFTS = {
    "day before yesterday": -2, "yesterday": -1, "last night": -1, "today": 0, "tonight": 0,
    "this morning": 0, "this afternoon": 0, "this evening": 0, "tomorrow": 1, "前天": -2, "昨天": -1,
    "昨晚": -1, "昨日": -1, "今天": 0, "今晚": 0, "今早": 0, "今日": 0, "明天": 1, "明早": 1, "明晚": 1,
    "明日": 1, "后天": 2,
}  # fmt: skip
# Days of the month, inclusive.
_PARTS = {
    "early": (1, 10), "beginning": (1, 10), "start": (1, 10), "first week": (1, 7), "second week": (8, 14),
    "third week": (15, 21), "last week": (22, 31), "first half": (1, 15), "second half": (16, 31),
    "mid": (11, 20), "middle": (11, 20), "late": (21, 31), "end": (21, 31), "初": (1, 10), "上旬": (1, 10),
    "中旬": (11, 20), "下旬": (21, 31), "底": (21, 31), "末": (21, 31),
}  # fmt: skip
# The first month and the number of months. Seasons are those of the northern hemisphere.
_STRETCHES = {
    "spring": (3, 3), "summer": (6, 3), "autumn": (9, 3), "fall": (9, 3), "winter": (12, 3), "q1": (1, 3),
    "q2": (4, 3), "q3": (7, 3), "q4": (10, 3), "上半年": (1, 6), "下半年": (7, 6), "第一季度": (1, 3),
    "第二季度": (4, 3), "第三季度": (7, 3), "第四季度": (10, 3), "年初": (1, 2), "年底": (11, 2),
    "春天": (3, 3), "夏天": (6, 3), "秋天": (9, 3), "冬天": (12, 3),
}  # fmt: skip


def _any(words: Iterable[str], name: str, ascii_only: bool | None = None) -> str:
    kept = [word for word in words if ascii_only in (None, word.isascii())]
    return f"(?P<{name}>{'|'.join(sorted(kept, key=len, reverse=True))})"


_MONTH = _any([*_MONTHS, *(month[:3] for month in _MONTHS), "sept"], "month") + r"\b\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_LEAD_IN = "in|during|since|of|from"
_THEN_YEAR = rf"(?:,? ?(?:of )?{_YEAR})?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_NUMERAL = r"(?:\d{1,3}|[一二三四五六七八九十两几]{1,3})"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(sorted(_COUNTS, key=len, reverse=True))})"
_UNIT = r"(?P<unit>day|weekend|week|month|year)"
_HAN_UNIT = rf"个?{_any(_UNITS, 'unit')}"
_HAN_YEAR = rf"(?:{_YEAR} ?年?|{_any(_YEAR_SHIFTS, 'years')})"


def _number(word: str) -> int:
    if word.isdigit() or word in _COUNTS:
        return _COUNTS.get(word) or int(word)
    tens, ten, ones = word.rpartition("十")
    return (10 * _DIGITS.index(tens or "一") if ten else 0) + _DIGITS.index(ones or "零")


def _months(year: int, month: int, count: int = 1) -> Days:
    first, after = (year * 12 + month - 1 + step for step in (0, count))
    return date(first // 12, first % 12 + 1, 1), date(after // 12, after % 12 + 1, 1)


def _days(first: date, count: int = 1) -> Days:
    return first, first + timedelta(count)


def _shifted(today: date, unit: str, shift: int) -> Days:
    """The calendar day, weekend, week, month or year that is `shift` of them from today's."""
    monday = today + timedelta(7 * shift - today.weekday())
    match _UNITS.get(unit, unit):
        case "day":
            return _days(today + timedelta(shift))
        case "weekend":
            return _days(monday + timedelta(5), 2)
        case "week":
            return _days(monday, 7)
        case "month":
            return _months(today.year, today.month + shift)
        case _:
            return _months(today.year + shift, 1, 12)


Fields = dict[str, str]


def _calendar(found: Fields, today: date) -> Days:
    """A date in the year of `today`, which the caller has moved to the year meant."""
    if "stretch" in found:
        return _months(today.year, *_STRETCHES[found["stretch"]])
    if "month" not in found:
        return _months(today.year, 1, 12)
    names = [month[:3] for month in _MONTHS]
    month = names.index(found["month"][:3]) + 1 if found["month"][:3] in names else _number(found["month"])
    if "day" in found:
        first = _number(found["day"])
        last = max(first, _number(found.get("until", found["day"])))
    else:
        first, last = _PARTS.get(found.get("part", ""), (1, 31))
    return _days(
        date(today.year, month, first), min(last, calendar.monthrange(today.year, month)[1]) - first + 1
    )


def _ago(found: Fields, today: date) -> Days:
    return _shifted(today, found["unit"], -_number(found["count"]))


def _past(found: Fields, today: date) -> Days:
    first, after = _shifted(today, found["unit"], 0)
    length = (after - first).days * _number(found.get("count", "1"))
    return _days(today - timedelta(length), length + 1)


def _relative(found: Fields, today: date) -> Days:
    return _shifted(today, "weekend" if "weekend" in found else found["unit"], _SHIFTS[found["shift"]])


def _named_day(found: Fields, today: date) -> Days:
    return _shifted(today, "day", _DAY_SHIFTS[found["name"]])


def _weekday(found: Fields, today: date) -> Days:
    name, shift = found["weekday"], _SHIFTS.get(found.get("shift", ""))
    weekday = _WEEKDAYS.index(name) if name.isascii() else min("一二三四五六日天".index(name), 6)
    if shift == 0 or (shift is not None and not name.isascii()):
        return _days(_shifted(today, "week", shift)[0] + timedelta(weekday))
    if shift == 1:
        return _days(today + timedelta((weekday - today.weekday()) % 7 or 7))
    return _days(today - timedelta((today.weekday() - weekday) % 7 or (7 if shift else 0)))


# In order of precedence: text that one rule has read is not offered to the next.
_ENGLISH: list[tuple[str, Callable[[Fields, date], Days]]] = [
    (rf"{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:t|\b)", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH}{_THEN_YEAR}", _calendar),
    (rf"{_MONTH} {_DAY}(?: ?(?:-|–|to|and) ?(?P<until>\d\d?)(?:st|nd|rd|th)?\b)?{_THEN_YEAR}", _calendar),
    (rf"{_any(_PARTS, 'part', True)}(?: of |[ -]){_MONTH}{_THEN_YEAR}", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"(?:{_LEAD_IN}|last|until|before|after|between|(?:and|this)(?! may)) {_MONTH}(?!\w)", _calendar),
    (rf"{_any(_STRETCHES, 'stretch', True)} (?:of )?{_YEAR}", _calendar),
    (rf"(?:in|during|over|last|this) (?:the )?{_any(_STRETCHES, 'stretch', True)}\b", _calendar),
    (rf"(?:{_LEAD_IN}|year) {_YEAR}(?![-.]?\w)", _calendar),
    (rf"{_COUNT} {_UNIT}s? (?:ago|back)\b", _ago),
    (rf"(?:past|last) {_COUNT} {_UNIT}s\b", _past),
    (rf"(?:the last|past) {_UNIT}\b", _past),
    (rf"{_any(_DAY_SHIFTS, 'name', True)}\b", _named_day),
    (rf"{_any(_SHIFTS, 'shift', True)} {_UNIT}\b", _relative),
    (rf"(?:{_any(_SHIFTS, 'shift', True)}|on) {_any(_WEEKDAYS, 'weekday')}\b", _weekday),
]  # fmt: skip
_CHINESE: list[tuple[str, Callable[[Fields, date], Days]]] = [
    (
        rf"{_HAN_YEAR}?的? ?(?P<month>{_NUMERAL}) ?月 ?(?:(?P<day>{_NUMERAL}) ?"
        rf"(?:[日号]?[至到~-](?P<until>{_NUMERAL}))?[日号]|{_any(_PARTS, 'part', False)})?",
        _calendar,
    ),
    (rf"{_HAN_YEAR}?的?{_any(_STRETCHES, 'stretch', False)}", _calendar),
    (rf"{_HAN_YEAR}(?<=年)", _calendar),
    (rf"(?P<count>{_NUMERAL}){_HAN_UNIT}[以之]?前", _ago),
    (rf"(?:最近|过去|近)的?(?P<count>{_NUMERAL}){_HAN_UNIT}", _past),
    (rf"{_any(_SHIFTS, 'shift', False)}?个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])", _weekday),
    (rf"{_any(_SHIFTS, 'shift', False)}个?(?:(?P<weekend>周末)|(?P<unit>周|星期|礼拜|月))", _relative),
    (_any(_DAY_SHIFTS, "name", False), _named_day),
]
_RULES = [(re.compile(rf"\b{pattern}", re.ASCII), read) for pattern, read in _ENGLISH]
_HAN_RULES = [(re.compile(pattern, re.ASCII), read) for pattern, read in _CHINESE]
_LOWER = {code: code + 32 for code in range(65, 91)}  # str.lower can change a text's length


def periods(text: str, now: datetime, years: Sequence[int] = ()) -> list[Period]:
    """Every period that `text` names.

    A date without a year takes one named elsewhere in the text. Failing that it stands for that date in
    each of `years`, or, with none given, for its occurrence nearest to `now`.
    """
    lowered, today = text.translate(_LOWER), now.date()
    matches = []
    for pattern, read in _RULES if text.isascii() else _HAN_RULES + _RULES:
        hits = list(pattern.finditer(lowered))
        matches += [({k: v for k, v in hit.groupdict().items() if v}, hit.span(), read) for hit in hits]
        if hits:
            lowered = pattern.sub(lambda hit: "\0" * len(hit[0]), lowered)
    stated = sorted({year for found, _, _ in matches if (year := _year(found, today))})[-3:]
    named = []
    for found, span, read in matches:
        # What only looks like a date (30 February, 13月) names no period.
        with contextlib.suppress(ValueError, OverflowError, OSError):
            readings = _dated(found, today, stated or years) if read is _calendar else [read(found, today)]
            for days in readings:
                start, end = (datetime.combine(day, time.min, now.tzinfo).timestamp() for day in days)
                named.append(Period(start, end, span))
    return sorted(named, key=lambda period: period.span)


def _year(found: Fields, today: date) -> int | None:
    if "years" in found:
        return today.year + _YEAR_SHIFTS[found["years"]]
    return int(found["year"]) if "year" in found else None


def _dated(found: Fields, today: date, years: Sequence[int]) -> list[Days]:
    def in_years(candidates: Sequence[int]) -> Iterator[Days]:
        for year in candidates:
            with contextlib.suppress(ValueError):
                yield _calendar(found, date(year, 1, 1))

    if year := _year(found, today):
        years = [year]
    if years:
        return list(in_years(years))
    return [min(in_years(range(today.year - 1, today.year + 2)), key=lambda days: abs(days[0] - today))]
