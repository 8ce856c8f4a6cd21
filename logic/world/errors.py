"""The one exception that users are meant to see."""


class UserError(Exception):
    """A mistake in what the user gave us. The message names the cause and, where there is one, the way out."""
