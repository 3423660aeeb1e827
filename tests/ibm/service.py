"""IBM's service, on loopback. Only the account lookup and its token are replaced: the SDK's HTTP
client, with its retries, and its sampler, job class and decoders run as against the real one."""

import json
import threading
from pathlib import Path

import numpy as np
from ibm_quantum_schemas.common import CompressedTensorModel
from ibm_quantum_schemas.executor import version_2_0 as schema
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime import QiskitRuntimeService
from qiskit_ibm_runtime.fake_provider import FakeManilaV2
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

INSTANCES = {
    name: f"crn:v1:bluemix:public:quantum-computing:us-east:a/account:{name}::"
    for name in ("first", "second", "third")
}
OUT_OF_TIME = {"status": "Cancelled", "reason": "ran too long", "reason_code": 1305}


class _Quiet(WSGIRequestHandler):
    def log(self, *arguments):
        pass


class Cloud:
    """The account's jobs. `states` and `faults` are used up one submission at a time.

    A fault is the number of jobs that the submission creates, and the HTTP status of its reply.
    """

    def __init__(self, monkeypatch):
        self.jobs, self.states, self.faults, self.forbidden = {}, [], [], set()
        self.operational, self.chip = True, FakeManilaV2()
        self.readout_error, self._rng = 0.0, np.random.default_rng(0)
        self.reports_usage = False  # IBM works it out some time after a job ends
        self.rep_delay = self.chip.configuration().default_rep_delay
        self._server = make_server("127.0.0.1", 0, self._app, True, request_handler=_Quiet)
        self.url = f"http://127.0.0.1:{self._server.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        listed = [
            {"crn": crn, "name": name, "plan": "paygo", "tags": [], "pricing_type": "paygo"}
            for name, crn in INSTANCES.items()
        ]
        monkeypatch.setattr(
            "qiskit_ibm_runtime.accounts.account.Account.list_instances", lambda _: listed
        )
        monkeypatch.setattr("ibm_cloud_sdk_core.IAMTokenManager.get_token", lambda _: "testing")
        monkeypatch.setattr("urllib3.util.retry.Retry.get_backoff_time", lambda _: 0)
        monkeypatch.setattr("qdca_qiskit.ibm.runtime.QiskitRuntimeService", self.sign_in)
        monkeypatch.setattr("qdca_qiskit.ibm.runtime.RuntimeDevice.find_delay", 0)

    def close(self):
        self._server.shutdown()

    @property
    def billed(self):
        """In US dollars, at $96 a minute."""
        return sum(job["used"] for job in self.jobs.values()) * 96 / 60

    def sign_in(self, name=None, instance=None):
        return QiskitRuntimeService(
            channel="ibm_quantum_platform",
            token="testing",
            url=self.url,
            instance=INSTANCES[instance or "first"],
            url_resolver=lambda *_: self.url,
        )

    def _app(self, environ, start_response):
        status, body = self._answer(Request(environ))
        text = body if isinstance(body, str) else json.dumps(body)
        return Response(text, status)(environ, start_response)

    def _answer(self, request):
        instance = request.headers["Service-CRN"].split(":")[-3]
        if instance in self.forbidden:
            return 403, "not authorised"
        own = {name: job for name, job in self.jobs.items() if job["instance"] == instance}
        match request.method, request.path.strip("/").split("/"):
            case "GET", ["backends"]:
                return 200, {"devices": [{"name": "ibm_manila"}]}
            case "GET", ["backends", name, "configuration"]:
                changes = {"backend_name": name, "default_rep_delay": self.rep_delay * 1e6}
                return 200, self._file(self.chip.conf_filename) | changes
            case "GET", ["backends", _, "properties"]:
                return 200, self._file(self.chip.props_filename)
            case "GET", ["backends", _, "status"]:
                up = self.operational
                return 200, {"state": up, "status": "active" if up else "maintenance"}
            case "GET", ["instances", "usage"]:
                return 200, {}
            case "POST", ["jobs"]:
                return self._create(instance, json.loads(request.data))
            case "GET", ["jobs"]:
                tags = set(request.args.getlist("tags"))
                found = [job for job in own.values() if tags <= set(job["tags"])]
                start, limit = (request.args.get(key, 0, int) for key in ("offset", "limit"))
                return 200, {"jobs": found[start : start + limit], "count": len(found)}
            case "GET", ["jobs", name, *rest] if name in own:
                return 200, self._read(own[name], *rest)
        return 404, "not found"

    def _read(self, job, part=None):
        if part == "metrics":
            status = "complete" if self.reports_usage else "pending"
            return {"usage": {"status": status, "qpu_charge_time_seconds": job["used"]}}
        return job["result"] if part else job

    def _file(self, name):
        return json.loads((Path(self.chip.dirname) / name).read_text())

    def _create(self, instance, request):
        copies, status = self.faults.pop(0) if self.faults else (1, 200)
        program = schema.ParamsModel.model_validate(request["params"]).quantum_program
        result, used = self._execute(program)
        ending = OUT_OF_TIME if used > request["cost"] else {"status": "Completed"}
        for _ in range(copies):
            name = f"job{len(self.jobs)}"
            self.jobs[name] = {
                "id": name,
                "instance": instance,
                "backend": request["backend"],
                "program": {"id": request["program_id"]},
                "tags": request.get("tags", []),
                "seconds": request["cost"],
                "used": used,
                "circuits": [circuit.count_ops() for circuit in program.circuits.to_python()],
                "state": self.states.pop(0) if self.states else ending,
                "result": result,
            }
        return status, self.jobs[name] if status == 200 else "no time left"

    def _execute(self, program):
        """The result and its seconds. Only the device's own instructions are taken."""
        items, target, seconds = [], self.chip.target, 2.0
        for template, item in zip(program.circuits.to_python(), program.items, strict=True):
            circuits, results = [template], {}
            if item.item_type == "samplex":  # twirled: one circuit for each randomization
                samplex = item.samplex.to_samplex()
                samplex.finalize()
                drawn = samplex.sample({}, num_randomizations=item.shape[0], rng=0)
                circuits = map(template.assign_parameters, drawn["parameter_values"].tolist())
                results = {key: drawn[key] for key in drawn if key != "parameter_values"}
            shots = []
            for circuit in circuits:
                for step in circuit.data:
                    on = tuple(circuit.find_bit(qubit).index for qubit in step.qubits)
                    assert step.name == "barrier" or target.instruction_supported(step.name, on)
                seconds += (self.rep_delay + circuit.estimate_duration(target)) * program.shots
                job = AerSimulator(seed_simulator=self._rng.integers(1 << 31)).run(
                    circuit, shots=program.shots, memory=True
                )
                shots.append([int(shot, 16) for shot in job.result().data(0)["memory"]])
            shots = np.array(shots if item.item_type == "samplex" else shots[0])
            for register in template.cregs:
                places = [template.find_bit(bit).index for bit in register]
                bits = (shots[..., None] >> places & 1).astype(bool)
                results[register.name] = bits ^ (self._rng.random(bits.shape) < self.readout_error)
            tensors = {key: CompressedTensorModel.from_numpy(v) for key, v in results.items()}
            items.append({"results": tensors, "metadata": {}})
        result = schema.QuantumProgramResultModel(
            data=items,
            metadata={"chunk_timing": []},
            passthrough_data=program.passthrough_data,
            semantic_role=program.semantic_role,
        )
        return result.model_dump_json(), seconds
