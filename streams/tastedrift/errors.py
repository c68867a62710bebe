"""The error that a user can act on."""


class TastedriftError(Exception):
    """A bad file, setting, state or cluster. The message is one line that names the cause."""
