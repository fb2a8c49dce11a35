"""The real training data in miniature: its tables and folders, with frames of the walkers."""

import cv2
import numpy as np
from support import WALKERS

from headpose_ros.recordings.recording import open_recording
from headpose_ros.results.tables import read_rows

SPLITS = ["train", "train", "train", "test"]


def write_photographs(folder):
    recording = open_recording(WALKERS, cameras=["southwest"])
    camera, image = recording.room.cameras["southwest"], next(recording.frames()).image
    rows = [row for row in read_rows(WALKERS / "reference.csv") if row.time_s == 0]
    nearest = min(rows, key=lambda row: np.linalg.norm(row.position - camera.position))
    x, y = camera.project(nearest.position)[0].round().astype(int)
    height = 0.23 * camera.lens.matrix[1, 1] / np.linalg.norm(nearest.position - camera.position)

    def table(name, header, lines):
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join([header, *lines]))

    for name, columns, label in [
        ("coco", "pan_deg,pan_from", "20,face_keypoints"),
        ("pa100k", "body_view", "side"),
    ]:
        files = [f"{index}.jpg" for index in range(len(SPLITS))]
        heads = [f"{file},{x},{y},{height},{label}" for file in files]
        table(f"scenes/{name}/heads.csv", f"file,cx,cy,height_px,{columns}", heads)
        table(f"scenes/{name}/ignore.csv", "file,left,top,right,bottom", ["0.jpg,0,0,99,99"])
        table(
            f"scenes/{name}/images.csv",
            "file,split",
            map(",".join, zip(files, SPLITS, strict=True)),
        )
        for file in files:
            cv2.imwrite(str(folder / "scenes" / name / file), image)

    crop = f"../../scenes/coco/0.jpg,{x},{y},{1.43 * height},0,0"
    header = "file,crop_cx,crop_cy,crop_px,pan_deg,tilt_deg,person"
    table("heads/pointing04/labels.csv", header, [f"{crop},{person}" for person in (1, 8)])
    table("heads/london/labels.csv", "file,person,pan_deg,ethnicity", ["a.png,1,0,white"])
    side = round(1.43 * height)
    cut = cv2.getRectSubPix(image, (side, side), (float(x), float(y)))
    cv2.imwrite(str(folder / "heads" / "london" / "a.png"), cut)
