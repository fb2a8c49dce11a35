"""Supplies hri_msgs and tf2_msgs where nothing else has them, since the ROS wheels lack both.

It is asked last, and its libraries are on no search path, so an installed package always wins.
"""

import ctypes
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

FOLDER = Path(__file__).parent


class Fallback:
    """Finds the packages in this folder."""

    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        if name not in ("hri_msgs", "tf2_msgs"):
            return None
        # ROS asks for them by their bare names, which finds those that are loaded already.
        libraries = sorted(FOLDER.glob(f"lib{name}__*.so"))
        for library in libraries * 3:  # some need others first
            with suppress(OSError):
                ctypes.CDLL(str(library))
        return PathFinder.find_spec(name, [str(FOLDER)])


sys.meta_path.append(Fallback)
