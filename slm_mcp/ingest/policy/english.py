"""English cues. Sentences arrive in lower case, with `xx` in place of each quotation."""

from slm_mcp.ingest.policy.cues import Cues, any_of

_FILLERS = (
    r"(?:(?:please|pls|plz|and|but|so|also|oh|ok|okay|btw|fyi|hey|just|no|nope|yes|yeah|well|actually|again"
    r"|then"
    r"|right|alright|fine|great|cool|thanks|note|ugh|seriously|honestly|personally|do)\b[ ,]{1,3}){0,4}"
)
_START = rf"^\W{{0,4}}{_FILLERS}"
_CLAUSE = rf"(?:^\W{{0,4}}|[,;:—–(] ?| - ){_FILLERS}"
_DONT = r"(?:don'?t|do not)"
# Verbs of working practice, in the form that an order takes.
_VERB = (
    r"(?:use|run|add|write|keep|put|make|check|ask|tell|commit|push|merge|rebase|squash|test|name|prefix|call"
    r"|go"
    r"|log|edit|touch|modify|change|delete|remove|create|include|import|export|return|wrap|validate|format"
    r"|lint"
    r"|update|bump|pin|install|deploy|store|save|send|show|give|explain|answer|reply|respond|speak|talk|stick"
    r"|follow|avoid|prefer|leave|skip|open|start|end|set|pass|handle|catch|throw|raise|mock|document|comment"
    r"|sign"
    r"|tag|branch|work|read|treat|default|sort|group|place|build|generate|regenerate|confirm|let|be|get|do"
    r"|stay"
    r"|mention|list|print|link|reference|cite|flag|warn|wait|stop|assume|rely|introduce|hard-?code|expose"
    r"|force)"
)
_UNITS = (
    r"(?:pr|pull request|commit|branch|file|function|method|class|module|component|endpoint|route|handler"
    r"|test"
    r"|migration|change|feature|service|package|query|table|script|release|request|response|error|api"
    r"|dependency"
    r"|bug ?fix|message|string|timestamp|date|job|variable|model|code|secret|config|log)"
)
_NOT_NOW = (
    r"(?! (?:worry|know|think|see|understand|get|care|mind|remember|have|need|forget|panic|be sorry)\b)"
)
_TASTE = (
    r"(?:really |much |strongly |generally |usually |always |just |personally |do |also |actually |still )*"
)
_PAST = r"(?:\w+(?<!e)ed|seen|heard|been|had|got|saw|thought|said|knew|ran|did|done|was|were|came|went|once)"

