"""The one path from a call to a device: `open_run` gives a `Runner`."""

from qdca_core.execution.journal.history import abandon, discard_malformed, list_runs
from qdca_core.execution.offline import (
    device_identity,
    planned_prices,
    quote,
    refusal,
    submitted_resources,
)
from qdca_core.execution.runner import Runner, open_run
from qdca_core.execution.shot_budget import ShotBudget
from qdca_core.execution.spending import SharedCap, ask_for_cap, checked_cap, dollars
from qdca_core.execution.stages import SampleRequest, compile_step

__all__ = [
    "Runner",
    "SampleRequest",
    "SharedCap",
    "ShotBudget",
    "abandon",
    "ask_for_cap",
    "checked_cap",
    "compile_step",
    "device_identity",
    "discard_malformed",
    "dollars",
    "list_runs",
    "open_run",
    "planned_prices",
    "quote",
    "refusal",
    "submitted_resources",
]
