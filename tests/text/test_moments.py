import contextlib
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slm_mcp.text.moments import parse_moment

TOKYO = timezone(timedelta(hours=9))


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-25T14:30:00+09:00",
        "2024-03-25T05:30Z",
        " 2024-03-25 14:30 ",
        "2024/3/25 14:30",
        "25.03.2024 14:30",
        "3/25/2024 2:30 PM",
        "Mon, 25 Mar 2024 05:30:00 GMT",
        "March 25, 2024 07:30 GMT+2",
        "2024年3月25日 14:30",
        "1711344600",
        "1711344600000",
    ],
)
def test_spellings_of_one_moment(text):
    assert parse_moment(text, TOKYO) == datetime(2024, 3, 25, 5, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/04/2024", "could be"),
        ("March 2024", "lacks"),
        ("2024-03-25 14:30 CST", "not a time"),
        ("", "not a time"),
    ],
)
def test_what_could_mean_two_things_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_moment(text, UTC)


def test_a_bare_date_can_mean_its_end():
    assert parse_moment("2024-03-25", UTC, end_of_day=True).hour == 23
    assert parse_moment("2024-03-25T00:00", UTC, end_of_day=True).hour == 0


@given(st.text("0123456789-/:.+TZ MarGU年月"))
def test_any_text_gives_a_usable_time_or_a_value_error(text):
    with contextlib.suppress(ValueError):
        moment = parse_moment(text, TOKYO)
        assert datetime.fromtimestamp(moment.timestamp(), UTC) == moment
