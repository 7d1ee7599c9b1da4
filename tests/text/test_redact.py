"""Fake secrets are put together at run time, so that no scanner finds one in this file."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slm_mcp.text.redact import redact

TAIL = "q7Zp" + "L2mX9vKd" * 4
WORD = "hunt" + "er2Zq"
KEY_LINE = "-----{} RSA PRIVATE" + " KEY-----"
PREFIXES = "sk- sk-ant-api03- sk_live_ ghp_ github_pat_ glpat- xoxb- AIza hf_ npm_ pypi- xai- ya29. dckr_pat_"
TOKENS = [
    *(prefix + TAIL for prefix in PREFIXES.split()),
    "AKIA" + "Q7ZPL2MX" * 2,
    ".".join(["eyJ" + TAIL, "eyJ" + TAIL, TAIL]),
    ".".join(["SG", TAIL, TAIL]),
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:6])
@pytest.mark.parametrize("frame", ["{}", "try {} now", "用这个{}试试", '{{"x": "a\\n{}"}}', "({})."])
def test_vendor_tokens_are_masked_wherever_they_stand(token, frame):
    assert redact(frame.format(token)) == (frame.format("[redacted]"), 1)


@pytest.mark.parametrize(
    "frame",
    [
        "DB_PASSWORD={}",
        "export STRIPE_KEY={} && make",
        "PGPASSWORD={} psql",
        "SECRET_KEY_BASE='{}'",
        '{{"apiKey": "{}", "n": 1}}',
        '{{\\"client_secret\\": \\"{}\\"}}',
        "db:\r\n  password: {}\r\n  port: 5432",
        'token: str = "{}"',
        'os.environ["API_TOKEN"] = "{}"',
        "deploy --token {} --force",
        "deploy --db-password={}",
        "postgres://app:{}@db.internal:5432/main",
        "redis://:{}@cache",
        "https://example.com/?access_token={}&page=2",
        "Server=db;Password={};Database=main",
        "curl -H 'Authorization: Bearer {}' example.com",
        "Authorization: Basic {}",
        "X-Api-Key: {}",
        "curl -s -u admin:{} example.com",
        "mysql -u root -p{} main",
        "sshpass -p {} ssh box",
        "<password>{}</password>",
        "The password is {}.",
        "the password for the staging db is {}, keep it safe",
        "log in with password {} please",
        "my API key is `{}`",
        "I changed the password to {}",
        "**Password:** {}",
        "数据库密码是{}，别忘了",
        "密码：{}",
        "密钥为 {}。",
        "账号admin密码{}登录",
    ],
)
def test_named_secrets_are_masked(frame):
    assert redact(frame.format(WORD)) == (frame.format("[redacted]"), 1)


@pytest.mark.parametrize(
    ("frame", "value"),
    [
        ("password: {}", "sword" + "fish"),
        ("Staging creds are admin / {}", "Hunter" + "2025!"),
        ("the password is {}.", "sword" + "fish"),
        ('password = "{}"', "correct horse " + "battery"),
        ("密码是{}", "1357" + "92"),
        ("mongodb://app:{}@db/main", "p@ss" + ":w0rd"),
        ("mongodb://app:{}@db/main", "ab/cd" + "+9"),
        ("aws_secret_access_key = {}", "wJal/" + TAIL + "+x"),
        ("API_TOKEN={}", TAIL * 40),
        ("Cookie: {}", f"sid={TAIL}; theme=dark"),
    ],
)
def test_awkward_values_are_masked_whole(frame, value):
    assert redact(frame.format(value)).text == frame.format("[redacted]")


@pytest.mark.parametrize(
    "frame",
    [
        "the wifi password is {}",
        "My passphrase is {}. Do not share it.",
        "The password for the guest network is now {}, as of today",
        "I changed the disk passphrase to {} and rebooted",
        "Wifi password: {}\r\nRoom: 4",
        "密码是 {}",
        "无线密码是{}，别告诉别人",
    ],
)
@pytest.mark.parametrize(
    "words",
    [
        "correct horse battery staple",
        "purple monkey dishwasher",
        "Open Sesame",
        "red fox over the fence",
        "tango4 lima crème",
        "芝麻开门",
        "床前 明月光",
    ],
)
def test_a_passphrase_of_plain_words_is_masked_whole(frame, words):
    assert redact(frame.format(words)) == (frame.format("[redacted]"), 1)


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b and 9fceb02.",
        "request 123e4567-e89b-12d3-a456-426614174000 failed",
        "see src/auth/token.py:120 and /etc/ssl/private/server.key",
        "token = get_token()",
        "password = request.form['password']",
        "self.token = token",
        "connect(password=password, api_key=settings.API_KEY)",
        "def login(user: str, password: str) -> Token:",
        "if token == 'identifier':",
        "max_tokens=4096, token_count = 123456789",
        "Never log the password.",
        "The password is required, and the token is expired.",
        "The password is stored in the vault",
        "The password is SHA256 hashed",
        "password is hashed with argon2",
        "The password is case sensitive, and the passphrase is twelve characters long.",
        "The password is never written down; the passphrase is kept offline.",
        "The password is hashed server side",
        "If the password is wrong django locks people out",
        "Send the password to Maria Lopez",
        "The password's entropy matters",
        "password: the login password of the account",
        "密码是加密存储的，密码是否正确由服务端判断。密码是什么？",
        "密码是八位以上，初始密码为身份证后六位",
        "The API key is in `OPENAI_API_KEY`; the token is `GITHUB_TOKEN`.",
        "API_KEY=$API_KEY PASSWORD=${DB_PASSWORD} TOKEN=<your-token>",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "PASSWORD_FILE=/run/secrets/db PWD=/home/me/app2",
        "Authorization: Bearer $TOKEN",
        "http://localhost:8080/users/@me and git@example.com:team/app.git",
        "ssh://git@example.com:22/app and postgres://app:${PASS}@db",
        "use sk-learn-compatible-estimators-only",
        "all tests pass 100% now; pass user_id2 along",
        "docker run -p 8080:80 -u 1000:1000 app",
        "密码是必填项，令牌为空时返回401",
        "Wrap it in `<private>` to keep it out.",
    ],
)
def test_ordinary_text_survives(text):
    assert redact(text) == (text, 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b\nc</private> d", "a [redacted] d"),
        ("a <PRIVATE>b and the rest", "a [redacted]"),
        ("a <private>b <private>c</private> d</private> e", "a [redacted] e"),
        ("a </private> b", "a </private> b"),
        (f"a {KEY_LINE.format('BEGIN')}\n{TAIL}\nab==\n{KEY_LINE.format('END')} b", "a [redacted] b"),
        (f"a {KEY_LINE.format('BEGIN')}\n{TAIL}\n{TAIL}\nwhy is it cut?", "a [redacted]\nwhy is it cut?"),
    ],
    ids=range(6),
)
def test_passages_are_masked_closed_or_not(text, expected):
    assert redact(text).text == expected


PIECES = [
    *TOKENS[:4],
    WORD,
    "password",
    "TOKEN",
    "密码",
    "是",
    "芝麻开门",
    "purple monkey",
    " is ",
    "://",
    "<private>",
    "</private>",
    "--",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *"=: \"'@\n`a[]", "mysql -p", "curl -u a:"]), max_size=14))
def test_redacting_twice_changes_nothing(pieces):
    once = redact("".join(pieces)).text
    assert redact(once) == (once, 0)


@pytest.mark.parametrize(
    "unit",
    [
        "token=",
        "a",
        "eyJ",
        "://a:",
        "sk-",
        "password is ",
        'secret="',
        "curl ",
        "密码是",
        "password is odd owl ",
    ],
)
def test_long_repetitive_text_is_read_to_its_end(unit):
    assert redact(unit * 20_000 + "\n" + TOKENS[0]).text.endswith("\n[redacted]")


@pytest.mark.parametrize("frame", ["DEPLOY_TOKEN={}", "api_key: {}", "the token is {}", "run --password {}"])
@pytest.mark.parametrize("start", ["-", "--", "/u/", "a_"])
def test_a_generated_token_is_masked_however_it_begins(frame, start):
    token = start + "rhCcEcXMwEjuFOV" + "xfYDjlXYITPAqz"
    assert redact(frame.format(token)).text == frame.format("[redacted]")


@pytest.mark.parametrize(
    "text", ["login --password --verbose", "login --token -v", "set --token --log-level=2"]
)
def test_an_option_after_a_secrets_name_is_no_secret(text):
    assert redact(text).text == text
