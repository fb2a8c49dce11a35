"""The printed patterns that cameras are calibrated on."""

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image

BOARD = cv2.aruco.CharucoBoard(
    (10, 7), 1.0, 0.75, cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_50)
)
MARKERS = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
MARKER_ID = 0
MARKER_CORNERS = np.array([[-0.5, 0.5, 0], [0.5, 0.5, 0], [0.5, -0.5, 0], [-0.5, -0.5, 0]])
"""In its own side lengths, in the detector's order. Its middle is the room's origin."""
A4_PX = (3508, 2480)
"""At 300 dots per inch."""
MIN_BOARD_CORNERS = 12


def board_picture() -> Image:
    return BOARD.generateImage(A4_PX, marginSize=120)


def marker_picture() -> Image:
    """Draws the marker with the white margin that detection needs, and the room's axes."""
    picture = np.pad(MARKERS.generateImageMarker(MARKER_ID, 1800), 300, constant_values=255)
    for text, place in (("+x", (2290, 1220)), ("+y", (1150, 80))):
        cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, 2, (110,), 4)
    return picture


def find_board(image: Image) -> tuple[Array, Array] | None:
    """Points on the board, and their pixels."""
    pixels, numbers, _, _ = cv2.aruco.CharucoDetector(BOARD).detectBoard(image)
    if numbers is None or len(numbers) < MIN_BOARD_CORNERS:
        return None
    if BOARD.checkCharucoCornersCollinear(numbers):
        return None
    return np.array(BOARD.getChessboardCorners())[numbers.ravel().astype(int)], pixels.reshape(
        -1, 2
    )


def find_marker(image: Image) -> Array | None:
    """Returns the pixels of the marker's four corners."""
    parameters = cv2.aruco.DetectorParameters()
    parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    corners, numbers, _ = cv2.aruco.ArucoDetector(MARKERS, parameters).detectMarkers(image)
    found = [] if numbers is None else numbers.ravel().tolist()
    return corners[found.index(MARKER_ID)].reshape(4, 2) if MARKER_ID in found else None
