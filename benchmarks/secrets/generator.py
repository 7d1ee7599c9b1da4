"""Write texts with made-up secrets in known places, from the rules in grammar/ and from real text.

In a grammar file, `§ name` starts a rule with one alternative on each line below it, and `§ name = a b` is a
rule of single words. What `§ !name` writes is a secret. «name» stands for a rule or for one of values.py's
makers, «name|title» for the same through a filter, ⟦a¦b⟧ for a choice, and ⏎ and ⇥ for a line break and a tab.
A pair is `name⇒value`, and a setting is a frame with a pair's ‹name› and ‹value›.
"""

import re
from pathlib import Path

from benchmarks.secrets.values import ALPHABETS, Values
from slm_mcp.text.secret_names import cues

OPEN, CLOSE = "\ue000", "\ue001"
"""The marks around each secret in a generated text."""

_CHOICE = re.compile(r"⟦([^⟦⟧]*)⟧")
_RULE = re.compile(r"«([^«»]+)»")
_FIELD = re.compile(r"‹(\w+)›")
# A literal that real code gives to a plainly secret name. It is a sample, so it is replaced by a made-up secret.
_SAMPLE = re.compile(
    r"""(?i:(?P<name>password|passwd|secret|api_?key|(?:access|auth|refresh)_?token))"""
    r"""(?:["']?\]? ?(?:=>|:=|[=:]) ?(?P<quote>["'])|(?<=[A-Z]{3})(?:=|: ))"""
    r"""(?P<value>(?!true|false|null|required|string|your)[a-z\d][\w!@#-]{2,60})(?(quote)(?P=quote)|(?=\s))"""
)
_TLDR_OPTION = re.compile(r"\{\{\[([^|\]]+)\|([^\]]+)\]\}\}")
_TLDR_SLOT = re.compile(r"\{\{(.+?)\}\}")


