"""The stage that a room needs once: it groups the cameras' views, corrects them, and fuses them."""

from collections import deque
from dataclasses import replace

from headpose_ros.calibration.corrections import placed_views, retimed
from headpose_ros.calibration.monitor import Monitor
from headpose_ros.calibration.verdict import Health
from headpose_ros.fusion.fuser import Fuser
from headpose_ros.observations import SECOND, Correction, HeadPoses, HeadViews
from headpose_ros.views.instants import Instant, Instants

TIMEOUT_S = 0.4
"""How long a view waits for those of the other cameras."""


class RoomStage:
    """Turns the views of all cameras into poses, live and offline alike. It reads no clock."""

    def __init__(
        self,
        fuser: Fuser | None,
        monitor: Monitor | None = None,
        timeout_s: float = TIMEOUT_S,
        cameras: int = 0,
    ) -> None:
        """Without a `fuser`, it only judges. The first instant waits for so many `cameras`."""
        self._fuser, self.monitor = fuser, monitor or Monitor()
        self.instants, self._timeout_ns = Instants(cameras), round(timeout_s * SECOND)
        self._corrections = self.monitor.corrections
        self._arrivals: deque[tuple[int, str, int]] = deque(maxlen=4096)
        """When each waiting view came, its camera, and its stamp as it was sent."""
        self._heard: dict[str, tuple[int, int]] = {}
        """By camera, when its latest view came, and that view's stamp."""
        self._now_ns = 0

    def add(self, views: HeadViews, now_ns: int | None = None) -> list[HeadPoses]:
        """Returns the instants that are complete. Without `now_ns`, the stamps tell the time."""
        camera = views.viewpoint.camera
        self.monitor.note(views, now_ns)
        if now_ns is None:
            heard_ns, last_ns = self._heard.get(camera, (self._now_ns, views.stamp_ns))
            now_ns = max(self._now_ns, heard_ns + views.stamp_ns - last_ns)
        self._heard[camera] = now_ns, views.stamp_ns
        self._arrivals.append((now_ns, camera, views.stamp_ns))
        self.instants.put(retimed(views, self._correction(camera)))
        return self.tick(now_ns)

    def tick(self, now_ns: int) -> list[HeadPoses]:
        """Returns the instants that have waited long enough for a camera that does not send."""
        self._now_ns, poses = now_ns, self._completed()
        # A camera whose stamps were late may really deliver that late.
        offsets_s = [0, *(c.time_offset_s for c in self._corrections.cameras.values())]
        timeout_ns = self._timeout_ns + SECOND * (max(offsets_s) - min(offsets_s))
        while self._arrivals and abs(now_ns - self._arrivals[0][0]) > timeout_ns:
            _, camera, stamp_ns = self._arrivals.popleft()
            active = [c for c, (ns, _) in self._heard.items() if now_ns - ns < self._timeout_ns / 2]
            stamp_ns += self._correction(camera).offset_ns
            poses += self._fused(self.instants.expire(camera, stamp_ns, active)) + self._completed()
        return poses

    def flush(self) -> list[HeadPoses]:
        """Returns the poses that are still waiting, at the end of a recording."""
        return self._fused(self.instants.flush()) + (self._fuser.flush() if self._fuser else [])

    def health(self, first_stamp_ns: int = 0) -> Health:
        health = self.monitor.overall(first_stamp_ns)
        return health if health.faults else health.with_warnings(self.remarks())

    def remarks(self) -> list[str]:
        return [
            f'camera "{camera}": its rays miss the others\', so it is left out for now'
            for camera in sorted(self.monitor.outvoted)
        ] + (self._fuser.remarks() if self._fuser else [])

    def _correction(self, camera: str) -> Correction:
        return self._corrections.cameras.get(camera) or Correction()

    def _completed(self) -> list[HeadPoses]:
        poses = []
        while instants := self.instants.take():  # one by one, since each may retime the next
            poses += self._fused(instants)
        return poses

    def _fused(self, instants: list[Instant]) -> list[HeadPoses]:
        poses = []
        for instant in instants:
            self.monitor.advance(instant)
            self._follow_corrections()
            views = [
                placed_views(own, self._correction(own.viewpoint.camera))
                for own in instant.views
                if own.viewpoint.camera not in self.monitor.outvoted
            ]
            if self._fuser and (views or instant.after_jump):
                poses += self._fuser.add(replace(instant, views=views))
        level = self._corrections.level
        return [replace(instant, level=level) for instant in poses] if level else poses

    def _follow_corrections(self) -> None:
        if self.monitor.corrections is not self._corrections:
            for camera, new in self.monitor.corrections.cameras.items():
                self.instants.retime(camera, new.offset_ns - self._correction(camera).offset_ns)
            self._corrections = self.monitor.corrections
