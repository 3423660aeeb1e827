import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qdca_core.ir import Clock
from qdca_core.ir.clock import FLOOR, LONGEST_DEFAULT, TOLERANCE

spectra = st.lists(st.floats(1e-9, 1), min_size=1, max_size=12).map(lambda v: np.sort(v)[::-1])


def distortion(clock, values):
    response, relative = clock.response(values), values / values[0]
    return np.max(np.abs(response / response[0] - relative) / np.maximum(relative, FLOOR))


@given(spectra, st.integers(1, 8))
def test_the_table_is_odd_and_keeps_most_of_the_largest_value(values, qubits):
    clock = Clock.fitted(values, qubits)
    assert np.array_equal(clock.table, -clock.table[::-1])
    assert np.abs(clock.table).max() <= 1
    assert clock.response(values)[0] > 0.7


@given(spectra)
def test_the_default_clock_is_the_shortest_within_tolerance(values):
    clock = Clock.sized_for(values)
    assert distortion(clock, values) <= TOLERANCE or clock.qubits == LONGEST_DEFAULT
    for shorter in range(2, clock.qubits):
        assert distortion(Clock.fitted(values, shorter), values) > TOLERANCE


def test_values_far_below_one_bin_keep_their_proportions():
    response = Clock.fitted(np.array([1, 2e-6, 1e-6]), 3).response(np.array([1, 2e-6, 1e-6]))
    assert response[1] / response[2] == pytest.approx(2, rel=1e-6)
    assert 0.5e-6 < response[2] < 2.5e-6


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_the_scale_of_the_matrix_does_not_matter(scale):
    values = np.array([3.0, 1.0, 0.2])
    scaled = Clock.sized_for(values * scale).response(values * scale)
    assert np.allclose(scaled, Clock.sized_for(values).response(values))