def read_grammar() -> dict[str, list[str]]:
    rules: dict[str, list[str]] = {}
    for path in sorted(Path(__file__).with_name("grammar").iterdir()):
        for block in re.split(r"^§ ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            header, *lines = block.splitlines()
            name, _, words = header.partition(" = ")
            rules[name] = [*([words] if "⟦" in words else words.split()), *filter(None, lines)]
    return rules


class Generator:
    def __init__(self, values: Values) -> None:
        self.values, self.random = values, values.random
        self.rules, self.makers, self.filters = read_grammar(), values.makers(), values.filters()

    def pick(self, *options: str) -> str:
        return self.random.choice(options)

    def text(self) -> str:
        """A text of any kind, which may hold no secret."""
        kinds = {
            self.setting: 27,
            self.settings: 10,
            self.code: 5,
            lambda: self.expand("«unknown syntax»"): 12,
            lambda: self.expand("«miscellany»"): 8,
            lambda: self.expand("«identified»"): 15,
            lambda: self.expand("«⟦operations¦program¦chat¦mixed⟧ ⟦secret¦lookalike⟧»"): 66,
            self.table: 4,
            self.extended: 9,
            self.interrupted: 5,
            lambda: self.expand("«command»"): 17,
            lambda: self.expand("«prose»"): 23,
            lambda: self.expand("«foreign»"): 18,
        }
        return self.random.choices(list(kinds), list(kinds.values()))[0]()

    def expand(self, template: str) -> str:
        replaced = 1
        while replaced:
            template, replaced = _CHOICE.subn(lambda found: self.pick(*found[1].split("¦")), template)
        return _RULE.sub(lambda found: self._rule(found[1]), template.replace("⏎", "\n").replace("⇥", "\t"))

    def _rule(self, name: str) -> str:
        inner, _, last_filter = name.rpartition("|")
        if inner:
            return self.filters[last_filter](self._rule(inner))
        if f"!{name}" in self.rules:
            return OPEN + self._rule(f"!{name}") + CLOSE
        if name in self.rules:
            return self.expand(self.pick(*self.rules[name]))
        alphabet, *lengths = name.split()
        return (
            self.values.characters(alphabet, lengths)
            if alphabet in ALPHABETS and name[-1].isdigit()
            else self.makers[name]()
        )

    def _filled(self, frame: str, pair: str) -> str:
        name, _, value = pair.partition("⇒")
        words = name.split() or ["key"]
        titled = [word.title() for word in words]
        camel = words[0] + "".join(titled[1:])
        any_case = self.pick(
            "_".join(words),
            "_".join(words),
            camel,
            camel,
            "_".join(words).upper(),
            "-".join(words),
            ".".join(words),
            "".join(titled),
        )
        spellings = {
            "name": any_case,
            "tag": any_case,
            "NAME": "_".join(words).upper(),
            "Name": "".join(titled),
            "option": "-".join(words),
            "Header": "-".join(titled),
            "Words": " ".join(words).capitalize(),
        }
        return _FIELD.sub(lambda found: spellings.get(found[1], found[0]), frame.replace("‹value›", value))

    def setting(self) -> str:
        if self.random.random() < 0.07:
            return self._filled(self.expand("«quoted setting»"), self.expand("«spaced pair»"))
        if self.random.random() < 0.02:
            # Many a database's password is its own name.
            name = self.expand("«⟦system¦noun¦rare⟧»")
            pair = self.expand(f"{name} ⟦¦db ¦admin ⟧password⇒") + OPEN + name + CLOSE
        else:
            pair = self.expand("«pair»")
        return self._filled(self.expand("«⟦quoted¦bare⟧ setting»"), pair)

    def settings(self) -> str:
        """Several settings in one syntax, as in a configuration file."""
        frame = self.expand("«⟦quoted¦bare⟧ setting»")
        pairs = [self.expand("«⟦pair¦plain pair⟧»") for _ in range(self.random.randint(2, 5))]
        heading = self.expand(
            "⟦¦¦«system»:⏎¦[«system»]⏎¦env:⏎¦«sentence»⏎```⏎¦# «sentence»⏎¦kind: Secret⏎data:⏎⟧"
        )
        return heading + self.pick("\n", "\n", "\n", "\r\n", " ").join(
            self._filled(frame, pair) for pair in pairs
        )

    def code(self) -> str:
        return self._filled(self.expand("«code setting»"), self.expand("«secret name»⇒«expression»"))

    def table(self) -> str:
        """A Markdown, CSV or aligned table, or an SQL INSERT."""
        columns = self.random.sample(self.rules["other column"], self.random.randint(1, 3))
        columns.insert(self.random.randint(1, len(columns)), self.pick(*self.rules["column name"]))
        names, cells = zip(*(column.split("⇒") for column in columns), strict=True)
        header = [self.expand(name) for name in names]
        rows = [[self.expand(cell) for cell in cells] for _ in range(self.random.randint(1, 3))]
        separator = self.pick(" | ", " | ", ",", ",", ";", "\t", "    ", "sql")
        if separator == "sql":
            tuples = ", ".join("('" + "', '".join(row) + "')" for row in rows)
            return f"INSERT INTO users ({', '.join(header)}) VALUES {tuples};"
        if separator == " | ":
            return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
        return "\n".join(separator.join(row) for row in (header, *rows))

    def interrupted(self) -> str:
        """A real sentence, in any language, with a name, an id or a password put into it."""
        words = self.expand("«⟦sentence¦sentence¦message¦real remark¦foreign words⟧»").split(" ")
        has_cue = any(cues(" ".join(words)))
        harmless = "«⟦named id¦numbered¦technical¦short hash¦known id¦version¦ticket¦identifier¦given¦file⟧»"
        value = self.expand(
            self.pick(
                "«⟦signed¦signed¦long key⟧»",
                harmless,
                harmless,
                harmless if has_cue else "⟦«known id»¦«hash»¦«uuid»⟧",
            )
        )
        words.insert(self.random.randint(1, len(words)), self.pick("{}", "{}", "`{}`", "({})").format(value))
        return " ".join(words)

    def extended(self) -> str:
        """A real sentence about a password, in any language, given a value soon after that word."""
        message = self.expand("«⟦message¦message¦real remark⟧»")
        cue = next(cue for cue in cues(message) if cue.kind != "login")
        following = message[cue.end :].split(" ")
        kept = self.random.randint(1, 6)
        value = "«key»" if cue.kind == "key" else "«strong»"
        link = self.expand(f"⟦: ¦ ¦ ⟧{value}")
        rest = self.pick("", ".", " " + " ".join(following[kept:]))
        return message[: cue.end] + " ".join(following[:kept]).rstrip(".:") + link + rest

    def with_samples_replaced(self, passage: str) -> str:
        """Real code, with a made-up secret in place of each sample password or key."""

        def replaced(found: re.Match[str]) -> str:
            secret = self.expand("«password»" if found["name"].lower().startswith("pass") else "«key»")
            return passage[found.start() : found.start("value")] + secret + (found["quote"] or "")

        return _SAMPLE.sub(replaced, passage)

    def command(self, example: str) -> str:
        """A tldr example, with its {{slots}} filled."""
        example = _TLDR_OPTION.sub(lambda found: self.pick(found[1], found[1], found[2]), example)
        return _TLDR_SLOT.sub(lambda found: self._slot(found[1]), example)

    def _slot(self, name: str) -> str:
        for pattern, template in (
            (r"\w*(password|passphrase|passwd|pass|pwd)\d*", "«password»"),
            (r"(\w*_)?(token|secret|(api|account|access|consumer|app|secret|subscription)_key)", "«key»"),
            (r"user(_?name)?", "«login»"),
            (r"host(name)?|server|ip(_address)?", "«host»"),
            (r"port", "«port»"),
            (r"\w*(commit|hash)\w*", "«short hash»"),
            (r"\w*_id", "⟦«known id»¦«uuid»¦«number»⟧"),
            (r"\w*name", "⟦«noun»¦«rare»¦«noun»-«stage»¦«noun»«digit»⟧"),
        ):
            if re.fullmatch(pattern, name):
                return self.expand(template)
        return name
