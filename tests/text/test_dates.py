from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slm_mcp.text.dates import periods

TOKYO = timezone(timedelta(hours=9))
NOW = datetime(2025, 3, 12, 8, tzinfo=TOKYO)  # a Wednesday there, and still Tuesday in UTC


def days(text, years=()):
    def show(moment):
        return f"{datetime.fromtimestamp(moment, TOKYO):%y-%m-%d}"

    return [f"{show(period.start)} {show(period.end - 1)}" for period in periods(text, NOW, years)]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["today", "This morning", "今天"], "25-03-12 25-03-12"),
        (["yesterday", "昨天做了什么"], "25-03-11 25-03-11"),
        (["last week", "a week ago", "上周", "上个星期"], "25-03-03 25-03-09"),
        (["last weekend", "上周末"], "25-03-08 25-03-09"),
        (["last Friday", "on Friday", "上周五"], "25-03-07 25-03-07"),
        (["three days ago", "3天前", "三天前"], "25-03-09 25-03-09"),
        (["in the past two weeks", "最近两周"], "25-02-26 25-03-12"),
        (["last month", "in February", "上个月", "二月"], "25-02-01 25-02-28"),
        (
            ["8 May, 2023", "May 8th 2023", "2023-05-08T10:00", "2023年5月8日", "在2023/5/8做"],
            "23-05-08 23-05-08",
        ),
        (["mid-January", "1月中旬"], "25-01-11 25-01-20"),
        (["October 2024", "去年十月", "2024年10月"], "24-10-01 24-10-31"),
        (["December 24-26", "12月24日至26日", "十二月二十四到二十六号"], "24-12-24 24-12-26"),
        (["in 2024", "last year", "去年"], "24-01-01 24-12-31"),
        (["summer of 2022", "2022年夏天"], "22-06-01 22-08-31"),
    ],
)
def test_reads(texts, expected):
    assert {text: days(text) for text in texts} == {text: [expected] for text in texts}


@pytest.mark.parametrize(
    "text", ["it may fail", "this may be slow", "port 2023", "CVE-2022-42889", "2023-02-30", "13月"]
)
def test_is_no_date(text):
    assert days(text) == []


def test_a_missing_year_comes_from_the_text_or_the_store():
    assert days("2021年7月和8月") == ["21-07-01 21-07-31", "21-08-01 21-08-31"]
    assert days("on June 3", [2022, 2023]) == ["22-06-03 22-06-03", "23-06-03 23-06-03"]


PIECES = [
    "last ",
    "past ",
    "ago",
    "may ",
    "feb ",
    "29 ",
    "0",
    "999 ",
    "2024",
    "-",
    "年",
    "月",
    "日",
    "十",
    "几",
    "两",
    "前",
    "上",
    "周",
    "years ",
    "weekend ",
    "in ",
    "初",
    "最近",
    "İ",
    "三",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_forward_periods(text):
    assert all(period.start < period.end and period.span[1] <= len(text) for period in periods(text, NOW))
