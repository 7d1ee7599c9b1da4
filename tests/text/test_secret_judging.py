"""What the model and its candidates must get right. Fake secrets are put together at run time."""

import base64
import string
import subprocess
import sys
import uuid
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slm_mcp.text import secret_model
from slm_mcp.text.redact import redact
from slm_mcp.text.secret_candidates import candidates
from slm_mcp.text.secret_columns import cells_under
from slm_mcp.text.secret_features import features

ALPHANUMERIC = string.ascii_letters + string.digits
CHOSEN = ["Lantern" + "2031!", "vK4q" + "Tz9mWp2L", "marm0t" + "-Ridge7"]


@pytest.mark.parametrize("value", CHOSEN, ids=range(len(CHOSEN)))
@pytest.mark.parametrize(
    "frame",
    [
        "REPORTS_PASSWORD_REPLICA={}",
        "env:\n  - name: QUEUE_PASSWORD\n    value: {}\n  - name: QUEUE_HOST\n    value: mq-01",
        "mysqldump -h db7 \\\n  -u backup \\\n  -p{} \\\n  orders",
        "Password for the billing box: {}",
        "| host | user | password |\n|---|---|---|\n| web01 | deploy | {} |",
        "user,password,role\ndana,{},editor",
        "INSERT INTO users (name, password) VALUES ('dana', '{}');",
        'smtp.login("dana", "{}")',
        "Das Kennwort für den Drucker lautet {}",
        "La contraseña del correo es {}.",
        "Пароль от почты: {}",
        "パスワードは{}です",
        "비밀번호는 {}입니다",
    ],
)
def test_a_password_is_found_by_what_stands_near_it(frame, value):
    assert redact(frame.format(value)) == (frame.format("[redacted]"), 1)


@pytest.mark.parametrize(
    "text",
    [
        "PRIMARY_KEY=customer_id",
        "password: SecretStr",
        "TOKEN_ALGORITHM=RS256",
        "PASSWORD_MIN_LENGTH=14",
        "secretName: billing-tls-2031",
        "mkdir -p build/out2 && ssh -p 2222 box",
        "postgres://user:password@localhost/app",
        "API_KEY=sk-" + "x" * 32,
        "| name | type |\n|---|---|\n| password | string |\n| email | citext |",
        "Das Passwort ist abgelaufen.",
        "Пароль хранится в Vault",
        "test_reset_password_sends_email2 fails with Http404",
    ],
)
def test_a_lookalike_survives(text):
    assert redact(text) == (text, 0)


def made_up_ids(random):
    yield str(uuid.UUID(int=random.getrandbits(128), version=4))
    yield random.randbytes(20).hex()
    yield random.randbytes(4).hex()[:7]
    yield "toolu_01" + "".join(random.choices(ALPHANUMERIC, k=22))
    yield "sha512-" + base64.b64encode(random.randbytes(64)).decode()
    yield "".join(random.choices(string.ascii_lowercase + string.digits, k=10))


@pytest.mark.parametrize(
    "frame",
    ["{}", "see {} for the cause", '{{"id": "{}"}}', "fix/{}", "/tmp/{}/notes.md", "git@host:team/{}.git"],
)
def test_ids_and_hashes_survive(frame):
    random = Random(0)
    texts = [frame.format(made) for _ in range(200) for made in made_up_ids(random)]
    assert [text for text in texts if redact(text).masked] == []


@pytest.mark.parametrize(
    "frame", ["commit {} fixes the token refresh", "The password check broke in commit {}."]
)
def test_a_commit_hash_survives_beside_a_secrets_name(frame):
    random = Random(0)
    texts = [frame.format(random.randbytes(20).hex()[:length]) for length in (7, 12, 40) * 100]
    assert [text for text in texts if redact(text).masked] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Return List<Private> here, and sort it.", None),
        ("Vec<Box<Private>> and parse::<Private>(x) are fine", None),
        ("Put it inside the <private> element of the manifest.", None),
        ("List<Private> a <private>b</private> c", "List<Private> a [redacted] c"),
        ("a <private>List<Private> b</private> c", "a [redacted] c"),
        ("a<Private>b</Private> c", "a[redacted] c"),
        ("note<private>b and the rest", "note[redacted]"),
        ("a <Private>b and the rest", "a [redacted]"),
        ("备注<Private>不要保存", "备注[redacted]"),
    ],
)
def test_a_private_tag_is_told_from_a_type(text, expected):
    assert redact(text).text == (expected or text)


def test_a_cell_knows_its_column():
    text = "user;token\nana;a1\nbo; 'b2'\nthe end"
    cells = [(text[start:end], column) for start, end, column in cells_under(text, text.index("token"))]
    assert cells == [("ana", "user"), ("a1", "token"), ("bo", "user"), ("b2", "token")]


def test_a_row_is_not_taken_for_a_header():
    text = "jedi  old\nkeyring  old\nkiwi  new\n"
    assert cells_under(text, text.index("keyring")) == []


def test_packed_rows_add_up_as_plain_ones_do():
    data = secret_model.WEIGHTS.read_bytes()
    count, bias, *output = secret_model.HEADER.unpack_from(data)
    rows_start = secret_model.HEADER.size + 4 * count
    keys = list(memoryview(data)[secret_model.HEADER.size : rows_start].cast("I"))
    text = f"the password is {CHOSEN[0]}"
    named = features(text, candidates(text)[0])
    starts = [rows_start + keys.index(key) * len(output) for key in secret_model.hashed(named) if key in keys]
    hidden = [sum(data[start + unit] - secret_model.ZERO for start in starts) for unit in range(len(output))]
    expected = bias + sum(weight * max(0, total) for weight, total in zip(output, hidden, strict=True))
    assert secret_model.log_odds(named) == pytest.approx(expected)


PIECES = [
    *CHOSEN,
    *[
        "password",
        "API_KEY",
        "пароль",
        "密码是",
        "admin",
        "value: ",
        " is ",
        " -p ",
        "[redacted]",
        "redacted",
    ],
    *["odd owl", "List<Private>", "<private>", "</private>", "://a:", "Cookie: a=", "(pw) values ("],
    *"=: \"'`@\n\t,|/[]()İ\ud800",
]


@settings(derandomize=True, max_examples=1500, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=24))
def test_any_text_is_left_alone_the_second_time(pieces):
    once = redact("".join(pieces)).text
    assert redact(once) == (once, 0)


def test_masks_that_each_expose_another_take_few_rounds(monkeypatch):
    rounds = []

    def first_x(text):
        rounds.append(text)
        return [(text.index("x"), text.index("x") + 1)] if "x" in text else []

    monkeypatch.setattr("slm_mcp.text.redact.known_forms", first_x)
    assert "x" not in redact("x " * 5000).text
    assert len(rounds) < 15


@pytest.mark.parametrize(
    "unit", ["password,", "pw:abc:", "密码是", " -p ", "user,password\n", "(pw) values ('", "a:bcd@", "aB1!"]
)
def test_what_is_judged_grows_no_faster_than_the_text(unit):
    def judged(repeats):
        return sum(end - start for start, end, *_ in candidates(unit * repeats))

    assert judged(2000) <= 4.5 * judged(500)


def test_masking_needs_no_numpy():
    code = (
        "import sys; from slm_mcp.text.redact import redact; "
        f"assert redact('password: {CHOSEN[0]}').masked and 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