CUES = Cues(
    asking=any_of(
        r"\?\W*$",
        rf"{_START}(?:why|how|what|which|where|who)(?:'s)? (?!i |we |you |ever)",
        rf"{_START}(?:is|are|does|did|should|shall|can|could|would|do|when (?:do|should|did)) (?:we|i|it|this"
        rf"|that|there)\b",
        r"\b(?:wonder(?:ing)?|curious|not sure|no idea|unsure|(?:tell|remind) me (?:why|whether|if|what"
        r"|how))\b",
        rf"{_START}(?:explain|check|find out|figure out|see|investigate|verify) (?:why|whether|if|how"
        rf"|what)\b",
    ),
    unsettled=any_of(
        r"\b(?:maybe|perhaps|might|probably|possibly|hypothetically|suppose|imagine|what if|someday|tempted"
        r"|leaning)\b",
        r"\b(?:haven'?t|not|hasn'?t|never|to|yet to|help me|can'?t) (?:yet |really |been )?decided?\b"
        r"|\bundecided\b",
        r"\b(?:thinking (?:about|of)|considering|debating|torn between|used to|if (?:we|i) (?:\w+ed|went|were"
        r"|had))\b",
        r"\b(?:readme|docs?|documentation|article|post|blog|comment|guide|book|error|warning|linter|message"
        r"|file|page"
        r"|he|she|they|someone|somebody|people|reviewer|colleague|coworker|friend|\w+\.\w+) (?:\w+ly |always "
        r"|keeps? )?"
        r"(?:says?|said|saying|claims?|suggest(?:s|ed)|recommends?|thinks?|argues?|prefers?|wrote|states"
        r"|tells|told)\b",
        r"\b(?:according to|i (?:read|heard)|(?:last|previous|old) (?:job|company|team)|just kidding|lol|haha"
        r"|jk)\b",
    ),
    one_off=any_of(
        r"\b(?:for now|for the moment|right now|this time|this once|for today|today|tonight|temporarily"
        r"|yet)\b",
        r"\b(?:for|in|on|during) this (?:one|task|pr|change|commit|run|session|chat|fix|test|file|function"
        r"|case|script"
        r"|step|ticket|bug|demo|answer|reply|draft|conversation)\b",
        r"\b(?:never ?mind|just here|only here|one[- ]off|until i|while i|for a (?:sec|second|minute"
        r"|moment))\b",
    ),
    task=any_of(
        rf"{_START}(?:fix|implement|build|create|debug|refactor|(?:write|add|make|generate) (?:me )?an?)\b",
        r"\bline \d+|\bthe (?:other|first|second|previous|above) (?:one|file|option|version|function"
        r"|button)\b|\bi meant\b",
    ),
    requirement=any_of(r"\b(?:must|should|shall|needs? to|ha(?:ve|s) to)\b", rf"^(?:{_DONT}|use|avoid)\b"),
    aside=any_of(r"^\W*(?:also|btw|by the way|oh|and|fyi|p\.?s|one more|separately|note|reminder)\b"),
    request=any_of(rf"{_CLAUSE}(?:can|could|would|will) you\b(?! (?:explain|tell|check|see|remember|find))"),
    standing=any_of(
        r"\b(?:from now on|from here on|from this point|going forward|moving forward|henceforth|from today"
        r"|starting (?:now|today)"
        r"|for future reference|in (?:all )?future \w+|for (?:all )?future|at all times|no exceptions"
        r"|without exception"
        r"|under (?:no|any) circumstances?|as a (?:general )?rule|rule of thumb|never again|ever again"
        r"|(?:every|any|all|future) (?:session|conversation)s?\W*$|as a habit)\b",
        rf"{_CLAUSE}(?:in (?:the )?future|next time),? (?:please |just |always |you |{_DONT}|{_VERB}\b)",
        rf"{_CLAUSE}(?:remember(?! to| when| how| what| the \w+ (?:we|i|you))|(?:keep|bear) in mind"
        rf"|for the record)\b[ ,:]",
        r"\b(?:house|ground|team|project|hard|golden|standing|general|new|our|my|one|repo) (?:rules?"
        r"|convention|policy)(?::| is| here| are)",
        rf"{_CLAUSE}(?:the )?(?:rule|convention|policy|standard)(?: here| in this \w+)?(?::| is\b)",
    ),
    rule=any_of(
        rf"{_CLAUSE}(?:always|never)(?:,? ever,?)? (?!{_PAST}\b|\w+ing\b|\w+[^s\W]s\b|the |a |an |mind|has "
        rf"|happy|good|fun)\w",
        rf"\b(?:you|we) (?:should |must |will |need to |have to |can |do )?(?:always|never) (?!{_PAST}\b|get "
        rf"|seem |know |manage |forget |end |have (?!to))\w",
        r"\b(?:must|should|shall|has to|have to|needs? to|are to|is to|may) (?:always|never)\b",
        rf"\b(?:to|and|you|u) (?:always|never) {_VERB}\b(?<!return)(?<!show)(?<!be)",
        rf"\b{_DONT} (?:you )?ever\b|\b{_DONT} [^,;]{{3,80}} (?:ever|anymore|any more|anywhere|unless"
        rf"|without (?:\w+ing|my|a|an))\b",
        rf"{_CLAUSE}(?:whenever|every ?time|any ?time|each time) (?:you|we)\b(?! (?:\w+ed|do (?:that|this)))",
        rf"{_CLAUSE}(?:whenever|every ?time|any ?time|each time|when|if|before|after) (?:you \w+|i (?:say"
        rf"|ask)|\w+ing|in doubt|unsure|possible)"
        rf"\b(?<!you can)(?<!you finish)(?<!you get)[^,]{{0,80}}, (?:please |always |also |just "
        rf"|first )?(?:{_DONT} )?{_VERB}\b(?! (?:me know|it|the \w+ again))",
        r"\b(?:before|after|on|with|for|in) (?:every|each|any) (?:new )?(?:commit|push|pr|pull request"
        r"|release|change|merge|deploy|edit)\b",
        rf"{_CLAUSE}{_VERB}\b.{{3,90}}\b(?:whenever|every time|any ?time|(?:before|when) (?:you )?(?:commit"
        rf"|push|merg)\w*$)",
        r"\b(?:all|every|each|any|anything|everything|nothing|^new|^no) (?:[\w/-]+ ){0,7}(?:must"
        r"|should(?! (?:pass|now|work|be (?:fine|good|ok|green)))|shall|needs?|ha(?:ve|s) to|go(?:es)? (?:in"
        r"|into|under|through|behind|to|via)|gets an?|requires?|lives?|belongs?)\b",
        rf"{_CLAUSE}(?:[\w/-]+ ){{0,2}}(?<!the ){_UNITS}(?:e?s| (?:names|messages|titles"
        rf"|descriptions))\b(?: [\w/-]+){{0,4}} "
        r"(?:must|should|shall|have to|need to|go (?:in|under|through|to|into|next)|live (?:in|under|next)"
        r"|belong|follow|stay)\b(?! (?:pass|now|work|be passing))",
        r"\b(?:is|are) (?:strictly |absolutely )?(?:off[- ]limits|forbidden|banned|prohibited|mandatory"
        r"|not allowed|non-negotiable|a no-go)\b",
        r"\b(?:you(?:'re| are) not (?:allowed|to)|you (?:must|may) not|(?:nobody|no one) (?:should|may"
        r"|touches|pushes|merges))\b",
        rf"{_CLAUSE}we (?:only |strictly |all )?(?:{_DONT} (?:use|do|allow|commit|push|write|put|support|mock"
        rf"|accept|merge|ship)"
        r"|use|follow|require|enforce|stick (?:to|with)|avoid|keep|write|put|name|squash|rebase|deploy|store"
        r"|pin|indent|target|prefix)\b",
        rf"{_CLAUSE}(?:stop|quit) (?!\w*thing|everything)\w+ing\b|{_CLAUSE}no more \w",
        rf"{_CLAUSE}(?:only ever|only use|avoid (?:using )?\w)",
        r"^(?!the |this |that |it |these |those |users )(?:[\w/-]+ ){0,3}[\w/-]+s (?:must|have to"
        r"|are (?:always|never)|always go|never go)\b",
        # With no article or pointing word, the order is about a kind of thing and not one instance.
        rf"{_START}(?!.*\b(?:here|there|this|that|these|it|an?|the)\b)"
        rf"(?:{_DONT} (?:use|commit|write|put|add) \w|use \S+(?: \S+)?,? (?:not|never|instead of"
        rf"|rather than) )",
        r"\bby (?:convention|policy)\b|\b(?:our|the team's) (?:\w+ )?(?:convention|standard|policy|style"
        r"|practice) is\b",
    ),
    preference=any_of(
        rf"\b(?:i|we) {_TASTE}(?:prefer|favou?r|dislike|can'?t stand|tend to)\b|\bmy (?:\w+ )?preferences?\b"
        rf"|\bmy preferred\b",
        rf"\bi {_TASTE}(?:like|love|hate|{_DONT} (?:really )?like) (?!(?:it|this|that|these|those|what|how"
        rf"|where|the|your)\b(?! when| better when))",
        rf"\bi(?:'d| would) {_TASTE}(?:rather|prefer)\b",
        r"\bi(?:'m| am) (?:not )?(?:really )?(?:a |an )?(?:big |huge )?(?:fan of|\w+ person\b|allergic to"
        r"|more comfortable)",
        rf"\bi (?:always|never|usually|generally|normally|only) (?:want|use|write|work|read|avoid|go (?:for"
        rf"|with)|reach for|keep|put|name)\b|\bi {_DONT} (?:ever )?(?:want|need) (?:you|any|\w+s\b)",
        r"\bi find [^,]{2,60} (?:eas(?:y|ier)|hard(?:er)?|clearer|cleaner|annoying|distracting|confusing"
        r"|noisy|ugly|(?:more|less) \w+|unreadable)\b",
        r"\b(?:easier|clearer|better|nicer|harder) for me\b|(?: > | over | beats? ).{2,40}(?:for me|any day"
        r"|every time|in my book)\b",
        r"\b(?:how|the way) i like\b|\b(?:is|are) (?:not )?my (?:thing|go-to|favou?rite|default)\b"
        r"|\bi (?:learn|think|work|read) (?:best|better)\b",
        r"\bwhen (?:you )?(?:explain|answer|review|show|summari[sz]|writ|giv"
        r"|suggest)\w*[^,]{0,40}, (?:please )?(?:assume|keep|use|give|skip|start|lead|don'?t)\b",
        r"\b(?:i'?d like|i want|i expect) (?:you to|your)\b.{3,80}\b(?:by default|in general|generally|always"
        r"|as a default)\b",
        rf"{_CLAUSE}(?:prefer|favou?r|default to|call me|address me|(?:answer|reply|respond|talk|speak"
        rf"|write) (?:to me )?in (?:english|chinese|\w+(?:ish|ese|an|ch))\b)",
        rf"{_CLAUSE}(?:keep|make) (?:your |all |the )?(?:answers|replies|responses|explanations|summaries"
        rf"|messages|comments)\b",
        r"\b(?:works? (?:best|better) for me|drives? me (?:crazy|nuts|mad)|pet peeve|my (?:style|taste) is"
        r"|annoys? me|not a fan of)\b",
    ),
    decision=any_of(
        r"\b(?:we|i|team)(?:'ve| have| has| had)? (?:all |finally |already |just |now )?(?:decided|agreed"
        r"|settled on|chose|chosen|opted|picked|went with|landed on|voted|standardi[sz]ed|ruled out"
        r"|made (?:the|a|my) (?:call|decision)|(?:talked|discussed) it)\b(?! to (?:take|look|try|check|ask"
        r"|give|see|have|it)\b| up)",
        r"\b(?:we|i)(?:'re|'m|'ll| are| am| will|'re going to|'re gonna) (?:now |officially |definitely "
        r"|just )?"
        r"(?:go(?:ing)? with|stick(?:ing)? (?:with|to)|stay(?:ing)? (?:on|with)|standardi[sz]|adopt|dropping"
        r"|ditching|switching|moving (?:to|off|away|from)|migrating (?:to|off|from)|deprecating)",
        r"\bwe(?:'ll| will| won'?t| will not|'re going to|'re gonna|'re not going to"
        r"| are going to) (?:be )?(?:use|using|keep|store|support|drop|ship|host|deploy|target|build|switch"
        r"|move)",
        r"\bwe(?:'re| are) (?:not (?:\w+ing)|keeping|no longer)\b(?<!getting)(?<!seeing)|\bwe no longer\b",
        r"\bwe(?:'ve| have)? (?:switched|moved|migrated|dropped|adopted)\b",
        r"\blet'?s (?:just )?(?:go with|stick (?:with|to)|settle on|standardi[sz]e|adopt|commit to|stay (?:on"
        r"|with)|use \S+ (?:for|as|instead|over|rather)|switch to)",
        rf"{_CLAUSE}(?:go(?:ing)? with(?! what| which| the (?:first|second)| your| option| that)"
        rf"|sticking with|decided|settled)\b|\b\w+ it is\b(?:[.,!]|$)",
        r"\b(?:decision|verdict|final (?:call|answer))(?: made| from [^:]{2,40}| on [^:]{2,40})?(?::| is\b"
        r"| was\b)|\b(?:signed off|won out|end of discussion|made up my mind)\b|\b(?:it's|that's"
        r"|it is) (?:decided|settled|final|official)\b|\bthe plan is to\b",
    ),
    collective=any_of(r"\b(?:we|team|decided|decision)\b"),
    correction=any_of(
        r"\b(?:i(?:'ve| have)? (?:already )?told you|how many times|i keep telling|as i said|like i said"
        r"|i already said)\b",
        rf"{_CLAUSE}correction\b ?[:,-]",
        r"\b(?:is|are|it's|uses?|lives?|runs?|called|we're on)\b[^,;]{1,70}(?:,| -| —|—| and) ?not (?!sure"
        r"|yet|that|just|only|really|good|great|bad|working|now)\w",
        r"\b(?:isn'?t|aren'?t|is not|are not|it's not|doesn'?t use)\b[^,;]{1,60}(?:[,;]| -| —|—) ?(?:it's"
        r"|it (?:is|was|uses|\w+ed)|they're|they are|we \w+)\b",
        r"\b(?:is|are|was|were|been|got) (?:deprecated|renamed|retired|removed|replaced|moved"
        r"|decommissioned)\b.{0,60}\b(?:ago|now|use|last \w+)\b",
        rf"{_START}we(?:'re| are) (?:on|using|running) [^,]{{2,40}}, (?:so|not|remember)\b",
    ),
    objection=any_of(
        r"^\W*(?:no+|nope|nah|wrong|incorrect|not quite|not exactly|wait,? no|um+,? no)\b ?(?:[,.!:;—–-]|$"
        r"|(?:we|the|it'?s|our|that'?s)\b)",
        r"^\W*(?:wait,? |well,? |um+,? )?actually\b",
        r"\b(?:that|this|it|you)(?:'s|'re| is| are) (?:wrong|incorrect|not (?:quite )?(?:right|correct|true"
        r"|how)|mistaken|outdated|out of date|backwards)\b",
        r"\byou(?:'ve| have)? (?:got [\w ]{2,30} (?:wrong|backwards)|misunderstood|mixed|confus|keep \w+ing"
        r"|assumed)|^\W*wrong \w+",
        r"^\W*not \S+(?: \S+)?[.,!]|\b(?:is|are) (?:out of date|outdated|stale|wrong about)\b",
    ),
    fact=any_of(
        r"\b(?:we|our|this (?:repo|project|codebase))\b(?! (?:can|could|should|need|were|just|want))",
        r"\b(?<!that )(?<!this )(?<!it )(?<!there )(?:is|are|lives?|runs?|uses?|goes|go (?:in|through)|calls"
        r"|reads|has|returns?|takes?|expects?|means?|listens?|stores?|comes?|belongs?|holds?|handles?"
        r"|requires?|owns?|points?|defaults?|deploys?)\b"
        r"(?! (?:still|fine|ok|okay|good|wrong|broken|not (?:right|what|it|working)|too|\w+ing)\b)",
    ),
    scope=any_of(
        r"\b(?:in|for|across|throughout|on) (?:this|our|the (?:whole|entire)) (?:repo|repository|project"
        r"|codebase|code base|system|shop|team|monorepo|org|company)\b",
        r"\b(?:(?:project|repo)-wide|around here|in general|generally|by default|across the board|(?:in"
        r"|for) (?:all|any|new) \w+|for (?:everything|anything)|everywhere)\b",
        r"\bthis (?:repo|repository|project|codebase) (?:uses|follows|requires|targets|only)\b",
    ),
    norm=any_of(
        rf"{_CLAUSE}(?:use|keep|stick|follow|prefer|no(?! idea)|only|{_DONT}{_NOT_NOW})\b",
        r"\b(?:must|ha(?:ve|s) to|always|never|we (?!have|need|had|can)\w+(?<!ed)|this \w+ (?:uses|follows"
        r"|requires|targets))\b",
    ),
    refers_back=any_of(
        r"\b(?:do|doing|did|use|touch|like|with) (?:that|this|it|them|those)\b(?! (?!again)\w{5})",
        r"^\W*(?:it|they|that)\b",
    ),
    elaborates=any_of(
        r"^(?:because|since|otherwise|instead|it|it's|they|they're|not|no exceptions|reason|that way|that's"
        r"|this is)\b",
        r"\binstead\W*$",
    ),
)
