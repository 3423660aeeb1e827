"""A loopback stand-in for the Braket service. S3 and STS, on the same port, are moto's."""

import json
import threading
import time
import uuid
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

import boto3
from braket.schema_common import BraketSchemaBase
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

from tests.devices import machine

_CODES = {
    "ValidationException": 400,
    "AccessDeniedException": 403,
    "ResourceNotFoundException": 404,
    "DeviceOfflineException": 424,
    "ThrottlingException": 429,
    "InternalServiceException": 500,
    "ServiceUnavailable": 503,
}
_PAGE = 2
_RETENTION = 90 * 86400  # then Braket forgets a task, though its results stay in S3


class Fault(Exception):
    """Raised by a hook or a rule; the service answers with the error of this name."""


@dataclass
class StoredTask:
    arn: str
    request: dict
    sources: list
    created: float
    status: str = "COMPLETED"
    successful_shots: int | None = None

    @property
    def directory(self):
        return f"{self.request['outputS3KeyPrefix']}/{self.arn.rpartition('/')[2]}"

    def metadata(self):
        described = {key: self.request.get(key) for key in ("deviceArn", "shots", "tags")}
        return described | {
            "quantumTaskArn": self.arn,
            "status": self.status,
            "failureReason": "the laser lost its lock" if self.status == "FAILED" else None,
            "numSuccessfulShots": self.successful_shots,
            "outputS3Bucket": self.request["outputS3Bucket"],
            "outputS3Directory": self.directory,
            "createdAt": datetime.fromtimestamp(self.created, UTC).isoformat(),
            "actionMetadata": {
                "actionType": json.loads(self.request["action"])["braketSchemaHeader"]["name"]
            },
        }


class _Quiet(WSGIRequestHandler):
    def log(self, *arguments):
        pass


