"""The kind of answer that a question's form calls for, as the words that such an answer tends to hold."""

import re

from slm_mcp.text.terms import terms

_KINDS = {
    r"\bhow (?:long|old|fast|soon|quickly|slow)\b|多久|多长时间|多快|多少天|几天": (
        "ms millisecond second sec minute min hour day week month year 秒 分钟 小时 天 周 月 年"
    ),
    r"\bhow (?:often|frequently|regularly)\b|多久.{0,3}一[次回]|频率|隔多久": (
        "every hourly daily nightly weekly monthly quarterly yearly twice cron 每 隔"
    ),
    r"\bhow (?:big|large|heavy|much (?:space|memory|data|room))\b|多大": (
        "byte kb mb gb tb kib mib gib tib kilobyte megabyte gigabyte terabyte 字节 兆"
    ),
    r"\bhow (?:expensive|cheap)\b|\b(?:how much|what)\b.{0,60}\b(?:pay|cost|spend|spent|charge)\b|多少钱|多贵": (
        "dollar usd euro eur pound gbp yuan cent cost price pay spend 元 块 费用 价格 花费"
    ),
    r"\bwhere\b|哪里|哪儿|在哪(?![个些])|什么地方": (
        "located hosted stored kept live region zone city site room folder directory path url address "
        "位于 部署 存放 区域 地域 机房 地点 地址 目录 路径"
    ),
    r"\bwho(?:m|se)?\b|谁|哪位": (
        "owner own lead maintainer responsible manager author contact team 负责 维护 作者 联系 团队 经理"
    ),
}
_WORDS = {
    re.compile(form, re.ASCII): [max(terms(word), key=len) for word in words.split()]
    for form, words in _KINDS.items()
}


def expected(question: str) -> list[str]:
    """Index terms, of which the answer is likely to hold one. None if the form says nothing."""
    lowered = question.lower()
    return [term for form, words in _WORDS.items() if form.search(lowered) for term in words]
