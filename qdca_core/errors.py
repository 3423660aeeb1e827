"""The errors that QDCA raises on purpose. Each message is fit to show to a user."""


class QDCAError(Exception):
    """Base of every deliberate error; `exit_status` is what a command returns for it."""

    exit_status = 1


class InputError(QDCAError, ValueError):
    """The data, an option or a config string is wrong."""

    exit_status = 2


class TooLargeError(InputError):
    """The request is past a stated limit, and was refused before any work or spending."""


class MissingDependencyError(QDCAError, ImportError):
    """A plugin or an optional library is not installed; the message has the command."""

    exit_status = 2


class BackendError(QDCAError, RuntimeError):
    """A backend is broken, unreachable, or returned something unusable."""


class UnsupportedOperationError(BackendError):
    """A backend neither accepts an operation nor anything that it expands to."""
