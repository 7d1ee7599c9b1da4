"""How rules, preferences, corrections and decisions are put in English."""

from slm_mcp.ingest.policy.cues import Cue, Wording, words
from slm_mcp.ingest.policy.english_words import (
    ARTEFACTS,
    BREAK,
    CHOOSING,
    CLAUSE,
    DEGREE,
    DONT,
    KIND,
    MUST,
    PAST,
    ROUTINE,
    START,
    VERB,
)

_FORBIDDEN = words(
    "off[- ]limits, forbidden, banned, prohibited, mandatory, (?:not|only|never) (?:allowed|permitted), "
    "non-negotiable, a no-go, a must, not optional"
)
_EVERY = words("all, every, each, any, anything, everything, nothing, ^new, ^no")
_WHENEVER = words("whenever, every ?time, any ?time, each time")
_HABIT = words(
    r"use, follow, require, enforce, stick (?:to|with), avoid, keep(?! \w+ing), write, put, name, squash, rebase, "
    "deploy(?! in), store, pin, indent, target, prefix, run(?! into), do, treat, format, test, ship, release, "
    "support, allow, "
    "commit, push, mock, accept, merge, log, review"
)

RULE = Wording(
    explicit=Cue(
        rf"{CLAUSE}(?:always|never)(?:,? ever,?|:)? (?!{PAST}|\w+ing\b|\w+[^s\W]s\b"
        rf"|(?:the|an?|mind|has|happy|good|once)\b)\w",
        rf"\b(?:you|u|we) (?:will |can |do )?(?:always|never) (?!{PAST}|(?:get|seem|know|manage|forget|end) "
        rf"|have (?!to))\w",
        rf"\b(?:(?:you|sure|remember|try|is) to|and) (?:always|never) {VERB}|\bnever to\b"
        rf"|, (?:always|ever|period|full stop)\W*$",
        rf"{DONT} (?:you )?ever\b|{DONT} [^,;]{{3,80}} (?:ever|any ?more|anywhere)\b",
        rf"{CLAUSE}{_WHENEVER} (?:you|we)\b(?! {PAST}| do (?:that|this))",
        rf"(?:^|{CLAUSE}{VERB}.{{0,90}} )(?:before|after|on|with|in) (?:every|each|any) (?:new )?(?:{ROUTINE}"
        rf"|change|edit)\b",
        rf"\b(?:is|are)(?:n'?t)? (?:strictly |absolutely )?{_FORBIDDEN}"
        rf"|\bonly [\w ]{{3,40}} (?:is allowed|are allowed|may)\b",
        r"\byou(?:'re| are) not (?:allowed|to)\b|\byou (?:must|may) not\b"
        r"|\b(?:nobody|no one) (?:should|may|is allowed)\b",
        r"\bby (?:convention|policy)\b|\bhow we do (?:it|things)\b|\bhard requirement\b",
    ),
    implicit=Cue(
        rf"{MUST} (?:always|never)\b",
        # Said of a whole kind of thing.
        rf"{_EVERY} (?:[\w/-]+ ){{0,7}}(?:{MUST}|needs?(?! the| \w+ing)|requires?|lives?|belongs?"
        rf"|gets (?:an?|its|\w+ed)"
        r"|go(?:es)? (?:in|into|to|on|under|through|behind|via))\b",
        rf"{CLAUSE}(?={KIND})(?:[\w./-]+ ){{0,3}}{ARTEFACTS}(?: [\w./-]+){{0,4}} (?:{MUST}|go(?:es)?|lives?"
        rf"|belongs?|follows?|stays?|(?:start|end)s? with"
        r"|needs? an?|(?:are|is) (?:always|never|required|stored|named|kept|written)|gets? \w+ed"
        r"|(?:always|never) (?:use|get|have|take|include|end|start))\b",
        rf"{START}(?:no (?!rush|need|idea|luck|output|errors?|\w+ {PAST})[\w. -]{{2,40}} (?:in|on|to|without"
        rf"|outside)|nobody \w+s (?:on|to|without))\b",
        rf"{CLAUSE}we (?:only |strictly |all )?(?:{DONT} |can'?t |cannot )?{_HABIT}",
        # An order about a kind of thing, or about every occasion of a kind.
        rf"{START}{DONT} {VERB} (?:to |on |into |from )?(?!tests|comments|anything)(?:{KIND}|main\b|master\b|prod)",
        rf"{START}(?:{DONT} use \w|use (?!an? |the )\S+(?: \S+)?,? (?:not|never|instead of|rather than|for all) )",
        rf"{START}(?:keep|treat|name|prefix) (?!changes){KIND}",
        rf"{DONT} [^,;]{{3,80}} (?:unless|without|by hand|manually|directly)\b"
        rf"|{DONT} (?:touch|edit|modify) .{{0,30}}generated",
        rf"\b(?:generated|read-only|vendored)\b.{{0,40}}{DONT} (?:touch|edit|modify)",
        rf"{CLAUSE}(?:{_WHENEVER}|when|if|before|after) (?:you (?!can|finish|get|start|need|want|have|are)\w+"
        rf"|i (?:say|ask)|\w+ing|in doubt|unsure"
        rf"|possible|an? \w+ (?:is|\w+s))\b[^,]{{0,80}}, (?:please |always |also |just |first )?(?:{DONT} )?"
        r"(?!(?:let me know|i|we|it|the|can|there|this|that|my|nothing|everything)\b)\w+ \w",
        rf"{CLAUSE}(?:remember to |make sure (?:to|you) )?{VERB}.{{0,90}}\b(?:{_WHENEVER}"
        rf"|(?:before|when) (?:you )?(?:\w+ (?:an? )?)?(?:{ROUTINE}|any\w*)|after \w+ing (?:any|an?)\b)",
        rf"{CLAUSE}(?:(?:stop|quit) (?!\w*thing)\w+ing\b(?! the)|no more \w|only ever|only use|avoid (?!the)\w)",
    ),
)

