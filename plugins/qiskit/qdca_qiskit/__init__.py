"""Qiskit backends for QDCA. Importing this package imports no SDK."""

from typing import Any

from qdca_core.api.plugin import (
    Backend,
    DeviceFamily,
    ObjectFamily,
    Options,
    hookimpl,
    imported_class,
    with_noise,
)
from qdca_qiskit.ibm import FAMILIES, OBJECTS
from qdca_qiskit.options import AerOptions

_AER = "qiskit_aer:AerSimulator"


def _create_aer(device: str, options: AerOptions) -> Backend[Any]:
    from qdca_qiskit.aer import AerBackend

    return with_noise(AerBackend.of(options), options)


def _adopt_aer(simulator: Any, options: Options) -> Backend[Any]:
    from qdca_qiskit.aer_object import adopt

    return adopt(simulator)


@hookimpl
def qdca_devices() -> list[DeviceFamily]:
    aer = DeviceFamily(
        summary="The Aer simulator",
        create=_create_aer,
        devices=("", "aer"),
        options=AerOptions,
        requires={"qiskit": "qiskit", "qiskit_aer": "qiskit-aer"},
    )
    return [aer, *FAMILIES]


@hookimpl
def qdca_objects() -> list[ObjectFamily]:
    aer = ObjectFamily(
        types=(_AER,),
        create=_adopt_aer,
        is_local=lambda simulator: type(simulator) is imported_class(_AER),
    )
    return [aer, *OBJECTS]
