"""The two ways in which a check ends early."""

from qdca_conformance.report import Failure


class ConformanceError(AssertionError):
    """The backend did something that the contract forbids."""

    def __init__(self, given: object, expected: object, observed: object, cause: str) -> None:
        self.failure = Failure(
            input=str(given), expected=str(expected), observed=str(observed), likely_cause=cause
        )
        super().__init__(f"\n{self.failure}")


class NotApplicableError(Exception):
    """The backend declared that it lacks what the check needs."""