_LIKING = words(f"like, love, hate, enjoy, appreciate, detest, {DONT} (?:really )?(?:like|care for|enjoy)")
PREFERENCE = Wording(
    explicit=Cue(
        rf"\b(?:i|we) {DEGREE}(?:prefer|favou?r|dislike|can'?t stand|can'?t be bothered|tend to|lean towards?)\b",
        rf"\bi {DEGREE}{_LIKING} (?:it (?:better )?(?:when|if)|(?:the|your) \w+ (?:to|kept)\b"
        r"|(?!(?:it|this|that|these|those|what|how|where|the|your)\b))",
        r"\bmy (?:\w+ )?(?:preferences?|preferred|go-to|favou?rite|taste)\b"
        r"|\b(?:is|are)(?: not|n'?t)? my (?:thing|style|default)\b",
        r"\b(?:not (?:really )?(?:a (?:big |huge )?fan|big on|keen on)|(?:a|big|huge) fan of|partial to|allergic to)\b",
        r"\bi(?:'m| am) (?:(?:more of )?an? [\w -]{2,30} (?:person|guy|user)|happiest|more comfortable|used to)\b",
        r"\bi (?:always|never|usually|generally|normally|typically|'d always) (?:want|use|write|work|read|avoid"
        r"|go|reach|keep|put|name)\b",
        r"\b(?:drives?|bugs?|annoys?|irritates?|bothers?) me\b(?! that)|\bpet peeve\b|\b(?:how|the way) i like\b",
        r"\b(?:easier|clearer|better|best|nicer|harder)\b.{0,30} for me\b"
        r"|\bi (?:learn|think|work|read) (?:best|better)\b",
        r"(?: > | over | beats? ).{2,40}\b(?:for me|any day|every time|in my book|always)\b",
        r"\bi(?:'d|'ll| would| will)? (?:always )?(?:take|pick|choose|value) .{2,40} over\b",
        r"\bi(?:'d like| want| expect) .{3,80}\b(?:by default|in general|generally|always|as a default)\b",
        rf"{CLAUSE}(?:call me|address me|(?:answer|reply|respond|talk|speak) (?:to me )?in \w+(?:ish|ese|an|ch))\b",
    ),
    implicit=Cue(
        rf"\bi(?:'d| would) {DEGREE}(?:rather|prefer)\b|^personally,? i (?:think|find|go|use|would)\b",
        rf"\bi {DONT} (?:ever )?(?:want|need) (?:you|(?!any changes){KIND})",
        r"\bi find [^,]{2,60} (?:eas(?:y|ier)|hard(?:er)?|\w+er|\w+ing|noisy|ugly|(?:more|less) \w+|unreadable)\b",
        rf"{CLAUSE}(?:prefer|favou?r|default to [a-z]+)\b",
        # How the assistant should speak.
        rf"{CLAUSE}(?:keep|make|give me|skip|spare me|drop|no|{DONT} \w+) (?:[\w-]+ ){{0,3}}"
        + words(
            "answers, replies, responses, explanations, summaries, apologies, preambles?, recaps?, emojis?, fluff"
        ),
        rf"{CLAUSE}be (?:more )?(?:concise|brief|terse|direct|blunt)\b|\b(?:british|american) (?:spelling|english)\b",
    ),
)

