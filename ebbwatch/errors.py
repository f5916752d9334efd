"""The failures that a user is expected to meet. Each message names the place, the cause and the remedy."""


class EbbwatchError(Exception):
    """An expected failure, shown as plain lines with no traceback."""

    exit_status = 1


class DataError(EbbwatchError):
    """The data cannot be read, or would make a result wrong."""


class StudyError(EbbwatchError):
    """The study file or the command is wrong."""

    exit_status = 2


class GateRefusal(EbbwatchError):
    """The run would take a second look at months that have been seen, or spoil a sealed test."""

    exit_status = 3


class StaleInput(EbbwatchError):
    """A stage's input has not been built and checked for the study and the data as they are now."""


def exit_status_of(error: EbbwatchError | OSError) -> int:
    """A file that the system cannot read or write counts as bad data."""
    return error.exit_status if isinstance(error, EbbwatchError) else DataError.exit_status
