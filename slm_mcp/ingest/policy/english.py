"""English cues. Sentences arrive in lower case, with `xx` in place of each quotation."""

from slm_mcp.ingest.policy.cues import Cue, Cues, words
from slm_mcp.ingest.policy.english_kinds import CORRECTION, DECISION, PREFERENCE, RULE
from slm_mcp.ingest.policy.english_words import CLAUSE, DONT, MUST, START, VERB

_SOURCE = words(
    "readme, docs?, documentation, article, post, blog, comment, guide, book, error, warning, linter, message, file, "
    r"page, he, she, they, someone, somebody, people, users?, reviewer, colleague, coworker, friend, \w+\.\w+"
)
_REPORTS = words(
    "says?, said, saying, claims?, suggest(?:s|ed), recommends?, thinks?, argues?, prefers?, wrote, states, tells, told"
)
_PROJECT = words("repo, repository, project, codebase, code base, system, shop, team, monorepo, org, company")
_PIECE = words(
    "one, task, pr, change, commit, run, session, chat, fix, test, file, function, case, script, step, ticket, "
    "bug, demo, answer, reply, draft, conversation"
)
_NORM = words("rules?, conventions?, policy, standard, instruction, practice, guideline")
_STATES = words(
    "is, are, lives?, runs?, uses?, goes, go (?:in|on|through), calls, reads, has, returns?, takes?, expects?, means?, "
    "listens?, stores?, comes?, belongs?, holds?, handles?, requires?, owns?, points?, defaults?, deploys?, shares?, "
    "moved, raises, happens, sits"
)

