"""Decides whether a mark is a head, with a large network that also sees the body."""

from headpose_ros.arrays import Array, Image
from headpose_ros.imaging.pyramid import Window
from headpose_ros.models import FORMER_JUDGE, Models

INPUT_PX, HEAD_PX = 98, 28
HEAD_ABOVE_MIDDLE_PX = 12
"""The window shows more of what is under a head than of what is above it."""


def body_window(centre: Array, height: float, axes: Array, side: int = INPUT_PX) -> Window:
    """Returns the judge's view of a head. `axes` are unit steps to the right and down."""
    steps = axes * height / HEAD_PX
    return Window(centre + HEAD_ABOVE_MIDDLE_PX * steps[:, 1], steps * INPUT_PX / side, side)


class Judge:
    """Tells heads from clutter, for the cost of a dozen tiles."""

    def __init__(self, models: Models) -> None:
        own = models.own()
        is_former = FORMER_JUDGE in own and "judge.onnx" not in own
        names = [FORMER_JUDGE] if is_former else ["backbone.onnx", "judge.onnx"]
        self._networks = list(map(models.network, names))
        self.side: int = self._networks[0].get_inputs()[0].shape[1]

    def log_odds(self, image: Image) -> float:
        """Returns the log odds that the picture of a `body_window` shows a head."""
        values = image[None]
        for network in self._networks:
            (values,) = network.run(None, {network.get_inputs()[0].name: values})
        return float(values.item())
