"""Checking a git URL that a user typed."""

import re

from slm_mcp.text.redact import redact

_USER = re.compile(r"[A-Za-z][\w+.-]*://([^/]*)@")
_LONGEST_USER_NAME = 30


def checked(url: str) -> str:
    """The URL, if it may be stored and given to git. The ValueError never repeats it."""
    if len(url) > 2000 or url.startswith(("-", "ext::", "fd::")) or not url.isprintable():
        raise ValueError("that is not a git URL or a path; write it like git@host:you/memory.git")
    user = found[1] if (found := _USER.match(url)) else ""
    has_query = "://" in url and "?" in url
    if ":" in user or len(user) > _LONGEST_USER_NAME or has_query or redact(url).masked:
        raise ValueError(
            "the URL holds a password or token; leave it out, and use SSH or a git credential helper"
        )
    return url


def is_path(url: str) -> bool:
    """As git sees it: a colon before any slash makes a URL, unless it ends a drive letter."""
    return re.match(r"[^/\\]{2,}?:", url) is None
