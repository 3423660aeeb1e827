"""The suite rejects wrong backends, whatever they declare, and passes right ones."""

from dataclasses import replace

import numpy as np
import pytest

from qdca_conformance import CHECKS, TIERS, run_suite
from qdca_core import ir
from qdca_core.backends.reference import ReferenceBackend, final_probabilities
from qdca_core.backends.sampling import marginal
from qdca_core.errors import UnsupportedOperationError
from tests.conformance import faulty
from tests.conformance.faulty import FAULTS, Sound

with_and_without_states = pytest.mark.parametrize("exact_states", [True, False])


def failures(backend, *only):
    report = run_suite(backend, only=only or None, seed=1)
    assert report.passed == (not report.failures)
    return {result.name: result.failure for result in report.failures}


def skipped(report):
    return {result.name for result in report.results if result.status == "skipped"}


@with_and_without_states
@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_rejected_by_its_check(fault, exact_states):
    backend, check = FAULTS[fault]
    found = failures(backend(exact_states=exact_states), check)
    assert list(found) == [check]
    # It is the fault that was caught, and not an accident in the test's backend.
    assert "raised at" not in found[check].likely_cause or fault == "always raising"


@with_and_without_states
@pytest.mark.parametrize("check", [c for c in CHECKS if c.tier in ("divide", "anchors")], ids=str)
def test_each_whole_circuit_check_rejects_reversed_bits(check, exact_states):
    backend, _ = FAULTS["reversed bits"]
    assert list(failures(backend(exact_states=exact_states), str(check))) == [check.name]


def test_every_check_has_a_backend_that_it_rejects():
    covered = {check for _, check in FAULTS.values()}
    below = {check.name for check in CHECKS if check.tier not in ("divide", "anchors")}
    assert below - covered == {"contract.capabilities", "contract.declared_noise"}  # see below


@with_and_without_states
def test_the_backend_without_a_fault_passes(exact_states):
    report = run_suite(Sound(exact_states=exact_states), seed=1)
    assert (report.verdict, skipped(report)) == ("passed", {"contract.declared_noise"})


def test_numpy_passes_and_uniform_fails_every_tier():
    assert run_suite("numpy", seed=1).verdict == "passed"
    assert {name.partition(".")[0] for name in failures("uniform")} == set(TIERS)


@pytest.mark.parametrize("noisy", [False, True])
def test_random_bits_fail_each_check_of_anchors_that_runs(noisy):
    backend = FAULTS["uniform noise"][0](noisy=noisy, exact_states=False)
    expected = {"anchors.fitted_tile"} if noisy else {"anchors.fitted_tile", "anchors.recovered"}
    assert set(failures(backend, "anchors")) == expected


def test_samples_that_ignore_the_direction_fail():
    assert "anchors.fitted_tile" in failures("leverage", "anchors")


def test_other_columns_of_an_isometry_are_free():
    def completed(block):
        if isinstance(block, ir.PrepareState):
            block = ir.Isometry(block.targets, block.amplitudes[:, None])
        size, given = block.columns.shape
        extra = np.random.default_rng(0).normal(size=(size, size - given))
        rest = np.linalg.qr(np.hstack([block.columns, extra])).Q[:, given:]
        return replace(block, columns=np.hstack([block.columns, 1j * rest]))

    backend = faulty.emitting((ir.Isometry, ir.PrepareState), completed)()
    assert not failures(backend, "blocks.isometry", "blocks.prepare_state", "divide")


def test_the_gates_route_avoids_a_faulty_block_and_finds_a_faulty_gate():
    def routes(backend):
        return [result.route for result in run_suite(backend, only=["blocks.qft"]).failures]

    assert routes(FAULTS["missing QFT swaps"][0]()) == ["native"]

    class WrongGate(FAULTS["swapped control"][0]):
        native = ir.Block

    assert routes(WrongGate()) == ["gates"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (np.conj, "phase"),
        (lambda states: 1j * states, "global phase"),
        (lambda states: states.astype(np.complex64), "precision is too fine"),
        (lambda states: states * np.nan, "RZ"),
        (lambda states: states[:, :1], "one row per circuit"),
    ],
)
def test_wrong_states_fail_though_the_samples_are_right(fault, cause):
    class WrongStates(Sound):
        def states(self, batch):
            return fault(super().states(batch))

    (failure,) = failures(WrongStates(), "gates.rz").values()
    assert cause in failure.likely_cause


