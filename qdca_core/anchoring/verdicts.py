"""The rules that can end a run."""

from enum import StrEnum


class Verdict(StrEnum):
    """Which rule ended a run."""

    CERTIFIED = "certified"
    """A pass over all rows found none outside the anchors' cone."""
    STABLE = "stable"
    """No anchors explain every row exactly, and further samples stopped changing the choice."""
    ALL_ROWS_READ = "all-rows-read"
    """Every row was read, so the choice is classical and owes nothing to the backend."""
    EXCESS_RANK = "excess-rank"
    """As `stable`, but the data hold fewer components over their noise than the rank."""
    VOTED = "voted"
    """The votes of random directions gave r distinct rows."""
    POOR_FIT = "poor-fit"
    """The search ended, but its anchors explain far less than the best rank-r fit."""
    OUT_OF_SHOTS = "out-of-shots"
    """`max_shots`, or the backend's ceiling, was reached first."""
    SPENDING_CAP = "spending-cap"
    """The next submission would have passed `max_cost`."""
    STALLED = "stalled"
    """The search reached its own limit with the anchors still in doubt."""

    @property
    def converged(self) -> bool:
        return self in (
            Verdict.CERTIFIED,
            Verdict.STABLE,
            Verdict.ALL_ROWS_READ,
            Verdict.EXCESS_RANK,
            Verdict.VOTED,
        )
