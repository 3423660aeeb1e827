"""One-qubit gates up to a phase, in plain floats: NumPy's overhead would outweigh the sums."""

import cmath
import math
from typing import NamedTuple


class Rotation(NamedTuple):
    """The matrix [[a, -conj(b)], [b, conj(a)]]."""

    a: complex
    b: complex

    def then(self, later: "Rotation") -> "Rotation":
        (a, b), (c, d) = self, later
        return Rotation(c * a - d.conjugate() * b, d * a + c.conjugate() * b)

    def euler(self) -> tuple[float, float, float]:
        """The angles of RZ, RY and RZ, in time order, that make it. The second is in [0, pi]."""
        first, second = cmath.phase(self.a), cmath.phase(self.b)
        return -first - second, 2 * math.atan2(abs(self.b), abs(self.a)), second - first


def ry(angle: float) -> Rotation:
    return Rotation(math.cos(angle / 2), math.sin(angle / 2))


def rz(angle: float) -> Rotation:
    return Rotation(cmath.rect(1, -angle / 2), 0)


IDENTITY = Rotation(1, 0)
FLIP = Rotation(0, -1j)
HADAMARD = Rotation(-1j * math.sqrt(0.5), -1j * math.sqrt(0.5))
