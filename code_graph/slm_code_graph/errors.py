"""The error that callers may show to users."""


class CodeGraphError(Exception):
    """One line that names the cause and the remedy."""


class StillIndexing(CodeGraphError):
    """A large update is under way, and the caller chose not to wait for it."""
