"""The command, its report, and the pytest decorator."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from qdca_conformance import CHECKS, Report, parametrize_with_checks, run_suite
from qdca_conformance.cli import main
from qdca_core.errors import InputError
from tests.conformance.faulty import FAULTS, Sound


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(list(arguments))
        return (stopped.value.code, *capsys.readouterr())

    return run


def test_a_pass_exits_0_and_writes_a_report_that_reads_back(command):
    status, out, _ = command("numpy")
    report = Report.model_validate_json(Path("conformance-report.json").read_text())
    assert (status, report.verdict, report.complete) == (0, "passed", True)
    assert [f"{r.name}:{r.route}" for r in report.results] == list(map(str, CHECKS))
    assert f"numpy passed: {len(CHECKS) - 1} passed, 1 skipped; seed {report.seed}" in out
    assert {"qdca-core", "qdca-conformance", "numpy"} <= set(report.versions)


def test_a_failure_exits_1_and_json_is_alone_on_standard_output(command):
    status, out, err = command("uniform", "--only", "gates", "--json", "--report", "r.json")
    report = json.loads(out)
    assert report == json.loads(Path("r.json").read_text())
    assert (status, report["verdict"], report["complete"]) == (1, "failed", False)
    assert "likely cause: the outcomes are uniformly random" in err
    assert "uniform failed (part of the suite)" in err
    with pytest.raises(ValidationError, match="version"):
        Report.model_validate({**report, "version": 2})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nunpy"], "Did you mean numpy?"),
        (["numpy?speed=1"], "no option 'speed'"),
        (["numpy", "--only", "blocks.qtf"], "blocks.qft"),
        (["numpy", "--seed", "-1"], "seed must be"),
        (["numpy", "--report", "absent/r.json"], "cannot write"),
    ],
)
def test_bad_input_exits_2_before_any_check(command, arguments, message):
    status, out, err = command(*arguments)
    assert (status, out) == (2, "")
    assert message in err
    assert not list(Path().iterdir())


def test_a_failure_names_input_expected_observed_and_cause():
    backend, check = FAULTS["reversed bits"]
    failure = run_suite(backend(), only=[check]).failures[0].failure
    assert "X(target=0)" in failure.input
    assert failure.expected == "outcome 1: 1, outcome 4: 0"
    assert failure.observed == "outcome 1: 0, outcome 4: 1 (shares of 4000 shots)"
    assert "bit order is reversed" in failure.likely_cause


def test_the_reported_seed_repeats_one_check_of_a_run():
    whole = run_suite("uniform", only=["gates"])
    (alone,) = run_suite("uniform", only=["gates.cx"], seed=whole.seed).results
    assert alone.failure == next(r.failure for r in whole.results if r.name == "gates.cx")
    assert run_suite("uniform", only=["gates.cx"]).results[0].failure != alone.failure


def test_the_suite_runs_without_pytest_or_any_sdk():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(sys.argv[1:]))\n"
        "from qdca_conformance import cli, run_suite\n"
        "assert run_suite('numpy', only=['gates.h']).passed"
    )
    absent = ["pytest", "qiskit", "cirq", "pennylane", "braket"]
    subprocess.run([sys.executable, "-c", script, *absent], check=True)


@parametrize_with_checks("numpy", Sound(), only=["blocks.qft"])
def test_the_decorator_makes_cases_that_pass(check):
    check()


def test_the_decorators_cases_fail_and_skip():
    mark = parametrize_with_checks("uniform", only=["gates.x", "gates.reset"])
    cases = {case.id: case.values[0] for case in mark.args[1]}
    with pytest.raises(pytest.fail.Exception, match="likely cause"):
        cases["uniform-gates.x:native"]()
    with pytest.raises(pytest.skip.Exception, match="declares reset=False"):
        cases["uniform-gates.reset:native"]()


def test_the_decorator_refuses_to_make_no_case():
    with pytest.raises(InputError, match="at least one"):
        parametrize_with_checks()
    with pytest.raises(InputError, match="at least one"):
        parametrize_with_checks("numpy", only=[])


def test_the_manual_lists_every_check():
    page = (Path(__file__).parents[2] / "docs" / "conformance.md").read_text()
    assert not [check.name for check in CHECKS if f"`{check.name.partition('.')[2]}`" not in page]