def test_tolerance_follows_the_declared_precision():
    inexact = faulty.emitting(ir.Controlled, faulty.nearly_scalar_as_scalar)
    check = "blocks.near_degenerate_unitary"
    assert failures(inexact(), check)
    assert not failures(inexact(precision=1e-4), check)


def test_a_closed_form_and_its_run_are_both_checked():
    class WrongForm(ReferenceBackend):
        def kept_counts(self, *arguments):
            return super().kept_counts(*arguments)[:, ::-1]

    class WrongRun(ReferenceBackend):
        def run(self, batch, seed):
            return super().run(batch, seed)[::-1]

    check = "divide.block_encoding"
    assert "closed form" in failures(WrongForm(), f"{check}:native")[check].input
    assert "closed form" not in failures(WrongRun(), f"{check}:native")[check].input


@pytest.mark.parametrize(
    "declared",
    [
        {"precision": 1.0},
        {"precision": np.inf},
        {"precision": np.nan},
        {"max_qubits": 0},
        {"max_shots": 1},
        {"min_shots": 10**9},
    ],
    ids=str,
)
def test_an_absurd_declaration_fails_and_excuses_nothing(declared):
    backend = FAULTS["0.1% angle error"][0](exact_states=False, **declared)
    checks = ["contract.capabilities", "gates.repeated_angles"]
    assert list(failures(backend, *checks)) == checks


def test_declaring_noise_excuses_neither_small_nor_gross_faults():
    check = "contract.declared_noise"
    assert list(failures(faulty.scaled(1.0001)(noisy=True, exact_states=False), check)) == [check]
    for fault in ("uniform noise", "reversed bits", "swapped control", "1% angle error"):
        backend, check = FAULTS[fault]
        assert failures(faulty.depolarised(0.05, backend)(noisy=True, exact_states=False), check)


@pytest.mark.parametrize(
    "error", [SystemExit(0), pytest.skip.Exception("later"), UnsupportedOperationError("no")]
)
def test_a_backend_cannot_raise_its_way_out(error):
    (failure,) = failures(faulty.raising(error)(), "gates.h").values()
    assert type(error).__name__ in failure.observed


def test_what_the_core_refuses_is_a_failed_check_and_not_a_crash():
    (failure,) = failures(Sound(min_shots=10**9), "divide.qpe").values()
    assert "needs at least 1000000000 shots" in failure.observed


def test_an_interrupt_ends_the_run():
    with pytest.raises(KeyboardInterrupt):
        run_suite(faulty.raising(KeyboardInterrupt())())


def test_only_what_is_declared_missing_is_skipped():
    report = run_suite(Sound(reset=False, seedable=False, max_qubits=5, max_shots=1500), seed=1)
    assert report.verdict == "passed"
    assert skipped(report) == {
        *("contract.declared_noise", "contract.same_seed"),
        *("gates.reset", "blocks.swap_evolution", "divide.swap"),
        *("contract.wide_outcomes", "divide.tall_matrix", "divide.larger_qpe", "anchors.recovered"),
    }


@pytest.mark.parametrize("only", [[], ["gates.reset"], ["contract.capabilities"]])
def test_a_run_without_a_circuit_fails(only):
    assert run_suite(Sound(reset=False), only=only).verdict == "failed"


def test_a_noisy_backend_gets_an_interval_around_its_true_distance():
    report = run_suite(faulty.depolarised(0.08)(noisy=True, exact_states=False), seed=1)
    assert report.verdict == "passed within noise"
    result = next(result for result in report.results if result.name == "contract.bit_order")
    assert result.status == "measured"
    assert 0.02 < result.distance.low < 0.08 * 7 / 8 < result.distance.high < 0.15


def test_a_backend_that_reports_probabilities_passes():
    class Probabilities(Sound):
        def run(self, batch, seed):
            measured = batch.body.measure.qubits
            values = np.arange(1 << len(measured))
            return [
                faulty.Outcomes(values, shots * marginal(chances, measured))
                for chances, shots in zip(
                    final_probabilities(self.load(batch)), batch.shots, strict=True
                )
            ]

    assert not failures(Probabilities(), "contract", "gates", "divide.qpe", "divide.nothing_kept")
