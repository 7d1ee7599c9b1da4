"""Naming a git remote, so that every spelling of one repository's URL compares equal."""

import re
from collections.abc import Callable
from urllib.parse import unquote

_SECTION = re.compile(r'^[ \t]*\[remote "([^"\n]*)"\](.*?)(?=^[ \t]*\[|\Z)', re.MULTILINE | re.DOTALL)
_URL = re.compile(r'^[ \t]*url[ \t]*=((?:"(?:[^"\\\n]|\\.)*"|[^"#;\n])*)', re.MULTILINE)
_LOCAL = re.compile(r"/|file://|[A-Za-z]:[/\\]")
_HOSTED = re.compile(r"(?:([a-z+]+)://)?(?:[^/]*@)?([^/:@]{2,})(?::\d+/|[:/])/*(.+?)(?:\.git)?/*")
# Hosts that serve one repository under several names.
_SYNONYMS = (
    (r"(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/([^/]+/[^/]+)/", r"dev.azure.com/\1/_git/"),
    (r"([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/_git/\2"),
    (r"(?:www|ssh|altssh)\.(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
)


def urls_in(config: str) -> list[str]:
    """The URL of each remote in a repository's config file, with origin's first."""
    found = {name: url[1] for name, section in _SECTION.findall(config) if (url := _URL.search(section))}
    ordered = sorted(found, key=lambda name: name != "origin")
    return [re.sub(r'\\(.)|"', r"\1", found[name].strip()) for name in ordered]


def as_written(url: str, ssh_host: Callable[[str], str] = str) -> str | None:
    """Host and path, without protocol, port or credentials; or a local path. None for a relative one."""
    if _LOCAL.match(url):
        return url.removeprefix("file://").rstrip("/")
    hosted = None if url.startswith(".") else _HOSTED.fullmatch(url)
    if hosted is None:
        return None
    scheme, host, path = hosted.groups()
    return f"{ssh_host(host) if 'ssh' in (scheme or 'ssh') else host}/{path}".lower()


def canonical(url: str, ssh_host: Callable[[str], str] = str) -> str | None:
    """The name that all of a repository's URLs share. `ssh_host` gives the host behind an SSH alias.

    >>> canonical("git@ssh.dev.azure.com:v3/acme/My%20Shop/api")
    'dev.azure.com/acme/my shop/_git/api'
    """
    name = as_written(url, ssh_host)
    if name is None or _LOCAL.match(url):
        return name
    name = unquote(name).lower()
    for spelling, usual in _SYNONYMS:
        name = re.sub(f"^{spelling}", usual, name)
    return name
