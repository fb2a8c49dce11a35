"""The one error that users see as a line of text instead of a traceback."""

import re


def without_secrets(text: str) -> str:
    """Cuts each URL down to its host. Cameras take passwords before it, and also after it."""
    text = re.sub(r"(?<=://).*@", "", text)
    return re.sub(r"(://[\w.\[\]:-]*)[/?]\S+", r"\1/...", text)


class InputError(Exception):
    """Something the user supplied cannot be used. Says what, where, and what to do."""

    exit_code = 1

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))


class PartialResultError(InputError):
    """A run ended early, and what it had by then was kept."""

    exit_code = 3


class UntrustedResultError(InputError):
    """A run's cameras contradict each other, so its result was kept apart."""

    exit_code = 4
