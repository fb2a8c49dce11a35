"""The peer: WHENet (Zhou and Gregson 2020), given the reference's head positions."""

import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from scipy.special import softmax

from benchmarks.data import Data, Take
from headpose_ros.arrays import Array, Image
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.head import HEAD_HEIGHT_M, STANDARD_CROP_HEADS
from headpose_ros.imaging.pyramid import Pyramid, Window
from headpose_ros.observations import SECOND
from headpose_ros.results.rows import PoseRow

SIDE = 224
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
PANS = -np.radians(np.arange(120) * 3 - 180)
"""Of its bins. Its yaw is positive to image-left."""
KAPPA = 6
MAX_INSTANTS = 100
"""Per recording, evenly spaced. It is slow, and has no memory that skipping could disturb."""


def _model_path(data: Data) -> Path:
    return data.folder.parent / "peers" / "whenet.onnx"


class Whenet:
    """Estimates the pan of a head with WHENet."""

    def __init__(self, data: Data) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(_model_path(data), options)

    def pan(self, crop: Image) -> float:
        rgb = (cv2.resize(crop, (SIDE, SIDE))[..., ::-1] / 255 - MEAN) / DEVIATION
        return angles.mean(PANS, softmax(self._logits(rgb.transpose(2, 0, 1)[None])))

    def call_ms(self, calls: int = 100) -> float:
        """Measures the CPU time of the network alone."""
        rgb = np.random.default_rng(0).normal(size=(1, 3, SIDE, SIDE)).astype(np.float32)
        self._logits(rgb)
        start = time.process_time()
        for _ in range(calls):
            self._logits(rgb)
        return 1000 * (time.process_time() - start) / calls

    def yaw_error_deg(self, take: Take) -> float:
        """Views are fused as the mode of a sum of von Mises bumps, frontal ones weighing most."""
        times = sorted({row.time_s for row in take.reference if not np.isnan(row.yaw)})
        chosen = {round(time_s, 2) for time_s in times[:: -(-len(times) // MAX_INSTANTS)]}
        wanted = defaultdict(list)
        for row in take.reference:
            if round(row.time_s, 2) in chosen and not np.isnan(row.yaw):
                wanted[round(row.time_s, 2)].append(row)
        votes: dict[PoseRow, Array] = defaultdict(lambda: np.zeros(circular.CLASSES))
        for frame in take.recording.frames():
            camera = take.recording.room.cameras[frame.camera]
            for row in wanted.get(round(frame.stamp_ns / SECOND, 2), ()):
                if camera.viewpoint.sees(row.position):
                    pan = self.pan(_standard_crop(frame.image, camera, row.position))
                    yaw = angles.azimuth(camera.position - row.position) + pan
                    bump = np.exp(KAPPA * np.cos(angles.difference(circular.ANGLES, yaw)))
                    votes[row] += (1.05 + np.cos(pan)) * bump
        errors = [angles.distance(circular.mode(vote), row.yaw) for row, vote in votes.items()]
        return float(np.degrees(np.mean(errors)))

    def _logits(self, rgb: Array) -> Array:
        (logits,) = self._session.run(["yaw"], {"rgb": np.ascontiguousarray(rgb, np.float32)})
        return np.asarray(logits[0])


def _standard_crop(image: Image, camera: Camera, position: Array) -> Image:
    offset = position - camera.position
    distance = np.linalg.norm(offset)
    radians_per_px = STANDARD_CROP_HEADS * HEAD_HEIGHT_M / distance / SIDE
    axes = camera.upright_axes(offset / distance) * radians_per_px
    return Pyramid(image).cut(Window(camera.project(position)[0], axes, SIDE))
