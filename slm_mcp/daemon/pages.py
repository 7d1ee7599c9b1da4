"""The dashboard's files. They hold no data, and so need no token."""

from pathlib import Path

from starlette.responses import Response
from starlette.routing import Route

_FOLDER = Path(__file__).with_name("dashboard")
# Not from `mimetypes`, which on Windows reads the registry, where .js is often plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # Together these make the browser refuse to parse any string as markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def routes() -> list[Route]:
    """Read once, so that a running daemon's page matches its operations even after an upgrade."""
    return [
        Route(
            "/" + path.relative_to(_FOLDER).as_posix().removesuffix("index.html"),
            Response(path.read_bytes(), headers=_HEADERS, media_type=_TYPES[path.suffix]),
            methods=["GET"],
        )
        for path in _FOLDER.rglob("*")
        if path.suffix in _TYPES
    ]
