"""Draws a stored result into the images that it was made from."""

from collections.abc import Collection
from pathlib import Path

from headpose_ros.drawing.contact_sheet import contact_sheets
from headpose_ros.drawing.covers import Covers
from headpose_ros.drawing.saving import save_pictures
from headpose_ros.drawing.video import write_annotated_video
from headpose_ros.export.media import camera_media
from headpose_ros.files.output import sign, staged
from headpose_ros.observations import SECOND
from headpose_ros.recordings.footage import POSES_VIDEO
from headpose_ros.recordings.recording import Recording
from headpose_ros.recordings.sound import first_sound
from headpose_ros.results.labels import Labels
from headpose_ros.results.run import CONTACT_SHEETS
from headpose_ros.results.stored import Results


def save_video(
    results: Results,
    recording: Recording,
    first_ns: int,
    inputs: Collection[Path] = (),
    labels: Labels | None = None,
    blur: bool = False,
) -> None:
    """A blurred video has neither sound nor names."""
    media = [] if blur else camera_media(results, recording.path)
    sound = first_sound((m.path, first_ns + round(m.start_s * SECOND)) for m in media)
    covers, names = (Covers(recording), None) if blur else (None, labels)
    with staged(results.folder, inputs) as stage:
        path = stage / POSES_VIDEO
        write_annotated_video(path, recording, results, first_ns, names or Labels(), covers, sound)
        sign(path)


def save_contact_sheets(results: Results, recording: Recording, first_ns: int) -> None:
    pages = enumerate(contact_sheets(recording, results, first_ns), start=1)
    save_pictures(results.folder, {CONTACT_SHEETS.replace("*", str(n)): page for n, page in pages})
