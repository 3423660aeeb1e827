"""`qdca jobs`."""

import json
from typing import Annotated

from typer import Argument, Option

from qdca_core.cli import options
from qdca_core.errors import InputError


def command(
    run: Annotated[int | None, Argument(help="Show this run's jobs.", show_default=False)] = None,
    abandon: Annotated[
        bool, Option("--abandon", help="Never resume RUN; its command then starts afresh.")
    ] = False,
    discard_malformed: Annotated[
        bool, Option("--discard-malformed", help="Let a rerun replace RUN's malformed results.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """List the runs in the job journal, with their seeds and what they spent."""
    from dataclasses import asdict

    from qdca_core import execution
    from qdca_core.execution import dollars

    if run is not None:
        if discard_malformed:
            execution.discard_malformed(run)
        if abandon:
            execution.abandon(run)
    elif abandon or discard_malformed:
        raise InputError("name the run to change; `qdca jobs` lists the runs")
    records = execution.list_runs(run)
    if as_json:
        print(json.dumps({"runs": [asdict(record) for record in records]}))
        return
    if not records:
        print("No job has been sent.")
    for record in records:
        print(
            f"run {record.id}  {record.status:<9}  {record.started}  {record.backend}  "
            f"seed {record.seed}  jobs {len(record.jobs)}  {dollars(record.cost_usd)}"
        )
        for job in record.jobs if run is not None else ():
            print(f"  {job.state:<14}  {dollars(job.cost_usd):>9}  {job.handle or job.token}")
