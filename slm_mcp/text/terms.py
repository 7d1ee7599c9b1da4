"""Text as keyword-index terms: stemmed words, identifiers whole and in parts, and character pairs."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import Stemmer

from slm_mcp.text.english import BASE_FORMS, STOP_WORDS

MAX_QUERY_TERMS = 96
MAX_TERM_LENGTH = 64

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# Thai, Lao, Burmese, Khmer, kana, and Hangul, whose particles are written onto the word.
UNSPACED = (
    HAN + "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"
)
# \w leaves out combining marks, which would cut Hebrew, Arabic and Indic words at every vowel.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0971-\u0df3"
_WORD = rf"(?:[^\W{UNSPACED}]|[{_MARKS}])++"
_TOKEN = re.compile(rf"([{UNSPACED}]+)|({_WORD}(?:[.'’-]{_WORD})*+(?:(?<=[A-Za-z])(?:\+\+|#)(?!\w))?)")
_IS_HAN = re.compile(f"[{HAN}]")
_CLITIC = re.compile(r"['’](?:s|d|ll|re|ve|m)$", re.IGNORECASE)
_PART = re.compile(r"[A-Z]{2,}+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_HASH = re.compile(r"(?=.*[0-9])[0-9a-f]{7,}")
_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_CHINESE_STOP = frozenset("的了是在和与及或吗呢吧啊么什哪这那我你他她它们个有为之其被把也都就")

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def terms(text: str) -> list[str]:
    """The index terms of `text`, in order, with repeats."""
    found: list[str] = []
    for unspaced, word in _TOKEN.findall(unicodedata.normalize("NFKC", text)):
        found.extend(_word_terms(word[: 4 * MAX_TERM_LENGTH]) if word else _character_terms(unspaced))
    return found


def query_terms(text: str) -> list[str]:
    """Distinct terms worth searching for. A long query keeps both ends, where its question usually is."""
    distinct = list(dict.fromkeys(terms(text)))
    kept = [term for term in distinct if not is_stop_term(term)] or distinct
    if len(kept) <= MAX_QUERY_TERMS:
        return kept
    half = MAX_QUERY_TERMS // 2
    tail = [term for term in dict.fromkeys(reversed(terms(text))) if not is_stop_term(term)][:half]
    return list(dict.fromkeys(kept[:half] + tail[::-1]))


def is_stop_term(term: str) -> bool:
    """Whether a term is a function word, or is made of Chinese function characters."""
    return term in _STOP_TERMS or _CHINESE_STOP.issuperset(term)


def _character_terms(run: str) -> Iterator[str]:
    """Overlapping pairs. A Chinese character is often a word by itself, so it is a term too."""
    for start, character in enumerate(run):
        if len(run) == 1 or _IS_HAN.match(character):
            yield character
        if start + 1 < len(run):
            yield run[start : start + 2]


@lru_cache(maxsize=16384)
def _word_terms(word: str) -> tuple[str, ...]:
    if word.endswith(("++", "#")):
        *before, last = re.split(r"[.'’-]", word)
        name = _fold(last.replace("++", "_plusplus").replace("#", "_sharp"))
        parts = [term for part in before for term in _word_terms(part)]
        bare = last.rstrip("+#")
        # C++ and C# are not C, but `count++` is still `count`.
        return (*parts, name) if bare.lower() in {"c", "f", "g"} else (*parts, *_word_terms(bare))
    segments = re.split(r"[.-]", re.sub("['’]", "", _CLITIC.sub("", word)))
    found = [_whole(segments)] if len(segments) > 1 else []
    for segment in segments:
        parts = _parts(segment)
        found.append(_whole(segment.split("_")))
        if len(parts) > 1:
            found.extend(_stem(part) for part in parts)
    return tuple(term for term in found if term)


def _parts(segment: str) -> list[str]:
    if _HASH.fullmatch(segment):
        return [segment]
    pieces = filter(None, segment.split("_"))
    return [part for piece in pieces for part in (_PART.findall(piece) if piece.isascii() else [piece])]


def _whole(pieces: list[str]) -> str:
    """One spelling for get_user, getUser and get-user; 1.10 and 11.0 stay apart."""
    return _stem(re.sub(r"(?<![0-9])_|_(?![0-9])", "", "_".join(pieces)))


def _fold(word: str) -> str:
    folded = word.casefold()
    if not folded.isascii():
        folded = unicodedata.normalize("NFC", unicodedata.normalize("NFD", folded).translate(_ACCENTS))
    return folded[:MAX_TERM_LENGTH]


def _stem(word: str) -> str:
    folded = _fold(word)
    with _stemmer_lock:
        return str(_stemmer.stemWord(BASE_FORMS.get(folded, folded)))


_STOP_TERMS = frozenset(_stem(word) for word in STOP_WORDS)
