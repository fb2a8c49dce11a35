"""The one error that users see as a line of text instead of a traceback."""


class InputError(Exception):
    """Something the user supplied cannot be used. Says what, where, and what to do."""

    exit_code = 1


class PartialResultError(InputError):
    """A run ended early, and what it had by then was kept."""

    exit_code = 3


class UntrustedResultError(InputError):
    """A run's cameras contradict each other, so its result was kept apart."""

    exit_code = 4
