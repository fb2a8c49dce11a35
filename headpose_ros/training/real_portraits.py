"""Real heads in the form of rendered portraits, with model-labelled masks and pans."""

from collections.abc import Iterator

import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.estimation.cnn import CnnEstimator
from headpose_ros.extraction.ellipse import CENTRED
from headpose_ros.geometry import circular
from headpose_ros.geometry.head import CROP_HEAD_PX, CROP_PX
from headpose_ros.observations import HeadCrop, Sighting
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.sprites import PORTRAIT
from headpose_ros.training.photographs import pointing04
from headpose_ros.training.scenes import coco, pan_weights, pedestrians, turned_window
from headpose_ros.training.segmenter import trained_segmenter
from headpose_ros.training.sources import Sources, sprite_type

MIN_HEAD_PX, MAX_PAN_DOUBT = 16, np.radians(35)
SPLITS: tuple[Split, ...] = ("train", "validation")


def real_portraits(sources: Sources, split: Split) -> Array:
    """Returns opaque sprites. They are kept in the cache for as long as the cnn is the same."""
    name = f"real_{sources.models.hash('cnn.onnx')[:8]}_{sources.scale:g}_seed{sources.seed}.npz"
    if not (path := sources.cache / name).exists():
        segmenter, records = trained_segmenter(sources), {}
        for part in SPLITS:
            images, pans = map(np.array, zip(*_heads(sources, part), strict=True))
            records[part] = sprites = np.zeros(len(images), sprite_type(PORTRAIT))
            sprites["pixels"][..., :3], sprites["pixels"][..., 3] = images, 255
            sprites["parts"], sprites["pan"] = segmenter.parts(images), pans
        np.savez(unfinished := path.with_suffix(".part.npz"), allow_pickle=False, **records)
        unfinished.rename(path)
    with np.load(path) as file:
        return np.asarray(file[split])


def _heads(sources: Sources, split: Split) -> Iterator[tuple[Image, float]]:
    """Where the data give only a rough pan, the cnn chooses within that, if it can."""
    for photo in pointing04(sources.data / "heads" / "pointing04", split, max_tilt_deg=30):
        yield photo.image, photo.pan
    cnn, unknown_ray = CnnEstimator(sources.models), Sighting(0, np.zeros(3), np.nan, 1.0)
    for scene in coco(sources.data, split) + pedestrians(sources.data, split):
        for head in (head for head in scene.heads if head.pans and head.height >= MIN_HEAD_PX):
            crop, portrait = (
                scene.pyramid.cut(turned_window(head.centre, head.height / head_px, side, 0, False))
                for head_px, side in ((CROP_HEAD_PX, CROP_PX), (PORTRAIT.head_px, PORTRAIT.size[0]))
            )
            (reading,) = cnn.read([HeadCrop(unknown_ray, crop, CENTRED)])
            pans = circular.normalise(reading.likelihood * pan_weights(head.pans, head.pan_doubt))
            if circular.spread(pans, pan := circular.best_guess(pans)) < MAX_PAN_DOUBT:
                yield portrait, pan
