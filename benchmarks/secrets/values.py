"""Made-up values for the grammar's slots that rules alone cannot write: secrets, and their look-alikes."""

import base64
import re
import string
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from slm_mcp.text.secret_statistics import frequency

ALPHANUMERIC = string.ascii_letters + string.digits
ALPHABETS = {
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "letters": string.ascii_letters,
    "small": string.ascii_lowercase,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "mixed": ALPHANUMERIC,
    "url": ALPHANUMERIC + "-_",
    "b64": ALPHANUMERIC + "+/",
    "signs": ALPHANUMERIC + "!@#$%^&*" * 2,
    "all": ALPHANUMERIC + "!#$%&()*+,-./:;<=>?@[]^_{|}~",
    "django": string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)",
    "marks": ":=-><|~*#/,;.()[]{}",
}
"""The grammar's «hex 32 40» is 32 or 40 random characters of the alphabet named "hex"."""

DEFAULTS = [
    "admin",
    "root",
    "postgres",
    "secret",
    "guest",
    "changeit",
    "letmein",
    "raspberry",
    "toor",
    "mysql",
]
_LEET = {"a": "4@", "e": "3", "o": "0", "i": "1!", "s": "5$s"}


@dataclass
class Vocabulary:
    lists: dict[str, list[str]]  # as sources.word_lists gives them
    technical: list[str]  # the commonest words of technical text
    identifiers: list[str]
    numbered: list[str]  # names such as Http404
    sentences: list[str]  # English, from conversations
    remarks: list[str]  # English, from manuals and comments, and about a password or a key
    messages: list[str]  # translated, and about a password or a key
    han_clauses: list[str]


class Values:
    def __init__(self, random: Random, vocabulary: Vocabulary) -> None:
        self.random, self.vocabulary, self.lists = random, vocabulary, vocabulary.lists
        self.spoken = self.lists["en/commonWords"][300:9000]
        self.languages = [
            words[200:10_000]
            for name, words in self.lists.items()
            if name.endswith("commonWords") and name[:2] not in ("en", "zh", "th")
        ]

    def makers(self) -> dict[str, Callable[[], str]]:
        """The function behind each name that the grammar uses and does not define."""
        known, written, between = self.vocabulary, self.lists["en/wikipedia"], self.random.randint
        inflected = [*written[:12_000], *known.technical, *self.lists["common/diceware"]]
        pools = {
            "rare": written[1000:20_000],
            "written": written[:8000],
            "frequent": self.lists["en/commonWords"][100:1500],
            "participle": [word for word in inflected if re.fullmatch(r"\w{4,}(ed|ble|ive|ing)", word)],
            "adverb": [word for word in written[:12_000] if word.endswith("ly")],
            "first name": self.lists["en/firstnames"],
            "last name": self.lists["en/lastnames"][:5000],
            "han word": self.lists["chinese"],
            "default": DEFAULTS,
            "identifier": known.identifiers,
            "real numbered": known.numbered,
            "sentence": known.sentences,
            "real remark": known.remarks,
            "message": known.messages,
            "han clause": known.han_clauses,
        }
        return {name: partial(self.random.choice, pool) for name, pool in pools.items()} | {
            "word": lambda: self.ranked(known.technical),
            "listed": self.listed,
            "everyday": self.everyday,
            "foreign word": lambda: self.foreign_words(1),
            "foreign words": lambda: self.foreign_words(between(1, 3)),
            "foreign saying": lambda: self.foreign_words(between(3, 4)),
            "clause": self.clause,
            "year": lambda: str(between(1970, 2030)),
            "small number": lambda: str(between(0, 30)),
            "number": lambda: str(
                self.random.choice([between(1, 999), between(1000, 200_000), 2 ** between(3, 17)])
            ),
            "uuid": lambda: str(uuid.UUID(int=self.random.getrandbits(128), version=4)),
        }

    def filters(self) -> dict[str, Callable[[str], str]]:
        """The function behind each filter, as in the grammar's «word|title»."""
        return {
            "title": str.title,
            "upper": str.upper,
            "capitalize": str.capitalize,
            "joined": lambda words: words.replace(" ", self.random.choice(["-", "-", "-", "_", ".", "", ""])),
            "base64": lambda text: base64.b64encode(text.encode()).decode(),
            "leet": self.leet,
        }

    def characters(self, alphabet: str, lengths: Sequence[str]) -> str:
        return "".join(self.random.choices(ALPHABETS[alphabet], k=int(self.random.choice(lengths))))

    def ranked(self, words: list[str]) -> str:
        """A word of a frequency list, more often an early one."""
        return words[int(len(words) * self.random.random() ** 3)]

    def listed(self) -> str:
        """A password that many people have chosen, unless it is also a very common word."""
        password = self.ranked(self.lists["common/passwords"])
        return password if len(password) > 3 and frequency(password) < 6 else self.listed()

    def everyday(self) -> str:
        """A word such as people build passwords from. Few of those are participles or adverbs."""
        word = self.random.choice(
            [*map(self.random.choice, (self.lists["common/diceware"], self.spoken)), self.listed()]
        )
        is_inflected = (
            len(word) > 5 and word.endswith(("ed", "ly", "ing", "ble")) and self.random.random() < 0.9
        )
        return word if len(word) > 2 and word.isalpha() and not is_inflected else self.everyday()

    def foreign_words(self, count: int) -> str:
        words = self.random.choices(self.random.choice(self.languages), k=40)
        return " ".join(
            [word for word in words if word.isalpha() and len(word) > 4][:count]
        ) or self.foreign_words(count)

    def clause(self) -> str:
        """A few words from the middle of a real sentence."""
        words = self.random.choice(self.vocabulary.sentences).rstrip(".").split()
        return " ".join(words[self.random.randint(1, 3) :][: self.random.randint(2, 7)])

    def leet(self, word: str) -> str:
        """`word` with most of its vowels as digits or signs, and a digit added if it has none to change."""
        swapped = "".join(
            self.random.choice(_LEET.get(each, each)) if self.random.random() < 0.7 else each for each in word
        )
        return swapped if swapped != word else word + "1"
