"""Tools, libraries and styles of which a project usually picks one, so that choosing one speaks against the rest."""

FAMILIES: dict[str, tuple[str, ...]] = {
    "JavaScript package manager": ("npm", "pnpm", "yarn", "bun"),
    "Python package manager": ("pip", "uv", "poetry", "pipenv", "pdm", "conda"),
    "Python test runner": ("pytest", "unittest", "nose2"),
    "JavaScript test runner": ("jest", "vitest", "mocha", "jasmine"),
    "browser test tool": ("playwright", "cypress", "selenium", "puppeteer"),
    "Python linter": ("ruff", "flake8", "pylint"),
    "Python type checker": ("mypy", "pyright"),
    "JavaScript linter": ("eslint", "biome", "oxlint"),
    "bundler": ("webpack", "vite", "esbuild", "rollup", "parcel"),
    "JVM build tool": ("maven", "gradle", "sbt"),
    "container tool": ("docker", "podman"),
    "infrastructure tool": ("terraform", "opentofu", "pulumi"),
    "Python HTTP client": ("httpx", "aiohttp", "requests"),
    "Python web framework": ("django", "flask", "fastapi"),
    "data frame library": ("pandas", "polars"),
    "date library": ("dayjs", "date-fns", "luxon"),
    "UI framework": ("react", "vue", "svelte", "angular"),
    "state library": ("redux", "zustand", "mobx"),
    "JavaScript ORM": ("prisma", "drizzle", "typeorm", "sequelize"),
    "SQL database": ("postgres", "mysql", "mariadb", "sqlite"),
    "cache": ("redis", "memcached", "valkey"),
    "message broker": ("kafka", "rabbitmq", "nats", "sqs"),
    "cloud": ("aws", "gcp", "azure"),
    "indentation": ("tabs", "spaces"),
    "naming style": ("snake_case", "camelcase", "kebab-case"),
}
_SPELLINGS = {
    "postgresql": "postgres",
    "mvn": "maven",
    "gradlew": "gradle",
    "pip3": "pip",
    "tofu": "opentofu",
}
_FAMILY_OF = {member: family for family, members in FAMILIES.items() for member in members}


def choice(word: str) -> tuple[str, str] | None:
    """The family that `word` belongs to, and its usual name there."""
    name = _SPELLINGS.get(word.lower(), word.lower())
    return (_FAMILY_OF[name], name) if name in _FAMILY_OF else None
