import string
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slm_mcp.text.terms import MAX_QUERY_TERMS, query_terms, terms


def matches(query, text):
    return bool(set(query_terms(query)) & set(terms(text)))


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("retries", "We retry twice"),
        ("buy", "She bought a kiln"),
        ("don't", "Don’t push to main"),
        ("John", "John's branch"),
        ("multiagent", "a multi-agent setup"),
        ("app.py", "see src/app.py"),
        ("user", "call getUserById"),
        ("server", "the HTTPServer class"),
        ("@scope/pkg", "pin @scope/pkg"),
        ("C++", "written in c++, mostly"),
        ("用户", "修复了用户登录的bug"),
        ("bug", "修复了用户登录的bug"),
        ("猫", "我的猫很可爱"),
        ("로그인", "사용자 로그인을 수정했습니다"),
        ("ผู้ใช้", "แก้ไขการเข้าสู่ระบบของผู้ใช้"),
        ("ログイン", "ユーザーのログインを修正"),
        ("ОШИБКА", "ошибка входа"),
        ("café", unicodedata.normalize("NFD", "the café")),
        ("cafe", "the café"),
        ("ＡＰＩ", "the api"),
        ("नमस्ते", "नमस्ते दुनिया"),
    ],
)
def test_finds(query, text):
    assert matches(query, text)


@pytest.mark.parametrize(
    ("query", "text"), [("C++", "C# and C"), ("C#", "C++ and C"), ("12", "commit a12b34c")]
)
def test_keeps_apart(query, text):
    assert not matches(query, text)


def test_an_identifier_has_one_whole_term_in_every_style():
    assert terms("get_user_name")[0] == terms("getUserName")[0] == terms("get-user-name")[0] == "getusernam"
    assert terms("1.10")[0] != terms("11.0")[0]


def test_stop_words_go_unless_nothing_else_is_left():
    assert query_terms("what is the port of the port") == ["port"]
    assert query_terms("to be or not") == ["to", "be", "or", "not"]
    assert query_terms('"') == query_terms("") == []


def test_a_long_query_keeps_both_ends():
    kept = query_terms("alpha " + " ".join(str(n) for n in range(1000)) + " omega")
    assert len(kept) <= MAX_QUERY_TERMS
    assert {"alpha", "omega"} <= set(kept)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text() | st.text(alphabet=string.printable + "é用户’"))
def test_terms_hold_no_space_or_punctuation(text):
    forbidden = set(string.punctuation + string.whitespace) - {"_"}
    assert all(term and not forbidden & set(term) for term in terms(text))
    assert set(query_terms(text)) <= set(terms(text))