CUES = Cues(
    kinds={"decision": DECISION, "preference": PREFERENCE, "correction": CORRECTION, "rule": RULE},
    standing=Cue(
        words(
            "from (?:now|here) on, from (?:this point|today), (?:going|moving) forward, henceforth, "
            "starting (?:now|today), "
            r"for (?:all )?future, in (?:all )?future \w+, at all times, no exceptions, without exception, "
            r"rule of thumb, "
            "under (?:no|any) circumstances?, as a (?:general )?(?:rule|habit), n?ever again, make it a (?:habit|rule)"
        ),
        r"\b(?:every|any|all|future) (?:session|conversation)s?\W*$|\b(?:keep|bear) in mind\b(?!,? i\b)",
        rf"{CLAUSE}(?:in (?:the )?future|next time),? (?:please |just |always |you |{DONT}|{VERB})",
        rf"{CLAUSE}(?:remember(?! to| when| how| what| the \w+ (?:we|i|you))|for the record)\b[ ,:]",
        rf"\b(?:house|ground|team|project|hard|golden|standing|general|new|our|my|one|repo|company) {_NORM}(?::"
        rf"| is| here| are|\W*$)",
        rf"{CLAUSE}(?:the )?{_NORM}(?: here| in this \w+)?(?::| is\b(?! \w+(?:ed|ing)\b))",
    ),
    asking=Cue(
        r"\?\W*$",
        rf"{START}(?:why|how|what|which|where|who)(?:'s)? (?!i |we |you |ever|many times)",
        rf"{START}(?:is|are|does|did|should|shall|can|could|would|do|when (?:do|should|did)) (?:we|i|it|this"
        rf"|that|there)\b",
        r", (?:how (?:do|can|should)|what (?:is|do|should)|why (?:is|do)\w*|can (?:we|i)) ",
        words("wonder(?:ing)?, curious, not sure, no idea, (?:tell|remind) me (?:why|whether|if|what|how)"),
        rf"{START}(?:explain|check|find out|figure out|see|investigate|verify) (?:why|whether|if|how|what)\b",
    ),
    request=Cue(rf"{CLAUSE}(?:can|could|would|will) you\b(?! (?:explain|tell|check|see|remember|find))"),
    unsettled=Cue(
        words(
            "maybe, perhaps, might, probably, possibly, hypothetically, suppose, imagine, what if, someday, "
            "tempted, leaning, "
            "undecided, thinking (?:about|of), considering, debating, torn between, (?:we|i|it) used to, according to, "
            "i (?:read|heard), (?:last|previous|old) (?:job|company|team), just kidding, lol, haha, jk"
        ),
        r"\b(?:haven'?t|not|hasn'?t|never|to|help me|can'?t) (?:yet |really |been )?decided?\b",
        r"\bif (?:we|i) (?:\w+ed|went|were|had)\b",
        rf"{_SOURCE} (?:\w+ly |always |keeps? )?{_REPORTS}",
    ),
    one_off=Cue(
        words(
            "for now, for the moment, right now, this time, this once, today(?!'s), tonight, tomorrow, "
            "temporarily, yet, "
            "never ?mind, just here, only here, one[- ]off, until i, while i, for a (?:sec|second|minute|moment)"
        ),
        rf"\b(?:for|in|on|during) this {_PIECE}",
    ),
    collective=Cue(words("we, team, decided, decision")),
    particular=Cue(
        rf"(?<!on )\b(?:this|these|those)\b(?! {_PROJECT})|\bthat (?:one|file|part|bit|line|change)\b"
        rf"|^(?!we ).*\bhere\W*$",
        words(
            r"fix (?:it|that|them), broken, breaks?, crash\w*, fail(?:s|ed|ing), blank, missing, still, "
            r"again\W*$, bug, by mistake, \d{3}s"
        ),
        words(
            "pass now, (?:should|to) (?:now|pass|work), buttons?, console\\b(?!\\.), the (?:first|second|last"
            "|other|same)"
        ),
    ),
    task=Cue(
        rf"{START}(?:fix|implement|build|create|debug|refactor"
        rf"|(?:write|add|make|generate) (?:me )?an?)\b(?! (?:habit|rule))",
        r"\bthe (?:bug|problem|issue|test|title|icon) (?:is|expects)\b",
        r"\bline \d+|\bthe (?:other|first|second|previous|above) (?:one|file|option|version|function|button)\b"
        r"|\bi meant\b",
    ),
    aside=Cue(r"^\W*(?:also|btw|by the way|oh|and|fyi|p\.?s|one more|separately|note|reminder)\b"),
    objection=Cue(
        r"^\W*(?:no+|nope|nah|wrong|incorrect|not (?:quite|exactly|true)|(?:wait|um+),? no|careful|hold on"
        r"|to be clear|again)\b"
        r" ?(?:[,.!:;—–-]|$|(?:we|the|it'?s|our|that'?s)\b)",
        r"^\W*(?:wait,? |well,? |um+,? )?actually\b|^\W*wrong \w+|^\W*not \S+(?: \S+)?[.,!]",
        r"\b(?:that|this|it|you)(?:'s|'re| is| are) (?:wrong|incorrect|not (?:quite )?(?:right|correct|true|how)"
        r"|mistaken|outdated|backwards|the (?:old|wrong)|mixing|confusing|assuming)\b",
        r"\byou(?:'ve| have)? (?:got [\w ]{2,30} (?:wrong|backwards)|(?:got |used )?the wrong|misunderstood"
        r"|mixed|confus"
        r"|keep \w+ing|assumed)|\b(?:is|are) (?:out of date|outdated|stale|wrong about)\b",
    ),
    fact=Cue(
        rf"\b(?:we|our|this {_PROJECT})\b(?! (?:can|could|should|need|were|just|want))",
        rf"(?<!that )(?<!this )(?<!it )(?<!there )(?<!you )(?<!, )(?<!^){_STATES}"
        r"(?! (?:still (?!on|in)\w+|fine|ok|okay|good|wrong|broken|not (?:right|what|it|working)|too|\w+ing)\b)",
    ),
    scope=Cue(
        rf"\b(?:in|for|across|throughout|on) (?:this|our|the (?:whole|entire)) {_PROJECT}|^this {_PROJECT}",
        words(
            r"(?:project|repo)-wide, around here, in general, generally, by default, across the board, everywhere"
        ),
        r"\b(?:in|for) (?:all|any) (?:new|our|of our|future) \w+|\bfor (?:everything|anything|new)\b",
    ),
    norm=Cue(
        rf"{CLAUSE}(?:use|keep|stick|follow|prefer|treat|no(?! idea)|only|{DONT} {VERB})\b"
        rf"|\b(?:service|code|project|repo|\w+s) use\b",
        rf"{MUST}|\b(?:always|never|needs an?|(?<!where )(?<!how )we (?!have|need|had|can)\w+(?<!ed))\b",
        rf"{_PROJECT} (?:uses|follows|requires|targets)\b|\b(?:is|are) \w+ in this\b",
    ),
    refers_back=Cue(
        r"\b(?:do|doing|did|use|touch|like|with) (?:that|this|it|them|those)\b(?! (?!again)\w{5})",
        r"^\W*(?:it|they|that)\b",
    ),
    elaborates=Cue(
        r"^(?:because|since|otherwise|instead|it|it's|they|they're|not|no exceptions|reason|that way|that's|this is)\b",
        r"\binstead\W*$",
    ),
    affirms=Cue(
        rf"^\W*(?:always|ever|permanently|every (?:single )?time|no exceptions|final"
        rf"|(?:that's|it's|this is) (?:\w+ ){{0,2}}"
        rf"(?:final|settled|decided|{_NORM})|(?:please )?remember (?:that|this|it))\W*$"
    ),
)
