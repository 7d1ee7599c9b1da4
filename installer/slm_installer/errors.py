"""The installer's one error."""


class InstallError(Exception):
    """A failure whose message is one line that names the cause and the remedy."""
