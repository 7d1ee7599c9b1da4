"""The people, files, symbols and technologies that a text names, found by their spelling."""

import re
from itertools import filterfalse
from typing import Literal, NamedTuple

from slm_mcp.text.english import STOP_WORDS
from slm_mcp.text.related import are_common
from slm_mcp.text.terms import HAN, is_stop_term, terms

EntityKind = Literal["file", "symbol", "technology", "name"]


class Entity(NamedTuple):
    """A memory mentions the entity if it holds all of `terms`, so the keyword index finds it."""

    name: str
    kind: EntityKind
    terms: tuple[str, ...]


# Those that are often written in lower case and are not also everyday words.
_TECHNOLOGIES = frozenset(
    """
    alembic android angular ansible apache aws azure babel bash bazel cassandra celery clickhouse cloudflare
    cmake css cuda cypress datadog deno django docker dynamodb elasticsearch eslint fastapi firebase flask
    flutter gcp git github gitlab golang gradle grafana graphql grpc gunicorn hadoop helm html ios java
    javascript jenkins jest jira jquery json jwt kafka kotlin kubernetes laravel linux macos mariadb maven
    memcached mongodb mypy mysql nextjs nginx nodejs npm numpy oauth openssl pandas php pip playwright pnpm
    postgres postgresql prisma prometheus protobuf pydantic pytest python pytorch rabbitmq redis redux ruby
    ruff scala sentry sql sqlalchemy sqlite ssh svelte tailwind tensorflow terraform tls toml typescript
    ubuntu uv vercel vite vitest vue webpack websocket xml yaml c++ c#
    """.split()  # noqa: SIM905
)
_FILE = re.compile(
    r"\.(?:py|pyi|js|jsx|mjs|ts|tsx|go|rs|java|kt|rb|php|cs|c|h|cc|cpp|hpp|swift|sql|sh|md|rst|txt|json|toml"
    r"|ya?ml|ini|cfg|conf|xml|html|css|scss|vue|lock|env|proto|tf|csv)$"
)
_SYMBOL = re.compile(r"[a-z][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]|[A-Za-z]{2}\.[A-Za-z_]{2}|^[A-Z]{2,}-\d")
_SURNAMES = (
    "王李张刘陈杨黄赵吴徐孙朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡"
    "余杜叶苏魏吕丁沈姚卢姜崔谭陆汪范廖贾韦邹孟熊秦邱尹薛闫雷侯陶贺顾郝龚邵周高马"
)
# The nouns that end the Chinese name of a system or an organisation, and the characters that no such name holds.
_HEADS = "服务|系统|平台|项目|模块|组件|集群|应用|网关|引擎|中心|中台|后台|公司"
FUNCTION_CHARACTERS = (
    "的了是在和与及或吗呢吧什么哪这那该我你他她它们个为把被给从由对向跟让要想请问谁都也就还有些各每"
)
_MENTION = re.compile(
    r"(?P<word>[A-Za-z_][A-Za-z0-9_]*+(?:[./-][A-Za-z0-9_]++)*+(?:\+\+|#)?)"
    r"|[《「“【](?P<title>[^《》「」“”【】\n]{2,20})[》」”】]"
    rf"|(?P<headed>(?:(?![{FUNCTION_CHARACTERS}])[{HAN}]){{2,8}}?(?:{_HEADS}))(?![器员])"
    # Chinese marks no names, but a surname that opens a message or follows "with" or "to" usually starts one.
    rf"|(?:^|(?<=[和与跟给向是由叫：，、友事]))(?P<person>[{_SURNAMES}][{HAN}]{{1,2}}?)(?=[：，、。的在和与说一是来负]|$)",
    re.MULTILINE,
)
_CHINESE = re.compile(f"[{HAN}]")  # beside which a Latin word is a name, though it opens the sentence
_DOUBTFUL = re.compile(rf"\b[A-Z][a-z]+\b|[{_SURNAMES}][{HAN}]", re.ASCII)
_MARKERS: dict[str, EntityKind] = {"`": "symbol", "@": "name"}
_MAX_NAME = 120


def entities(text: str) -> list[Entity]:
    """Distinct entities, in order of first mention."""
    found: dict[tuple[str, ...], Entity] = {}
    for mention in _MENTION.finditer(text):
        name = _without_verbs(mention["headed"]) if mention["headed"] else mention[mention.lastgroup or 0]
        kind = _kind(name, text[max(mention.start() - 3, 0) : mention.start()]) if mention["word"] else "name"
        if (
            not kind
            and len(name) > 2
            and _CHINESE.search(text, max(mention.start() - 2, 0), mention.end() + 2)
        ):
            kind = None if name.islower() and name.isalpha() else "name"
        if kind and len(name) <= _MAX_NAME and (key := _key(name, kind)):
            found.setdefault(key, Entity(name, kind, key))
    return list(found.values())


def possible_names(text: str) -> set[str]:
    """A term for each entity, and for whatever else could be a name: a capitalised word, or a surname's pair."""
    doubtful = (terms(word)[0] if word.isascii() else word for word in _DOUBTFUL.findall(text))
    return {*(entity.terms[0] for entity in entities(text)), *filterfalse(is_stop_term, doubtful)}


def _without_verbs(name: str) -> str:
    """Nothing marks where a Chinese name begins, so everyday words are taken off its front while enough is left."""
    while len(name) >= 6 and are_common([name[:2]])[0]:
        name = name[2:]
    return name


def _kind(word: str, before: str) -> EntityKind | None:
    if word.lower() in _TECHNOLOGIES:
        return "technology"
    if word.islower() and word.isalpha():
        return None if word in STOP_WORDS else _MARKERS.get(before[-1:])
    if _FILE.search(word):
        return "file"
    if _SYMBOL.search(word):
        return "symbol"
    opens_sentence = before.rstrip(" *\"'")[-1:] in ("", ".", "!", "?", ":", "\n", "-", "#")
    is_name = word[0].isupper() and len(word) > 1 and (word.isupper() or not opens_sentence)
    return "name" if is_name and word.lower() not in STOP_WORDS else None


def _key(name: str, kind: EntityKind) -> tuple[str, ...]:
    if name.isascii() and " " not in name:
        # A file is known by its last part, since notes seldom agree on how much of the path to give.
        return tuple(terms(name.rpartition("/")[2] if kind == "file" else name)[:1])
    return tuple(dict.fromkeys(term for term in terms(name) if len(term) > 1))
