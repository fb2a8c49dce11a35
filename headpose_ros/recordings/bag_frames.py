"""The frames of a bag's cameras, with their stamps corrected as the room says."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice
from statistics import median_low

from headpose_ros.errors import InputError
from headpose_ros.messages.bit_depth import SURVEYED_IMAGES, BitDepth
from headpose_ros.messages.ros_fields import image_of, stamp_of
from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.bag import Bag, Message
from headpose_ros.recordings.span import CORRUPT, WHOLE, Skipped, Span
from headpose_ros.recordings.timeline import Timeline
from headpose_ros.room.feeds import Feed

FAR_OFF_NS = 2 * SECOND
"""No delay between a camera and a recorder is longer, so beyond it a clock is wrong."""
ZERO_STAMPS = 'with stamps of zero; set "stamp: arrival"'


class BagFrames:
    """Reads cameras by their topics. `feeds` are fitted to the size of their images."""

    def __init__(self, bag: Bag, by_topic: Mapping[str, Feed]) -> None:
        self._bag, self._by_topic = bag, by_topic
        self._depths = {topic: BitDepth() for topic in by_topic}
        self.skipped: Skipped = Counter()
        self._timelines: dict[str, Timeline] = {}
        self.feeds = {feed.name: self._fitted(feed, topic) for topic, feed in by_topic.items()}

    def count(self) -> int:
        return sum(self._bag.counts[topic] for topic in self._by_topic)

    def remarks(self) -> list[str]:
        return [
            f'camera "{self._by_topic[topic].name}": {said}'
            for topic, timeline in self._timelines.items()
            for said in timeline.remarks()
        ]

    def origin_ns(self) -> int:
        in_step = (s for topic, (s, _) in self._starts.items() if not self._clock_errors[topic])
        return next(in_step, 0)

    def frames(self, span: Span = WHOLE) -> Iterator[Frame]:
        self.skipped.clear()
        depths = {topic: replace(depth) for topic, depth in self._depths.items()}
        for message, stamp_ns in self._messages() if span == WHOLE else self._messages_in(span):
            topic, name = message.topic, self._by_topic[message.topic].name
            try:
                image = image_of(message.content, depths[topic])
            except InputError as error:
                self.skipped[name, CORRUPT] += 1
                if self.skipped[name, CORRUPT] == self._bag.counts[topic]:
                    raise InputError(f"{self._bag.path}, {topic}: {error}") from error
                continue
            if stamp_ns is None:
                self.skipped[name, ZERO_STAMPS] += 1
            else:
                yield Frame(name, stamp_ns, image)

    def _messages(self) -> Iterator[tuple[Message, int | None]]:
        """Yields each with its stamp on a sound timeline."""
        self._timelines = timelines = {topic: Timeline() for topic in self._by_topic}
        for message in self._bag.messages(self._by_topic, self._recorder_offsets):
            if (stamp_ns := self._stamp(message)) is not None:
                stamp_ns = timelines[message.topic].stamp_ns(stamp_ns, message.arrival_ns)
            yield message, stamp_ns
        self._bag.require_whole()

    def _messages_in(self, span: Span) -> Iterator[tuple[Message, int | None]]:
        origin_ns = self.origin_ns()
        times: dict[str, int] = {}
        for message, stamp_ns in self._messages():
            if stamp_ns is not None:
                topic = message.topic
                times[topic] = stamp_ns - self._clock_errors.get(topic, 0) - origin_ns
                if times[topic] in span:
                    yield message, stamp_ns
                elif median_low(times.values()) > span.end_ns + FAR_OFF_NS:
                    return

    def _stamp(self, message: Message) -> int | None:
        """Returns the corrected stamp, or None where the driver has set none."""
        feed = self._by_topic[message.topic]
        stamp_ns = message.arrival_ns if feed.stamp == "arrival" else stamp_of(message.content)
        return None if stamp_ns == 0 and message.arrival_ns > 0 else stamp_ns + feed.offset_ns

    def _start(self, topic: str) -> tuple[int, int] | None:
        """Returns the stamp of a camera's first image, and when that was recorded."""
        for message in islice(self._bag.messages([topic]), SURVEYED_IMAGES):
            if (stamp_ns := self._stamp(message)) is not None:
                return stamp_ns, message.arrival_ns
        return None

    @cached_property
    def _recorder_offsets(self) -> dict[str, int]:
        """The offsets of those cameras whose stamps agree with their recorder's clock."""
        return {
            topic: feed.offset_ns
            for topic, feed in self._by_topic.items()
            if feed.offset_ns
            and (start := self._start(topic))
            and abs(start[0] - feed.offset_ns - start[1]) < FAR_OFF_NS
        }

    @cached_property
    def _starts(self) -> dict[str, tuple[int, int]]:
        """The first stamp and arrival of each camera, in the order in which they are read."""
        starts = {topic: start for topic in self._by_topic if (start := self._start(topic))}
        order = (m.topic for m in self._bag.messages(starts, self._recorder_offsets))
        first = next(order, "")
        return dict(sorted(starts.items(), key=lambda item: (item[0] != first, item[1][1])))

    @cached_property
    def _clock_errors(self) -> dict[str, int]:
        """How far each clock is ahead of the others', or 0 if it is about right.

        A wrong clock starts apart from the others. So does a camera that was switched on late,
        but its stamps differ from the recorder's clock as theirs do.
        """
        leads = {topic: stamp - arrival for topic, (stamp, arrival) in self._starts.items()}

        def distance(topic: str, other: str) -> int:
            apart_ns = self._starts[topic][0] - self._starts[other][0]
            return min(abs(apart_ns), abs(leads[topic] - leads[other]))

        def dissent(topic: str) -> tuple[int, int]:
            return sum(distance(topic, other) > FAR_OFF_NS for other in leads), abs(leads[topic])

        right = min(leads, key=dissent, default="")
        return {
            topic: lead - leads[right] if distance(topic, right) > FAR_OFF_NS else 0
            for topic, lead in leads.items()
        }

    def _fitted(self, feed: Feed, topic: str) -> Feed:
        size, depth = None, self._depths[topic]
        for message in islice(self._bag.messages([topic]), SURVEYED_IMAGES):
            try:
                height, width = image_of(message.content, depth).shape[:2]
            except InputError:
                continue
            size = size or (width, height)
            if not depth.may_grow:
                break
        return feed.with_size(size) if size else feed
