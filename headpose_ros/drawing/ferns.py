"""What the ferns make of a head, step by step (Benfold figure 3)."""

from collections.abc import Iterable

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.errors import InputError
from headpose_ros.estimation.ferns.ensemble import EQUAL_PRIORS, HYPOTHESES
from headpose_ros.estimation.ferns.estimator import (
    Analysis,
    FernEstimator,
    continuous_pan,
    load_ensemble,
)
from headpose_ros.estimation.ferns.segments import HEADS_ACROSS, SIDE, small_image
from headpose_ros.estimation.interface import standard_crop
from headpose_ros.models import Models
from headpose_ros.observations import HeadCrop
from headpose_ros.settings import Settings

TITLES = ("crop", "10 x 10", "segments", "structure", "with colour")
PANEL_PX, GAP_PX, TITLE_PX = 90, 4, 20
MAX_HEADS = 500
PAPER, INK = (255, 255, 255), (30, 30, 30)
SEGMENT_COLOURS = np.array(
    [(84, 1, 68), (135, 68, 65), (142, 120, 42), (132, 168, 34), (81, 209, 122), (37, 231, 253)]
)
LABEL_COLOURS = np.array([(235, 225, 215), (40, 60, 90), (140, 180, 240)])
"""Background, hair and skin."""


def explain(crops: Iterable[HeadCrop], settings: Settings) -> Image:
    """Draws what the ferns make of each head, in a row per head."""
    estimator = FernEstimator(load_ensemble(Models.of(settings)), settings.localise)
    rows = [_titles()]
    for crop in crops:
        if len(rows) > MAX_HEADS:
            raise InputError(f"a picture holds at most {MAX_HEADS} heads; give fewer images")
        rows.append(_row(crop, *estimator.analyse([crop])))
    return np.vstack(rows)


def _titles() -> Image:
    strip = np.full((TITLE_PX, len(TITLES) * (PANEL_PX + GAP_PX), 3), PAPER, np.uint8)
    for column, title in enumerate(TITLES):
        _write(strip, title, column * (PANEL_PX + GAP_PX) + 2, 14)
    return strip


def _row(crop: HeadCrop, analysis: Analysis) -> Image:
    ellipse = crop.ellipse.moved(*analysis.shift)
    panels = [
        standard_crop(crop.image, ellipse, PANEL_PX, HEADS_ACROSS),
        _enlarged(small_image(crop.image, ellipse)),
        _enlarged(SEGMENT_COLOURS[analysis.head.segments]),
        *(_labelling(analysis, priors) for priors in (EQUAL_PRIORS, analysis.priors)),
    ]
    margins = ((0, GAP_PX), (0, GAP_PX), (0, 0))
    return np.hstack([np.pad(panel, margins, constant_values=255) for panel in panels])


def _labelling(analysis: Analysis, priors: Array) -> Image:
    best = HYPOTHESES[analysis.search.hypotheses(priors).argmax()]
    panel = _enlarged(LABEL_COLOURS[best[analysis.head.segments]])
    panel[-13:, :34] = PAPER
    _write(panel, f"{np.degrees(continuous_pan(analysis.search.classes(priors))):+.0f}", 0, 88)
    return panel


def _enlarged(pixels: Array) -> Image:
    small = pixels.reshape(SIDE, SIDE, 3).astype(np.uint8)
    return cv2.resize(small, (PANEL_PX, PANEL_PX), interpolation=cv2.INTER_NEAREST)


def _write(image: Image, text: str, x: int, y: int) -> None:
    cv2.putText(image, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.4, INK, 1, cv2.LINE_AA)
