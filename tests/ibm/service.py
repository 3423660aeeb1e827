"""IBM's service, in this process. Only sign-in and the HTTP client are replaced: the SDK's own
sampler, job class and result decoders run as they do against the real one."""

import numpy as np
from ibm_quantum_schemas.common import CompressedTensorModel
from ibm_quantum_schemas.executor import version_2_0 as schema
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime import IBMBackend, QiskitRuntimeService
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qiskit_ibm_runtime.fake_provider import FakeManilaV2


class Cloud:
    """The account's jobs. `states` and `faults` are used up one submission at a time."""

    def __init__(self):
        self.jobs, self.states, self.faults, self.sign_ins = {}, [], [], 0
        self.operational, self.chip = True, FakeManilaV2()

    def sign_in(self, name=None, instance=None):
        self.sign_ins += 1
        return Service(self, instance or "first")


class Service(QiskitRuntimeService):
    def __new__(cls, *arguments):
        return object.__new__(cls)

    def __init__(self, cloud, instance):
        self._cloud, self._channel, self._backend_instance_groups = cloud, "ibm_cloud", []
        self._api_clients = {crn: Client(cloud, crn) for crn in ("first", "second")}
        self._all_instances = [{"crn": crn} for crn in self._api_clients]
        self._active_api_client = self._api_clients[instance]

    def backends(self, name, **filters):
        return [self._create_backend_obj(name)] if name == "ibm_manila" else []

    def _create_backend_obj(self, name, **details):
        client, configuration = self._active_api_client, self._cloud.chip.configuration()
        configuration.backend_name = name
        backend = IBMBackend(configuration, self, client, client._instance)
        backend._properties = self._cloud.chip.properties()
        return backend


class Client:
    def __init__(self, cloud, instance):
        self._cloud, self._instance = cloud, instance

    def cloud_usage(self):
        return {}

    def backend_status(self, name):
        up = self._cloud.operational
        about = {"backend_name": name, "backend_version": "1.0.0", "pending_jobs": 0}
        return {**about, "operational": up, "status_msg": "active" if up else "maintenance"}

    def program_run(self, *, backend_name, params, job_tags, max_execution_time, **others):
        cloud = self._cloud
        created, error = cloud.faults.pop(0) if cloud.faults else (True, None)
        job = {
            "id": f"job{len(cloud.jobs)}",
            "instance": self._instance,
            "backend": backend_name,
            "program": {"id": "executor"},
            "tags": job_tags,
            "seconds": max_execution_time,
            "state": cloud.states.pop(0) if cloud.states else {"status": "Completed"},
            "result": self._execute(schema.ParamsModel.model_validate(params).quantum_program),
        }
        if created:
            cloud.jobs[job["id"]] = job
        if error:
            raise error
        return job

    def job_get(self, job_id, exclude_params=True):
        job = self._cloud.jobs[job_id]
        if job["instance"] != self._instance:
            raise RequestsApiError("no such job", 404)
        return job

    def jobs_get(self, *, job_tags, **filters):
        own = (job for job in self._cloud.jobs.values() if job["instance"] == self._instance)
        found = [job for job in own if set(job_tags) <= set(job["tags"])]
        return {"jobs": found, "count": len(found)}

    def job_results(self, job_id):
        return self._cloud.jobs[job_id]["result"]

    def _execute(self, program):
        """The noiseless result. Like the service, it takes only the device's own instructions."""
        items = []
        for circuit in program.circuits.to_python():
            for item in circuit.data:
                qubits = tuple(circuit.find_bit(qubit).index for qubit in item.qubits)
                assert self._cloud.chip.target.instruction_supported(item.name, qubits)
            job = AerSimulator().run(circuit, shots=program.shots, memory=True, seed_simulator=1)
            shots = np.array([int(shot, 16) for shot in job.result().data(0)["memory"]])
            results = {}
            for register in circuit.cregs:
                places = [circuit.find_bit(bit).index for bit in register]
                bits = (shots[:, None] >> places & 1).astype(bool)
                results[register.name] = CompressedTensorModel.from_numpy(bits)
            items.append({"results": results, "metadata": {}})
        return schema.QuantumProgramResultModel(
            data=items,
            metadata={"chunk_timing": []},
            passthrough_data=program.passthrough_data,
            semantic_role=program.semantic_role,
        ).model_dump_json()
