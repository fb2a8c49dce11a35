"""Watches a room's views, corrects its cameras by them, and says whether it can be trusted."""

import logging
import math
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from statistics import median_low

import numpy as np

from headpose_ros.calibration.buffer import Buffer, Footage, Seen
from headpose_ros.calibration.corrections import correction_of, mount_of, remarks_on
from headpose_ros.calibration.examination import Examination, Findings
from headpose_ros.calibration.level import Level
from headpose_ros.calibration.verdict import CameraHealth, Health, Verdict
from headpose_ros.observations import SECOND, Correction, Corrections, HeadViews
from headpose_ros.views.instants import JUMP_NS, Instant

SPAN_NS, MIN_INSTANTS, KEPT_SPANS = 10 * SECOND, 10, 6
"""A stretch lasts so long and has so many instants. The buffer holds several."""
THINKING_NS = 2 * SECOND
"""What a stretch shows holds from this long after its end, so equal input gives equal output."""
SURE_PITCH = np.radians(1.2)
MAX_VERDICTS = 20_000
UNLEVELLED = (
    "the people did not show how the camera hangs, so it is taken as level; if it looks down, "
    "heights and tilts are off by as much"
)
log = logging.getLogger(__name__)


class Monitor:
    """Examines one stretch of time after the other, in a thread."""

    def __init__(
        self,
        is_alone: bool = False,
        stated_offsets_s: Mapping[str, float] | None = None,
        is_live: bool = False,
        foreknown: Sequence[Corrections] = (),
    ) -> None:
        """A camera that `is_alone` is only assumed to be level. If it `is_live`, nothing waits.

        `foreknown` are the changes that an earlier reading of the recording has found.
        """
        self._is_alone, self._is_live = is_alone, is_live
        self._stated_offsets_s, self._foreknown = stated_offsets_s or {}, deque(foreknown)
        self.corrections = Corrections()
        self.history: deque[Corrections] = deque(maxlen=MAX_VERDICTS)
        self.found: deque[Corrections] = deque(maxlen=MAX_VERDICTS)
        """Each change on its own, stamped from when it was needed: 0 for the very start."""
        self.outvoted: frozenset[str] = frozenset()
        self._buffers: dict[str, Buffer] = {}
        self._valid_from_ns: dict[str, float] = {}
        """By camera, since when its present pose has held."""
        self._confirmed: frozenset[str] = frozenset()
        self._verdicts: deque[Verdict] = deque(maxlen=MAX_VERDICTS)
        self._latest, self._is_level, self._has_cuts = Health(), False, False
        self._pending: tuple[Examination, Future[Findings]] | None = None
        self._now_ns: int | None = None
        self._start_ns = self._instants = self._span_ns = 0
        """Of the open stretch, and the length of the last."""

    def note(self, views: HeadViews, arrival_ns: int | None = None) -> None:
        """Takes views as their camera has sent them."""
        camera, stated = views.viewpoint.camera, views.viewpoint
        if (buffer := self._buffers.get(camera)) is None:
            buffer = self._buffers[camera] = Buffer(stated)
        elif not buffer.viewpoint.equals(stated):  # it has been calibrated anew
            is_cut, buffer.viewpoint = stated.shot > buffer.viewpoint.shot, stated
            buffer.images.clear()
            if is_cut and self._is_alone:  # each view has a pitch of its own, and none is the run's
                self._is_level, self._has_cuts = False, True
            if (old := self.corrections.cameras.get(camera)) and old.viewpoint:
                self._change(views.stamp_ns, {camera: Correction(old.time_offset_s)})
        buffer.add(Seen.of(views, views.stamp_ns if self._now_ns is None else self._now_ns))
        if arrival_ns is not None:
            buffer.delay_ns = arrival_ns - views.stamp_ns

    def advance(self, instant: Instant) -> None:
        """Moves on to an instant, from which other corrections may hold."""
        now_ns = instant.stamp_ns
        if instant.after_jump:
            self.finish()
            self._valid_from_ns = {}
            for buffer in self._buffers.values():
                buffer.images.clear()
        if instant.after_jump or self._now_ns is None:
            self._start_ns, self._instants = now_ns, 0
        self._now_ns, self._instants = now_ns, self._instants + 1
        while self._foreknown and self._foreknown[0].stamp_ns < now_ns:
            changes = self._foreknown.popleft().cameras
            self.finish()  # what came before is judged as it was
            self._change(now_ns, changes)
            self._start_ns, self._instants = now_ns, 1
            self._valid_from_ns |= dict.fromkeys(changes, now_ns)
        is_due = self._pending and now_ns - self._pending[0].end_ns >= THINKING_NS
        if self._pending and is_due and (self._pending[1].done() or not self._is_live):
            self._adopt()
        if (
            not self._pending
            and now_ns - self._start_ns >= SPAN_NS
            and self._instants >= MIN_INSTANTS
        ):
            self._span_ns = now_ns - self._start_ns
            examination = self._examination(now_ns)
            thread = ThreadPoolExecutor(1)
            self._pending = examination, thread.submit(self._examine, examination)
            thread.shutdown(wait=False)  # it ends with its job, so that a later fork is safe
            self._start_ns, self._instants = now_ns, 0
            for buffer in self._buffers.values():
                buffer.forget_before(now_ns - (KEPT_SPANS - 1) * self._span_ns)

    def finish(self) -> None:
        """Examines what is left, at the end of a recording or of its timeline."""
        self._adopt()
        if self._now_ns is not None and self._instants:
            examination = self._examination(self._now_ns)
            self._take(examination, self._examine(examination), is_last=True)
            self._instants = 0

    def latest(self) -> Health:
        """Returns the last verdict, without what has been corrected since."""
        return self._counted(self._latest)

    def overall(self, first_stamp_ns: int = 0) -> Health:
        """Returns the verdict on everything so far, with times that count from this stamp."""
        unsettled = [(self._pending[0], self._pending[1].result())] if self._pending else []
        if self._now_ns is not None and self._instants:
            unsettled.append((last := self._examination(self._now_ns), self._examine(last)))
        verdicts = [*self._verdicts, *(_verdict(*both) for both in unsettled)]
        since_s = (self.corrections.stamp_ns - first_stamp_ns) / SECOND
        health = self._counted(Health.joined(verdicts, first_stamp_ns))
        if self._is_alone and not self.corrections.level:
            health = replace(health, notes=[*health.notes, UNLEVELLED])
        return health.with_warnings(
            [f"{remark} (from {since_s:.0f} s)" for remark in remarks_on(self.corrections)]
        )

    def _counted(self, health: Health) -> Health:
        cameras = {
            camera: replace(
                health.cameras.get(camera, CameraHealth()),
                images=buffer.count,
                heads_per_image=round(buffer.heads / buffer.count, 2),
            )
            for camera, buffer in sorted(self._buffers.items())
        }
        return replace(health, cameras=cameras)

    def _examination(self, end_ns: int) -> Examination:
        """Takes only views that must have come by now, in whatever order they came."""
        span_ns = max(end_ns - self._start_ns, self._span_ns, SPAN_NS)
        rig, footage, adrift_s = {}, {}, {}
        for camera, buffer in sorted(self._buffers.items()):
            mount = mount_of(buffer.viewpoint, self.corrections.cameras.get(camera, Correction()))
            gaps_ns = [i.room_ns - i.stamp_ns for i in buffer.images if i.room_ns >= self._start_ns]
            clock_ns, gap_ns = mount.clock_s * SECOND, median_low(gaps_ns or [0])
            if abs(gap_ns - clock_ns) > max(JUMP_NS, 3 * span_ns / max(1, len(gaps_ns))):
                clock_ns, adrift_s[camera] = gap_ns, gap_ns / SECOND
            last_ns = end_ns - round(clock_ns) + SECOND // 50
            valid_ns = self._valid_from_ns.get(camera, -math.inf)
            first_ns = max(end_ns - KEPT_SPANS * span_ns, valid_ns) - clock_ns
            images = [image for image in buffer.images if first_ns < image.stamp_ns <= last_ns]
            rig[camera], footage[camera] = mount, Footage(buffer.viewpoint, images)
        delays_s = {camera: buffer.delay_ns / SECOND for camera, buffer in self._buffers.items()}
        return Examination(
            self._start_ns,
            end_ns,
            span_ns / SECOND,
            footage,
            rig,
            adrift_s,
            delays_s,
            self._stated_offsets_s,
            self._confirmed,
        )

    def _examine(self, examination: Examination) -> Findings:
        try:
            if self._is_alone and len(examination.footage) == 1:
                return Findings() if self._is_level else examination.level()
            return examination.findings()
        except Exception as error:  # a fit that fails must not end the room, or pass as sound
            log.debug("The examination has failed", exc_info=True)
            return Findings(Health(warnings=[f"the cameras could not be checked: {error!r}"]))

    def _adopt(self) -> None:
        if self._pending:
            (examination, future), self._pending = self._pending, None
            self._take(examination, future.result(), is_last=False)

    def _take(self, examination: Examination, findings: Findings, is_last: bool) -> None:
        self._latest, changes = findings.health, {}
        if findings.level:
            changes = self._levelled(findings.level, len(self._verdicts) + 1 >= KEPT_SPANS)
        for camera, mount in findings.mended.items():
            correction = correction_of(self._buffers[camera].viewpoint, mount, examination.end_ns)
            onset_s = findings.onsets_s[camera]
            is_from_start = mount.drift or (onset_s == -math.inf and camera not in self._confirmed)
            onset_ns = examination.end_ns + SECOND * max(onset_s, -KEPT_SPANS * examination.span_s)
            self.found.append(
                Corrections(round(onset_ns) * (not is_from_start), {camera: correction})
            )
            # Further apart, stamps are on other timelines, and only a recording can be read again.
            if abs(mount.clock_s) * SECOND < JUMP_NS and not mount.drift:
                changes[camera] = correction
                if correction.viewpoint and not is_from_start:
                    self._valid_from_ns[camera] = onset_ns
        if (
            is_last
            and self._is_alone
            and not self._has_cuts
            and (level := changes or self.corrections.cameras)
        ):
            self.found.append(Corrections(0, level))
        if changes and not is_last:
            self._change(self._now_ns or 0, changes)
            if changes.keys() == findings.mended.keys():
                findings = replace(findings, health=replace(findings.health, warnings=[]))
                self._latest = Health()
        self._verdicts.append(_verdict(examination, findings))
        is_unjudged = findings.health.notes and len(findings.health.cameras) > 2
        self.outvoted = findings.outvoted | (self.outvoted if is_unjudged else set())
        self._confirmed |= findings.confirmed | changes.keys()

    def _levelled(self, level: Level, has_seen_enough: bool) -> dict[str, Correction]:
        ((camera, buffer),) = self._buffers.items()
        mount = replace(mount_of(buffer.viewpoint, Correction()), rotation=level.rotation)
        viewpoint = replace(buffer.viewpoint, rotation=level.rotation)
        turn = mount.turn_to(mount_of(buffer.viewpoint, Correction()))
        changes = {camera: Correction(0.0, viewpoint, turn, level.height_m)}
        if level.doubt < SURE_PITCH or has_seen_enough:
            self._is_level = True
            self.found += [] if self._has_cuts else [Corrections(0, changes)]
        return changes

    def _change(self, stamp_ns: int, changes: dict[str, Correction]) -> None:
        self.corrections = Corrections(stamp_ns, self.corrections.cameras | changes)
        self.history.append(self.corrections)


def _verdict(examination: Examination, findings: Findings) -> Verdict:
    return Verdict(examination.start_ns, examination.end_ns, findings.health)
