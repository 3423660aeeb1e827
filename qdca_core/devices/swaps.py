"""Where to swap qubits so that each CX joins neighbours: a beam search over layouts.

It sees only which qubits each CX joins, never an angle, so matrices of one shape share a route.
On up to five qubits the beam holds every layout.
"""

import heapq
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.sparse.csgraph import shortest_path

from qdca_core.devices.calibration import Calibration
from qdca_core.ir import Qubits

Pair: TypeAlias = tuple[int, int]
"""A CX's control and target."""

_WIDEST_BEAM, _NARROWEST_BEAM, _LAYOUTS_OVER_ALL_GATES = 120, 6, 20_000
_LEAST_CX_ERROR = 1e-6  # so that gates count on a device that reports no errors


class Move(NamedTuple):
    """On two of the circuit's qubits: their next CX, a swap, or both, which take only two CX."""

    pair: Pair
    cx: bool
    swap: bool


# The expected errors so far, and the moves as a linked list: (latest, earlier), or None.
_Path: TypeAlias = tuple[float, "_Moves"]
_Moves: TypeAlias = "tuple[Move, _Moves] | None"


def swapped(layout: Qubits, pair: Pair) -> Qubits:
    """`layout`, the place of each qubit, after the two qubits of `pair` have changed places."""
    places, (a, b) = list(layout), pair
    places[a], places[b] = places[b], places[a]
    return tuple(places)


class Route(NamedTuple):
    errors: float
    """Expected, of its gates and its measurement."""
    moves: tuple[Move, ...]
    final: Qubits

    @property
    def start(self) -> Qubits:
        layout = self.final
        for move in reversed(self.moves):
            layout = swapped(layout, move.pair) if move.swap else layout
        return layout


class Router:
    """Routes within `region`, whose physical qubits each hold one qubit of the circuit."""

    def __init__(self, calibration: Calibration, region: Qubits) -> None:
        self._region, self._readout = region, calibration.readout_errors
        linked = np.zeros((len(region), len(region)))
        self._cx_errors: dict[int, dict[int, float]] = {place: {} for place in region}
        for i, j in calibration.edges_within(region):
            a, b, linked[i, j] = region[i], region[j], 1
            error = max(calibration.cx_error(a, b), _LEAST_CX_ERROR)
            self._cx_errors[a][b] = self._cx_errors[b][a] = error
        hops = zip(region, shortest_path(linked, directed=False).tolist(), strict=True)
        self.hops = {place: dict(zip(region, row, strict=True)) for place, row in hops}

    def best(self, pairs: Sequence[Pair], measured: Qubits) -> Route:
        """The route that errs least, from any layout."""
        width, rng = len(self._region), random.Random(0)
        starts: Iterable[Qubits] = permutations(self._region)
        if math.factorial(width) > _WIDEST_BEAM:
            # As in SABRE, a pass backwards from random layouts ends in good ones to start from.
            guesses = [tuple(rng.sample(self._region, width)) for _ in range(_WIDEST_BEAM)]
            starts = self._search(pairs[::-1], [self._region, *guesses], set(range(width)))
        return self.route(pairs, starts, measured, set())

    def route(
        self, pairs: Sequence[Pair], starts: Iterable[Qubits], measured: Qubits, live: set[int]
    ) -> Route:
        """The best from one of `starts`. Qubits that are not `live` begin in |0>."""
        ends = self._search(pairs, starts, live)
        totals = {
            layout: errors + sum(self._readout[layout[qubit]] for qubit in measured)
            for layout, (errors, _) in ends.items()
        }
        final = min(totals, key=totals.__getitem__)
        moves, earlier = [], ends[final][1]
        while earlier:
            move, earlier = earlier
            moves.append(move)
        return Route(totals[final], tuple(reversed(moves)), final)

    def _search(
        self, pairs: Sequence[Pair], starts: Iterable[Qubits], live: set[int]
    ) -> dict[Qubits, _Path]:
        beam: dict[Qubits, _Path] = dict.fromkeys(starts, (0.0, None))
        size = max(_NARROWEST_BEAM, min(_WIDEST_BEAM, _LAYOUTS_OVER_ALL_GATES // (len(pairs) + 1)))
        for pair in pairs:
            following: dict[Qubits, _Path] = {}
            plain, merged = Move(pair, True, False), Move(pair, True, True)
            for layout, (errors, moves) in self._adjacent(beam, pair, live, size):
                error = self._cx_errors[layout[pair[0]]][layout[pair[1]]]
                _keep(following, layout, errors + error, (plain, moves))
                _keep(following, swapped(layout, pair), errors + 2 * error, (merged, moves))
            beam, live = dict(_least(following, size)), live.union(pair)
        return beam

    def _adjacent(
        self, beam: dict[Qubits, _Path], pair: Pair, live: set[int], size: int
    ) -> Iterator[tuple[Qubits, _Path]]:
        """Each way of swapping the two qubits of `pair` towards each other until they touch."""
        while beam:
            closer: dict[Qubits, _Path] = {}
            for layout, (errors, moves) in _least(beam, size):
                if (distance := self.hops[layout[pair[0]]][layout[pair[1]]]) == 1:
                    yield layout, (errors, moves)
                    continue
                for mover, goal in (pair, pair[::-1]):
                    for place, error in self._cx_errors[layout[mover]].items():
                        if self.hops[place][layout[goal]] < distance:
                            move = Move((mover, layout.index(place)), False, True)
                            count = (0, 2, 3)[len(live.intersection(move.pair))]
                            after = swapped(layout, move.pair)
                            _keep(closer, after, errors + count * error, (move, moves))
            beam = closer


def _keep(beam: dict[Qubits, _Path], layout: Qubits, errors: float, moves: _Moves) -> None:
    if layout not in beam or errors < beam[layout][0]:
        beam[layout] = errors, moves


def _least(beam: dict[Qubits, _Path], size: int) -> list[tuple[Qubits, _Path]]:
    return heapq.nsmallest(size, beam.items(), key=lambda item: item[1][0])
