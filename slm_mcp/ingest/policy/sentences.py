"""Cut a prompt into the sentences that are the user's own, leaving out whatever was pasted or quoted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FENCE = re.compile(r'```|~~~|"""')
_TAGGED = re.compile(r"<([A-Za-z][\w-]{1,40})(?: [^<>]{0,200})?>")
_MACHINE_LINE = re.compile(
    r"(?:>|\$ |#|//|/\*|<!--|--\s|\||[-+]{3}|@@|[+-](?=\S)|\[?\d{2,4}[-:/]\d\d|\[\w+\]|[{}]|at \S+ \(|File \""
    r"|(?i:error|warn(?:ing)?|fatal|hint|info|debug|traceback|system|assistant|todo|fixme)\b ?[:!\[(]"
    r"|[A-Z]{4,5} {2}|(?:npm (?i:err!?|error|warn)|WARN|ERROR|INFO|DEBUG|FAIL(?:ED)?) |\w+(?:Error|Exception"
    r"|Warning)\b|\S+:\d+[: ]|\d+:\d+ )"
)
# What follows one of these, after a colon, is someone else's text.
_INTRODUCES = re.compile(
    r"\b(?:says?|said|wrote|writes|reads|states?|shows?|prints?|printed|returned|replied|commented|posted"
    r"|sent"
    r"|pasted?|pasting|copied|quot(?:e|ing)|forward(?:ed|ing)|got|getting|found|seeing|following|below"
    r"|here(?:'s| is| are)"
    r"|output|logs?|errors?|warning|message|readme|docs?|documentation|article|blog|post|email|ticket|issue"
    r"|comments?"
    r"|review(?:er)?|feedback|excerpt|snippet|text|sentence|paragraph|line|copy|prompt|page|thread|slack"
    r"|guide|spec"
    r"|translate|summari[sz]e|proofread|rewrite|reword|rephrase|explain|add|append|insert|put|write|this"
    r"|these)\b"
    r"|说|写[着道的]|如下|以下|下面|这[段句是个条]|报错|日志|输出|提示|原文|内容|翻译|总结|润色|文档|评论"
    r"|邮件|文案|注释",
    re.IGNORECASE,
)
_OWN_HEADING = re.compile(
    r"\b(?:remember|from now on|going forward|in (?:the )?future|keep (?:this )?in mind|always|never|reminder"
    r"|(?:my|our|ground|house|new|some|few|standing|general|team|project|two|three) (?:\w+ )?"
    r"(?:rules?|conventions?|preferences?)|(?:this|the) (?:repo|project|codebase))\b"
    r"|^\W*(?:rules?|conventions?|preferences?|decision|correction|policy)\b|记住|以后|今后|约定|规[矩则范定]"
    r"|我的",
    re.IGNORECASE,
)
_FOREIGN = re.compile(
    r"\b(?:says?|said|wrote|reads|states|pasted?|copied|translate|summari[sz]e|proofread|readme|their|docs?"
    r"|from (?:the|a|an|our|my)|according to)\b|\.(?:md|txt|rst)\b|写[着道]|(?<!我)说|翻译|总结|润色|文档"
    r"|原文",
    re.IGNORECASE,
)
_COLON = re.compile(r":(?=\s|$)|：")
_QUOTED = re.compile(
    r"`[^`]{1,300}`|\"[^\"]{1,600}\"|“[^“”]{1,600}”|「[^「」]{1,600}」|‘[^‘’]{1,600}’"
    r"|(?<!\w)'[^']{1,300}'(?!\w)"
)
_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)(?<!\.)[.!?]++(?=\s|$)|[。！？]++|(?<=[\u4e00-\u9fff])[!?]++")
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s+|\d{1,2}、")
# A longer line is a paste: nobody types this much without a break.
_MAX_LINE = 2000


class Sentence(NamedTuple):
    text: str
    bare: str  # lower case, with each quotation replaced by a stand-in word
    heading: str  # the line that introduced the list it is in


def own_sentences(prompt: str) -> Iterator[Sentence]:
    heading = ""
    for line in _unfenced(prompt):
        if len(line) > _MAX_LINE or _MACHINE_LINE.match(line):
            continue
        bullet = _BULLET.match(line)
        line = line[bullet.end() :] if bullet else line
        heading = heading if bullet else ""
        # Same length as the line, so that positions carry over.
        covered = _QUOTED.sub(lambda quoted: "\0" * len(quoted[0]), line)
        start = 0
        for end in (*(found.end() for found in _END.finditer(covered)), len(line)):
            text, bare = line[start:end].strip(), re.sub("\0+", "xx", covered[start:end]).strip()
            start = end
            if _introduces_paste(bare):
                return
            if bare.endswith((":", "：")):
                heading = bare.lower()
            elif bare:
                yield Sentence(text, bare.lower().replace("’", "'").replace("*", ""), heading)


def _introduces_paste(sentence: str) -> bool:
    colon = _COLON.search(sentence)
    if not colon or sentence[colon.end() :].strip(" .。") == "xx":
        return False
    lead = sentence[: colon.start()]
    return bool(_FOREIGN.search(lead) or (_INTRODUCES.search(lead) and not _OWN_HEADING.search(lead)))


def _unfenced(prompt: str) -> Iterator[str]:
    """The lines outside code fences and tags. A colon before a fence goes: the fence ends that paste."""
    lines = [line.rstrip() for line in prompt.splitlines() if line.strip()]
    closing = ""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if closing:
            closing = "" if closing in line else closing
            continue
        if fence := _FENCE.search(line):
            closing = "" if fence[0] in line[fence.end() :] else fence[0]
            line = line[: fence.start()].rstrip(":： ")
        elif tag := _TAGGED.match(line):
            closing = "" if f"</{tag[1]}>" in line else f"</{tag[1]}>"
            continue
        elif _FENCE.match(following):
            line = line.rstrip(":：")
        indented = line.startswith(("    ", "\t")) and not _BULLET.match(line.lstrip())
        if line and not indented:
            yield line.strip()
