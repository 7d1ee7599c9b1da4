"""The error that users are meant to read."""


class SlmError(Exception):
    """A failure whose message is one line that names the cause and the remedy."""
