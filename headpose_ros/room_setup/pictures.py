"""Pictures that show at a glance whether a calibration is right."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from headpose_ros.arrays import Image
from headpose_ros.drawing.heads import FloorPlan, draw_curve, write_label
from headpose_ros.geometry.camera import Camera
from headpose_ros.room.feeds import ros_name

GRID_REACH_M, GRID_STEP_M = 12, 0.1
GRID_COLOUR = (0, 230, 255)
AXES = {"x": (60, 60, 255), "y": (60, 220, 60), "z": (255, 140, 60)}
HEAD_LEVEL_M = 1.6
COVERAGE_COLOURS = np.array([(0, 0, 0), (30, 30, 110), (20, 95, 115), (50, 100, 30)], np.uint8)
MAP_PX = 720
COVERAGE_FILE = "coverage.png"


def check_pictures(cameras: Sequence[Camera], images: Mapping[str, Image]) -> dict[str, Image]:
    """Returns the map of coverage and each camera's image with its grid, by their file names."""
    grids = {
        f"{ros_name(camera.name)}_floor.jpg": floor_grid(images[camera.name], camera)
        for camera in cameras
        if camera.name in images
    }
    return {COVERAGE_FILE: coverage_map(cameras), **grids}


def floor_grid(image: Image, camera: Camera) -> Image:
    """Lines a metre apart on the floor, and the room's axes, a metre long."""
    picture, middle = image.copy(), np.round(camera.position) * [1, 1, 0]
    along = np.arange(-GRID_REACH_M, GRID_REACH_M, GRID_STEP_M)[:, None]
    for direction, across in (np.eye(3)[:2], np.eye(3)[1::-1]):
        for metres in range(-GRID_REACH_M, GRID_REACH_M + 1):
            draw_curve(
                picture, camera, middle + metres * across + along * direction, GRID_COLOUR, 1
            )
    for axis, (name, colour) in zip(np.eye(3), AXES.items(), strict=True):
        draw_curve(picture, camera, np.linspace(0, 1, 11)[:, None] * axis, colour, 3)
        if camera.viewpoint.sees(axis):
            write_label(picture, name, camera.project(axis)[0] + 6, colour)
    return picture


def coverage_map(cameras: Sequence[Camera]) -> Image:
    """Draws how many cameras see a standing person's head, wherever they stand."""
    ahead = np.array([camera.position + 3 * camera.rotation[2] for camera in cameras])
    plan = FloorPlan(cameras, ahead, (MAP_PX, MAP_PX))
    places = np.dstack([plan.places(), np.full((MAP_PX, MAP_PX), HEAD_LEVEL_M)])
    counts = np.sum([camera.viewpoint.covers(places) for camera in cameras], axis=0)
    picture = cv2.add(plan.draw([]), COVERAGE_COLOURS[np.minimum(counts, 3)])
    legend = f"Cameras that see a head at {HEAD_LEVEL_M} m: red 1, yellow 2, green 3 or more"
    write_label(picture, legend, np.array([8, 16]))
    return picture
