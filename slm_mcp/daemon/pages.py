"""The dashboard's files. They hold no data, and so need no token."""

from pathlib import Path

from starlette.responses import Response
from starlette.routing import Route

from slm_mcp.daemon import joining

_FOLDER = Path(__file__).with_name("dashboard")
_STYLES = ("base", "shell", "memories", "views", "code")  # a later one overrides an earlier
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
    sheets = (_FOLDER / "styles" / f"{name}.css" for name in _STYLES)
    files = {
        "/": ("text/html", (_FOLDER / "index.html").read_bytes()),
        "/icon.svg": ("image/svg+xml", (_FOLDER / "icon.svg").read_bytes()),
        "/styles.css": ("text/css", b"\n".join(map(Path.read_bytes, sheets))),
        "/script.js": ("text/javascript", joining.script(_FOLDER).encode()),
    }
    return [
        Route(path, Response(body, headers=_HEADERS, media_type=type), methods=["GET"])
        for path, (type, body) in files.items()
    ]
