import pytest
from hypothesis import given
from hypothesis import strategies as st

from slm_mcp.text.claims import claim


def conflict(one, other):
    a, b = claim(one), claim(other)
    if not (a and b and a.subject == b.subject):
        return False
    return a.denied != b.denied if a.value == b.value else not (a.denied or b.denied)


def test_the_parts_are_named():
    assert claim("The timeout of the gateway is 30 seconds.")[:3] == ("gateway", "timeout", "30 seconds")
    assert claim("Staging uses port 5432")[:3] == ("Staging", "port", "5432")
    assert claim("订单服务的负责人是王芳。")[:3] == ("订单服务", "负责人", "王芳")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Staging uses port 5432", "Staging's port is now 6543."),
        ("Staging uses 5432", "Staging uses 5433"),
        ("The API listens on port 80", "The API moved to port 8080 because 80 needs root"),
        ("we use npm", "We switched from npm to pnpm"),
        ("We use Postgres for billing", "We use MySQL for billing now"),
        ("use tabs", "do not use tabs"),
        ("Always use pnpm in this repo, never npm.", "From now on always use bun, never pnpm."),
        ("The API rate limit is 100 requests per minute", "The API rate limit is 500 requests per minute"),
        ("Use tabs", "Use spaces, not tabs"),
        ("The owner of billing is Alice", "Update: billing's owner is Bob Stone"),
        ("My favourite editor is vim", "My favourite editor is helix"),
        ("MAX_RETRIES = 3", "MAX_RETRIES is set to 5"),
        ("The request timeout is 30 seconds", "The request timeout has been raised to 60 seconds"),
        ("Billing is maintained by Alice", "The maintainer of billing is Bob"),
        ("The importer has a batch size of 500", "The importer's batch size is now 200"),
        ("The timeout of the gateway is 30 seconds", "The gateway now times out after 5 seconds"),
        ("订单服务的负责人是王芳", "订单服务改由李明负责"),
        ("测试环境的端口是5432", "测试环境的端口改为 6543 了"),
        ("我们使用npm", "我们从npm迁移到pnpm"),
        ("订单服务的负责人是王芳", "订单服务的负责人现在是李明"),
    ],
)
def test_a_new_value_for_the_same_subject_conflicts(old, new):
    assert conflict(old, new)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The API rate limit is 100 requests per minute", "The API rate limit is 5000 requests per hour"),
        ("Always use pnpm for the web app, never npm.", "Always use bun for scripts."),
        ("Staging uses port 5432", "Prod uses port 5433"),
        ("Worker 1 uses port 81", "Worker 2 uses port 82"),
        ("Plan A's limit is 5", "Plan B's limit is 6"),
        ("We use Postgres for billing", "We use MySQL for analytics"),
        ("We use Postgres", "We use Redis"),
        ("We use S3", "We use EC2"),
        ("We use Postgres", "We also use SQLite"),
        ("Never use npm", "Never use yarn"),
        ("Never use npm", "Use pnpm"),
        ("Fixed bug 123", "Fixed bug 124"),
        ("Staging is slow", "Staging is down"),
        ("The debug port is closed", "The debug port is 9229"),
        ("The bug is in parser2.py", "The bug is in lexer2.py"),
        ("The port was 80", "The port is 81"),
        ("If the port is 80, use sudo", "The port is 81"),
        ("The read timeout is 5 seconds", "The write timeout is 9 seconds"),
        ("Billing is owned by Alice", "Billing is maintained by Bob"),
        ("Alice likes tea", "Alice likes coffee"),
        ("测试环境的端口是5432", "生产环境的端口是5433"),
        ("测试环境的端口是5432", "测试环境的超时是30秒"),
    ],
)
def test_different_facts_do_not(one, other):
    assert not conflict(one, other)


@given(
    st.lists(
        st.sampled_from(["the", "port", "is", "uses", "5", "npm", "的", "是", ",", "not", "of", "\n", "="])
    )
)
def test_any_jumble_gives_a_value_or_nothing(words):
    found = claim(" ".join(words))
    assert found is None or (found.value and isinstance(found.subject, str))
