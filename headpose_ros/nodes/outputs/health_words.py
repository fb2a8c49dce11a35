"""Each camera's health in a sentence, from what a room's nodes say on /diagnostics."""

import time
from collections.abc import Iterable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from headpose_ros.room.feeds import ros_name

STALE_S = 4.0
STAGES = ("camera", "head_extractor", "pose_estimator")


class HealthWords:
    """Keeps the latest status of each node in one namespace."""

    def __init__(self, namespace: str) -> None:
        self._prefix, self._since_s = namespace.rstrip("/") + "/", time.monotonic()
        self._latest: dict[str, tuple[float, DiagnosticStatus]] = {}

    def add(self, report: DiagnosticArray) -> None:
        for status in report.status:
            if status.name.startswith(self._prefix):
                self._latest[status.name.removeprefix(self._prefix)] = time.monotonic(), status

    def lines(self, cameras: Iterable[str]) -> list[str]:
        of_cameras = [f"{camera}: {self._of_camera(camera)}" for camera in cameras]
        of_room = {node: self._status(node) for node in ("fusion", "attention")}
        return of_cameras + [
            f"{node}: {status.message if status else self._silence()}"
            for node, status in of_room.items()
            if not status or status.message != "running"
        ]

    def _of_camera(self, camera: str) -> str:
        source, extractor, estimator = (self._status(f"{ros_name(camera)}_{s}") for s in STAGES)
        for status in filter(None, (source, extractor, estimator)):
            if status.level != DiagnosticStatus.OK:
                return f"not working: {status.message}"
        if not extractor or not estimator:
            return self._silence()
        figures = {pair.key: pair.value for pair in extractor.values}
        return f"{figures.get('rate_hz')} images a second"

    def _status(self, node: str) -> DiagnosticStatus | None:
        heard_s, status = self._latest.get(node, (0.0, None))
        return status if time.monotonic() - heard_s < STALE_S else None

    def _silence(self) -> str:
        has_waited = time.monotonic() - self._since_s > STALE_S
        return "not working: its nodes do not answer" if has_waited else "asking …"
