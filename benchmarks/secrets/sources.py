"""The public repositories that the masker is fitted on, and how their text is read."""

import json
import re
import subprocess
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Literal, NamedTuple


class Source(NamedTuple):
    repository: str
    commit: str
    kind: Literal["code", "conversations", "translations", "commands", "words"]
    patterns: str  # of the paths to read


TLDR = Source("tldr-pages/tldr", "08e345f426", "commands", "pages*.md")
ZXCVBN = Source("zxcvbn-ts/zxcvbn", "642ef8f0c4", "words", "packages/languages/*/src/*.json")
THUOCL = Source("thunlp/THUOCL", "a30ce79d89", "words", "*_food.txt *_animal.txt *_chengyu.txt *_poem.txt")
SOURCES = (
    TLDR,
    Source("edobry/minsky", "2d0f5d07eb", "conversations", ".specstory/history/*"),
    Source("specstoryai/getspecstory", "210d6095c5", "conversations", "*.specstory/history/*"),
    Source("Laravel-Lang/lang", "bd286f095b", "translations", "locales/*/json.json locales/*/php.json"),
    Source("tigrish/devise-i18n", "6bc267898c", "translations", "rails/locales/*.yml"),
    Source("pennersr/django-allauth", "20f4bded2f", "translations", "*.po"),
    Source("gogs/gogs", "eb1054e543", "translations", "conf/locale/*.ini"),
    Source("pennersr/django-allauth", "20f4bded2f", "code", "*.py *.rst *.html"),
    Source("gogs/gogs", "eb1054e543", "code", "*.go *.md *.tmpl go.sum conf/app.ini"),
    Source("edobry/minsky", "39b37d6cf6", "code", "*.ts *.md *.lock"),
    Source("docker-library/docs", "c4a9ba4144", "code", "*/content.md *.yaml"),
    Source("docker/awesome-compose", "18f59bdb09", "code", "*.yaml *.md *Dockerfile *.lock *.go *.cs"),
    Source("helm/charts", "390ee6614b", "code", "*.yaml *.md *.txt"),
    Source("spring-projects/spring-security", "d449950b36", "code", "*.java *.kt *.adoc *.xml"),
    Source("laravel/framework", "bd71b45fbb", "code", "*.php"),
    Source("nextauthjs/next-auth", "a1a16a5a77", "code", "*.ts *.tsx *.mdx *.example pnpm-lock.yaml"),
    Source("launchbadge/sqlx", "9d6bf6629f", "code", "*.rs *.md *.yml *.lock *.sql"),
    Source("fastapi/fastapi", "c3f316b7e8", "code", "*.md docs_src/*.py"),
    Source("Snailclimb/JavaGuide", "fd4c37ab8f", "code", "*.md"),
    Source("gopasspw/gopass", "f4f2d9a4bf", "code", "*.md *.go"),
    Source("authelia/authelia", "23572030b4", "code", "*.md *.go *.tsx config.template.yml"),
    Source("apache/shiro", "b8b883cc27", "code", "*.java *.groovy *.xml"),
    Source("sqlalchemy/sqlalchemy", "f35da7e2b9", "code", "*.py *.rst"),
    Source("heartcombo/devise", "7ca7ed9c17", "code", "*.rb *.erb *.md"),
    Source("dotnet/eShop", "5624ad564d", "code", "*.cs *.razor *.csproj *settings*.json"),
    Source("terraform-aws-modules/terraform-aws-rds", "fa183b6b36", "code", "*.tf *.md"),
)

_MESSAGE = re.compile(r"""^\s*(?:"[^"]*":|[\w.]+ ?[:=]|msgstr) ?["']?([^\n]{4,200}?)["']?,?$""", re.MULTILINE)


def git_folder(clones: Path, repository: str) -> Path:
    """The git folder of a clone named OWNER+NAME, whether it is bare or not."""
    clone = clones / repository.replace("/", "+")
    return next((folder for folder in (clone / ".git", clone / "repo") if folder.is_dir()), clone)


def files(clones: Path, source: Source) -> Iterator[tuple[str, str]]:
    """The path and text of each of the source's files."""
    git = ["git", f"--git-dir={git_folder(clones, source.repository)}"]
    listing = subprocess.run([*git, "ls-tree", "-rz", source.commit], capture_output=True, check=True).stdout
    entries = [entry.split("\t", 1) for entry in listing.decode(errors="replace").split("\0") if entry]
    with subprocess.Popen(
        [*git, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as cat:
        for details, path in entries:
            if any(fnmatch(path, pattern) for pattern in source.patterns.split()):
                cat.stdin.write(details.split()[2].encode() + b"\n")
                cat.stdin.flush()
                header = cat.stdout.readline().split()
                if header[-1] != b"missing":
                    yield path, cat.stdout.read(int(header[2]) + 1)[:-1].decode(errors="replace")


def passages(clones: Path, source: Source) -> list[str]:
    """The source's text in distinct pieces: single messages of a translation, else up to 20 lines."""
    found: list[str] = []
    for _, text in files(clones, source):
        if source.kind == "translations":
            found += _MESSAGE.findall(text)
        else:
            lines = [line[:600] for line in text.splitlines()]
            found += ("\n".join(lines[first : first + 20]) for first in range(0, len(lines), 20))
    return list(dict.fromkeys(found))


def word_lists(clones: Path) -> dict[str, list[str]]:
    """Word lists, commonest first, by names such as "common/passwords", "de/commonWords" and "chinese"."""
    lists = {
        f"{path.split('/')[2]}/{Path(path).stem}": json.loads(text) for path, text in files(clones, ZXCVBN)
    }
    lists["chinese"] = [
        word for _, text in files(clones, THUOCL) for word in re.findall("[一-鿿]{2,}", text)[:1500]
    ]
    return {name: words for name, words in lists.items() if isinstance(words, list) and len(words) > 1000}