class StandIn:
    """Events are device, create, created, get, search and s3. `at` hooks a function on one."""

    def __init__(self):
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._server = make_server("127.0.0.1", 0, self._app, True, request_handler=_Quiet)
        self.url = f"http://127.0.0.1:{self._server.port}"
        self._s3 = boto3.Session().client("s3", endpoint_url=self.url)
        self.reset({})
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()

    def reset(self, documents):
        self.documents, self.status = documents, "ONLINE"
        self.tasks, self.calls, self._hooks = [], Counter(), {}
        self.honours_tokens, self.probabilities_only, self.search_lag = True, False, 0.0
        self.readout_error, self._runs = 0.0, Counter()
        self.inline = set()  # of "programs" and "executables": what a set's results hold in place

    def at(self, event, number, action):
        """Call `action` on that event's `number`-th occurrence, counted from 1."""
        self._hooks[event, number] = action

    def fail(self, event, numbers, error):
        def refuse():
            raise Fault(error)

        for number in numbers:
            self.at(event, number, refuse)

    @property
    def circuits(self):
        return [source for task in self.tasks for source in task.sources]

    @property
    def billed(self):
        """In US dollars, at $0.30 a task and the price in each device's own document."""
        prices = {arn: d["service"]["deviceCost"]["price"] for arn, d in self.documents.items()}
        return sum(0.3 + t.request["shots"] * prices[t.request["deviceArn"]] for t in self.tasks)

    def write(self, task, path, content):
        body = content if isinstance(content, str) else json.dumps(content)
        self._s3.put_object(Body=body.encode(), **self._location(task, path))

    def stored(self, task, path):
        return json.loads(self._s3.get_object(**self._location(task, path))["Body"].read())

    def delete(self, task, path):
        self._s3.delete_object(**self._location(task, path))

    def _location(self, task, path):
        return {"Bucket": task.request["outputS3Bucket"], "Key": f"{task.directory}/{path}"}

    def _event(self, name):
        self.calls[name] += 1
        if action := self._hooks.get((name, self.calls[name])):
            action()

    def _app(self, environ, start_response):
        request = Request(environ)
        try:
            if "/braket/aws4_request" not in request.headers.get("Authorization", ""):
                if request.method == "GET":
                    self._event("s3")
                return self._moto(environ, start_response)
            self.last_key = request.headers["Authorization"].split("=")[1].partition("/")[0]
            response = Response(json.dumps(self._answer(request)), 200)
        except machine.Invalid as error:
            response = _error("ValidationException", error)
        except Fault as error:
            response = _error(str(error), "injected")
        return response(environ, start_response)

    def _answer(self, request):
        resource, _, arn = request.path.lstrip("/").partition("/")
        match request.method, resource:
            case "GET", "device":
                return self._device(arn)
            case "POST", "quantum-task":
                return self._create(json.loads(request.data))
            case "POST", "quantum-tasks":
                return self._search(json.loads(request.data))
            case "GET", "quantum-task":
                self._event("get")
                for task in self.tasks:
                    if task.arn == arn and time.time() < task.created + _RETENTION:
                        return task.metadata()
        raise Fault("ResourceNotFoundException")

    def _device(self, arn):
        self._event("device")
        if arn not in self.documents:
            raise Fault("ResourceNotFoundException")
        capabilities = json.dumps(self.documents[arn])
        kind = "QPU" if "/qpu/" in arn else "SIMULATOR"
        return {
            "deviceName": arn,
            "providerName": arn,
            "deviceType": kind,
            "deviceArn": arn,
            "deviceStatus": self.status,
            "deviceCapabilities": capabilities,
        }

    def _create(self, request):
        self._event("create")
        if self.status != "ONLINE":
            raise Fault("DeviceOfflineException")
        for task in self.tasks:
            if self.honours_tokens and task.request["clientToken"] == request["clientToken"]:
                return {"quantumTaskArn": task.arn}
        device, action = request["deviceArn"], BraketSchemaBase.parse_raw_schema(request["action"])
        is_set = hasattr(action, "programs")
        sources = [program.source for program in (action.programs if is_set else [action])]
        machine.validate_request(self.documents[device], request)
        machine.validate(device, self.documents[device], sources, request["shots"], is_set)
        region = device.split(":")[3] or "us-east-1"
        arn = f"arn:aws:braket:{region}:123456789012:quantum-task/{uuid.uuid4()}"
        task = StoredTask(arn, request, sources, time.time())
        (self._run_set if is_set else self._run_one)(task)
        self.tasks.append(task)
        self._event("created")
        return {"quantumTaskArn": arn}

    def _search(self, request):
        self._event("search")
        found = [task for task in self.tasks if task.created + self.search_lag <= time.time()]
        for condition in request["filters"]:
            found = [t for t in found if t.metadata()[condition["name"]] in condition["values"]]
        # Like other AWS searches, it may return an empty page that is not the last.
        pages = [[], *(found[k : k + _PAGE] for k in range(0, len(found), _PAGE))]
        page = int(request.get("nextToken", 0))
        more = {"nextToken": str(page + 1)} if page + 1 < len(pages) else {}
        return {"quantumTasks": [task.metadata() for task in pages[page]], **more}

    def _execute(self, source, shots):
        """Without noise, a program that is sent again gives the same shots."""
        repeat = self._runs[source]
        self._runs[source] += bool(self.readout_error)
        return machine.execute(source, shots, self.probabilities_only, self.readout_error, repeat)

    def _run_one(self, task):
        shots = task.request["shots"]
        result = self._execute(task.sources[0], shots)
        about = {"id": task.arn, "shots": shots, "deviceId": task.request["deviceArn"]}
        extra = {"action": json.loads(task.request["action"])}
        content = _schema("gate_model_task_result", taskMetadata=about, additionalMetadata=extra)
        self.write(task, "results.json", content | result)

    def _run_set(self, task):
        shots, count = task.request["shots"], len(task.sources)
        programs = []
        for k, program in enumerate(json.loads(task.request["action"])["programs"]):
            result = self._execute(program["source"], shots // count)
            executable = _schema("program_set_executable_result", inputsIndex=0, **result)
            name = "executables/0.json"
            self.write(task, f"programs/{k}/{name}", executable)
            self.write(task, f"programs/{k}/program.json", program)
            if "programs" in self.inline:
                name = f"programs/{k}/{name}"
            member = executable if "executables" in self.inline else name
            files = {"executableResults": [member], "source": "program.json"}
            listing = _schema("program_result", additionalMetadata={}, **files)
            self.write(task, f"programs/{k}/results.json", listing)
            programs.append(listing if "programs" in self.inline else f"programs/{k}/results.json")
        metadata = _schema(
            "program_set_task_metadata",
            id=task.arn,
            deviceId=task.request["deviceArn"],
            requestedShots=shots,
            successfulShots=shots,
            programMetadata=[{"executables": [{}]}] * count,
            totalFailedExecutables=0,
        )
        self.write(task, "metadata.json", metadata)
        index = _schema(
            "program_set_task_result",
            programResults=programs,
            taskMetadata="metadata.json",
            s3Location=[task.request["outputS3Bucket"], task.directory],
        )
        self.write(task, "results.json", index)


def _schema(name, **fields):
    return {"braketSchemaHeader": {"name": f"braket.task_result.{name}", "version": "1"}, **fields}


def _error(name, message):
    body = json.dumps({"message": str(message)})
    return Response(body, _CODES[name], headers={"x-amzn-ErrorType": name})
