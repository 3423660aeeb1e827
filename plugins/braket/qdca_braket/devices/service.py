"""The calls to AWS. `AwsDevice.run` drops idempotency tokens, so they go through `AwsSession`."""

import json
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from botocore import exceptions as boto_errors
from botocore.config import Config
from braket.aws import AwsSession

from qdca_core.api.plugin import (
    BackendError,
    JobTimedOutError,
    MalformedResultError,
    SubmissionRejectedError,
)

TOKEN_TAG = "qdca-token"
_PREFIX = "tasks"

_AWS_ERRORS = (boto_errors.BotoCoreError, boto_errors.ClientError)
_NEVER_SENT = (
    boto_errors.EndpointConnectionError,
    boto_errors.ConnectTimeoutError,
    boto_errors.NoCredentialsError,
    boto_errors.ParamValidationError,
)
_THROTTLED = 429
_REFUSED = frozenset({400, 401, 402, 403, 404, 410, 413, 424, _THROTTLED})
_ATTEMPTS = 6
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 10.0
_ENDED = frozenset({"COMPLETED", "FAILED", "CANCELLED"})


class Service:
    """One device, with the credentials that boto3 finds."""

    def __init__(self, arn: str, region: str, bucket: str | None, session: Any = None) -> None:
        self._arn = arn
        with _explained("reach AWS"):
            session = session or boto3.Session(region_name=region)
            retrying = Config(retries={"mode": "standard", "total_max_attempts": _ATTEMPTS})
            self._reader = AwsSession(session, config=retrying, default_bucket=bucket)
            # After a 5xx or a lost reply the task may exist, and botocore would send it again.
            once = Config(retries={"mode": "standard", "total_max_attempts": 1})
            self._writer = AwsSession(session, config=once)

    def device(self) -> dict[str, Any]:
        with _explained(f"read {self._arn}"):
            return dict(self._reader.get_device(self._arn))

    def create(self, request: dict[str, Any], token: str) -> str:
        """Send the task once, or again only after the service has said that it made none."""
        try:
            bucket = self._reader.default_bucket()
        except (*_AWS_ERRORS, ValueError) as error:
            raise SubmissionRejectedError(f"there is no S3 bucket for results: {error}") from error
        pauses, attempts = _pauses(), 0
        while True:
            try:
                return str(
                    self._writer.create_quantum_task(
                        **request,
                        deviceArn=self._arn,
                        clientToken=token,
                        tags={TOKEN_TAG: token},
                        outputS3Bucket=bucket,
                        outputS3KeyPrefix=_PREFIX,
                    )
                )
            except _AWS_ERRORS as error:
                attempts += 1
                if _status(error) == _THROTTLED and attempts < _ATTEMPTS:
                    time.sleep(4 * next(pauses) * random.uniform(0.5, 1))
                elif _status(error) in _REFUSED or isinstance(error, _NEVER_SENT):
                    raise SubmissionRejectedError(_with_details(error)) from error
                else:
                    raise BackendError(str(error)) from error

    def find(self, token: str) -> str | None:
        """Search cannot filter on tags, so this reads every page of the device's tasks."""
        search = self._reader.braket_client.get_paginator("search_quantum_tasks")
        filters = [{"name": "deviceArn", "operator": "EQUAL", "values": [self._arn]}]
        with _explained("search the tasks"):
            for page in search.paginate(filters=filters, PaginationConfig={"PageSize": 100}):
                for task in page["quantumTasks"]:
                    if task.get("tags", {}).get(TOKEN_TAG) == token:
                        return str(task["quantumTaskArn"])
        return None

    def wait(self, handle: str, timeout: float) -> dict[str, Any]:
        """The task's metadata, once it has ended."""
        deadline, pauses = time.monotonic() + timeout, _pauses()
        while True:
            with _explained("read the task"):
                try:
                    task = dict(self._reader.get_quantum_task(handle))
                except self._reader.braket_client.exceptions.ResourceNotFoundException:
                    return self._forgotten(handle)
            if task["status"] in _ENDED:
                return task
            if (left := deadline - time.monotonic()) <= 0:
                raise JobTimedOutError(f"it was {task['status']} after {timeout:g} s", handle)
            time.sleep(min(next(pauses), left))

    def _forgotten(self, handle: str) -> dict[str, Any]:
        """Braket forgets a task after 90 days, while its results stay in S3."""
        bucket, directory = self._reader.default_bucket(), f"{_PREFIX}/{handle.rpartition('/')[2]}"
        task = {"outputS3Bucket": bucket, "outputS3Directory": directory}
        if self.read(task, "results.json") is None:
            raise MalformedResultError(
                f"Braket does not know the task, and s3://{bucket}/{directory} has no result. If "
                "it was sent with another bucket or AWS account, use that one"
            )
        return {**task, "quantumTaskArn": handle, "status": "COMPLETED"}

    def read(self, task: dict[str, Any], path: str) -> Any:
        """A JSON file among the task's results, or None if there is no such file."""
        bucket, key = task["outputS3Bucket"], f"{task['outputS3Directory']}/{path}"
        client = self._reader.s3_client
        with _explained(f"read s3://{bucket}/{key}"):
            try:
                text = client.get_object(Bucket=bucket, Key=key)["Body"].read()
            except client.exceptions.NoSuchKey:
                return None
        try:
            return json.loads(text)
        except ValueError as error:
            raise MalformedResultError(f"s3://{bucket}/{key} is not JSON ({error})") from error


def _pauses() -> Iterator[float]:
    pause = _FIRST_PAUSE
    while True:
        yield pause
        pause = min(2 * pause, _LONGEST_PAUSE)


def _status(error: Exception) -> int | None:
    if not isinstance(error, boto_errors.ClientError):
        return None
    return int(error.response["ResponseMetadata"]["HTTPStatusCode"])


def _with_details(error: Exception) -> str:
    failures = (getattr(error, "response", None) or {}).get("programSetValidationFailures")
    return f"{error} First failure: {failures[0]}" if failures else str(error)


@contextmanager
def _explained(purpose: str) -> Iterator[None]:
    try:
        yield
    except boto_errors.NoCredentialsError as error:
        raise BackendError(
            f"cannot {purpose}: no AWS credentials were found. Set them up with `aws configure` or "
            "AWS_PROFILE, or add emulate=true to run without an account"
        ) from error
    except _AWS_ERRORS as error:
        raise BackendError(f"cannot {purpose}: {error}") from error
