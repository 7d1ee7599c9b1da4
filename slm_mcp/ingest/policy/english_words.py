"""Classes of English words, as patterns for the cues to be built from."""

from slm_mcp.ingest.policy.cues import words

_FILLER = words(
    "please, pls, plz, and, but, so, also, oh, ok, okay, btw, fyi, hey, just, no, nope, yes, yeah, well, actually, "
    "again, then, right, alright, fine, great, cool, thanks, note, ugh, seriously, honestly, personally, do"
)
START = rf"^\W{{0,4}}(?:{_FILLER}[ ,]{{1,3}}){{0,4}}"
CLAUSE = rf"(?:^\W{{0,4}}|[,;:—–(] ?| - )(?:{_FILLER}[ ,]{{1,3}}){{0,4}}"
BREAK = r"(?:[,;:]| -| ?—) ?"
DONT = words("don'?t, do not")
MUST = words("must(?:n'?t)?, should(?:n'?t)?, shall, ha(?:ve|s) to, needs? to, ought to, may not, are to")
PAST = words(
    r"\w+(?<!e)ed, seen, heard, been, had, got, saw, thought, said, knew, ran, did, done, was, were, came, went"
)
DEGREE = "(?:{} ){{0,3}}".format(
    words(
        "really, much, strongly, generally, usually, always, just, personally, do, also, actually, still, quite"
    )
)
# Verbs of working practice, in the form that an order takes.
VERB = words(
    "use, run, add, write, keep, put, make, check, ask, tell, commit, push, merge, rebase, squash, test, name, "
    "prefix, call, go, log, edit, touch, modify, change, delete, remove, create, include, import, export, wrap, "
    "validate, format, lint, update, bump, pin, install, deploy, store, save, send, give, explain, answer, reply, "
    "respond, speak, talk, stick, follow, avoid, prefer, leave, skip, open, start, end, set, pass, handle, catch, "
    "throw, raise, mock, document, comment, sign, tag, branch, work, read, treat, default, sort, group, place, build, "
    "generate, regenerate, confirm, let, get, do, stay, mention, list, print, link, reference, cite, flag, warn, "
    "wait, stop, assume, rely, introduce, hard-?code, expose, force, back up, note, record, rebuild, suggest"
)
# A plural with no article names a kind of thing: "tests", "commit messages", but not "the tests".
KIND = (
    r"(?!(?:the|this|that|these|those|it|its|my|your|some|both|i|we|you|there|users|what|thanks|looks|seems"
    r"|things|show|find|list)\b)"
    r"(?:[\w./-]+ ){0,3}(?:[\w-]+[^\Wsui]s|code|data|config|money|sql|logic|state|everything|anything)\b"
)
ROUTINE = words(
    r"commit\w*, push\w*, merg\w+, prs?, pull requests?, releas\w+, deploy\w*, install\w*, delet\w+, migrations?"
)
# What a team makes, as against what its product handles: "migrations must" is a rule, "orders must" a task.
ARTEFACTS = words(
    "(?:pr|pull request|commit|branch|file|function|method|class|module|component|endpoint|route|handler|test|name"
    "|migration|change|feature|flag|service|package|query|querie|table|column|script|release|response|error|api|job"
    "|dependencie|fix|message|string|timestamp|date|variable|model|secret|log|controller|view|type|import|comment"
    "|id|hint|constant|exception|hook|key|call|deploy|review|title|fixture|amount|credential|asset|style)e?s, "
    "code, config, money, sql, logic, state, data"
)
CHOOSING = words(
    "use, keep, store, support, drop, ship, host, deploy, target, build, switch, move, adopt, stay, stick, skip, "
    "version, freeze, split, migrate, (?:run|do|write)(?! an? | the ), go, rewrite, retire, replace"
)
