"""The form in which every source gives its motion capture."""

from collections.abc import Sequence
from typing import NamedTuple

COLUMNS = ("time_s", "x_m", "y_m", "z_m", "qx", "qy", "qz", "qw")


class Sample(NamedTuple):
    """Holds one pose of one rigid body."""

    body: str
    frame: str
    values: Sequence[float]
    """Those of `COLUMNS`, with NaN where the body was lost."""