CORRECTION = Wording(
    explicit=Cue(
        words(
            "i(?:'ve| have)? (?:already )?told you, how many times, i keep telling, (?:as|like) i said, i misspoke"
        ),
        rf"{CLAUSE}(?:(?:small|quick|minor|one|a) )?correction\b ?[:,-]",
        r"\b(?:is|are|was|were|been|got) (?:deprecated|renamed|retired|removed|replaced|moved|decommissioned)\b"
        r".{0,60}\b(?:ago|now|use|last \w+)\b",
        rf"{START}we(?:'re| are) (?:on|using|running) [^,]{{2,40}}, (?:so|not|remember)\b",
        rf"\bwe (?:{DONT}|haven'?t|no longer|never|stopped) (?:use[d]?|using|run|have)\b.{{0,40}}\b(?:any ?more"
        rf"|since|ago)\b",
    ),
    implicit=Cue(
        r"\b(?:is|are|it's|uses?|lives?|runs?|called)\b[^,;]{1,70}(?:,| -| ?—| and) ?not "
        r"(?!(?:sure|yet|that|just|only|really|good|great|bad|working|now)\b)\w",
        rf"\b(?:(?:is|are|does)(?:n'?t| not)|it's not|there's no)\b[^,;]{{1,60}}{BREAK}"
        rf"(?:it's|it (?!hangs|just)\w+(?:s|ed)|they're|they are|we \w+|the (?:\w+ ){{1,3}}(?:is|are|lives))\b",
    ),
)

_DECIDED = words(
    "decided, agreed, settled on, chose, chosen, opted, picked, went with, landed on, voted, standardi[sz]ed, "
    r"ruled out, made (?:the|a|my) (?:call|decision), (?:talked|discussed) it, ended up (?:picking|choosing|going|with)"
)
_COMMITTING = words(
    "go(?:ing)? with(?! you), stick(?:ing)? (?:with|to), stay(?:ing)? (?:on|with), standardi[sz]\\w+, "
    "adopt\\w*, dropping, "
    "ditching, switching (?:\\w+ ){0,3}(?:to|from|over), (?:moving|migrating) (?:to|off|away|from), "
    "deprecating, retiring, sunsetting"
)
DECISION = Wording(
    explicit=Cue(
        rf"\b(?:we|i|team|been|has|have|was)(?:'ve)? (?:all |finally |already |just |now )?{_DECIDED}"
        r"(?! to (?:take|look|try|check|ask|give|see|have|it)\b| up| the wrong)",
        rf"\b(?:we|i)(?:'re|'m|'ll| are| am| will|'re going to|'re gonna)? (?:now |officially |definitely "
        rf"|just )?{_COMMITTING}",
        rf"\bwe(?:'ll| will| won'?t|'re| are)(?: not)?(?: going to| gonna)? (?:be using"
        rf"|{CHOOSING}) (?!(?:it|that|this|later)\b)",
        r"\bwe(?:'re| are) (?:not (?!getting|seeing)\w+ing|keeping|no longer)\b",
        r"\b(?:decision|verdict|outcome(?= of)|consensus|conclusion|final (?:call|answer)|our (?:choice|pick))"
        r"(?: made| (?:from|on|of|for) [^:]{2,40})?(?::| is\b| was\b)",
        r"\b(?:it's|that's|it is) (?:decided|settled|final|official)\b"
        r"|(?<!here)(?<!ever)(?<!what)(?<!as)(?<!where) it is(?:[.,!:]|$)|\bis out\b.{2,30}\bis in\b",
        words(
            "signed off, won out, end of discussion, made up my mind, i'm calling it, the plan is to, approved the"
        ),
    ),
    implicit=Cue(
        r"\bwe(?:'ve| have)? (?:switched|moved|migrated) (?:\w+ )?(?:to|from|off)\b"
        r"|\bwe(?:'ve| have)? (?:dropped|adopted)\b",
        r"\blet'?s (?:just )?(?:go with(?! your| that)|stick (?:with|to)|settle on|standardi[sz]e|adopt"
        r"|commit to|stay (?:on|with)|switch to"
        r"|use (?!an? )\S+ (?:for|as)|drop .{2,30} support|(?!try)\w+ .{2,60} (?:rather than|instead of|over))\b",
        rf"{CLAUSE}(?:go(?:ing)? with(?! what| which| your)|sticking with|decided|settled|agreed, we)\b",
    ),
)
