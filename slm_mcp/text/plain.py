"""Text as a reader takes it in, whatever markup or look-alike characters it is written with."""

import functools
import html
import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_LOOKALIKES = str.maketrans(
    "аеіјорсѕухԁɡıοινАВЕІКМНОРЅСТХΑΕΙΝΟΡΤ‘’“”", "aeijopcsyxdgioivABEIKMHOPSCTXAEINOPT''\"\""
)
_UNUSUAL = re.compile(r"[^\t\n -~]")
_UNSEEN = frozenset({"Cc", "Cf", "Mn", "Me"})  # controls, zero-width characters and accents
_INLINE_MARKUP = re.compile(r"[*~<\\\[]|\w`\w|(?<![^\W_])_|_(?![^\W_])|^[ \t]*>", re.MULTILINE)
_HTML = re.compile(r"<!--.{0,200}?-->|</?[A-Za-z][^<>]{0,500}>", re.DOTALL)
_BREAK = re.compile(r"</?(?:br|p|div|li|h\d|td|tr)\b", re.IGNORECASE)


def folded(text: str) -> str:
    """`text` without entities, accents and unseen characters, and with full-width and look-alike letters in ASCII."""
    text = re.sub(r"\r\n?|[\v\f\x85\u2028\u2029]", "\n", html.unescape(text))
    text = unicodedata.normalize("NFKD", text).translate(_LOOKALIKES)
    return _UNUSUAL.sub(lambda found: "" if unicodedata.category(found[0]) in _UNSEEN else found[0], text)


def readings(text: str) -> Iterator[str]:
    """The Markdown as written, which shows its comments and link titles; then as rendered, where markup splits no word.

    >>> list(readings("Be **bri**ef"))
    ['Be **bri**ef', 'Be brief']
    """
    yield (written := folded(text))
    if _INLINE_MARKUP.search(written):
        yield "\n\n".join(_blocks(written))


@functools.cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt().enable("strikethrough")


def _blocks(markdown: str) -> Iterator[str]:
    # Without its indent, text is not taken for code, in which markup would stay as it is.
    for token in _parser().parse(re.sub(r"(?m)^[ \t]+", "", markdown)):
        if token.type == "inline":
            yield _inline(token)
        elif token.type == "html_block":
            yield _untagged(token.content)
        elif token.content:
            yield token.content


def _inline(token: Token) -> str:
    match token.type:
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return f"`{token.content}`" if " " in token.content else token.content
        case "html_inline":
            return _untagged(token.content)
    return "".join(map(_inline, token.children)) if token.children else token.content


def _untagged(markup: str) -> str:
    return _HTML.sub(lambda tag: "\n" if _BREAK.match(tag[0]) else "", markup)
