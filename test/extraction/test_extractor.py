from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support import FRAME_NS, WALKERS

from headpose_ros.errors import InputError
from headpose_ros.extraction.appearance import appearances
from headpose_ros.extraction.budget import JUDGE_TILES, TILES_PER_S
from headpose_ros.extraction.extractor import HeadExtractor
from headpose_ros.extraction.finder import Finder
from headpose_ros.extraction.judge import Judge, body_window
from headpose_ros.extraction.search import Search
from headpose_ros.extraction.tiles import tiles_of
from headpose_ros.extraction.track import Track
from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.geometry.head import CROP_HEAD_PX
from headpose_ros.geometry.lens import Lens
from headpose_ros.imaging.pyramid import Pyramid, Window
from headpose_ros.models import Models
from headpose_ros.observations import SECOND, Frame, HeadPosition
from headpose_ros.recordings.recording import open_recording
from headpose_ros.results.tables import read_rows
from headpose_ros.room.feeds import Feed
from headpose_ros.settings import Settings


@pytest.fixture(scope="module")
def scene():
    """A camera, its first image, and the largest head in it."""
    demo = open_recording(WALKERS, cameras=["southwest"])
    camera = demo.room.cameras["southwest"]
    heads = [row.position for row in read_rows(WALKERS / "reference.csv") if row.time_s == 0]
    nearest = min(
        filter(camera.viewpoint.sees, heads), key=lambda p: np.linalg.norm(p - camera.position)
    )
    return camera, next(demo.frames()).image, nearest


def extracted(camera, image, given=None):
    return (
        HeadExtractor(Feed.of(camera), Settings())
        .extract(Frame(camera.name, 0, image), given)
        .heads
    )


def on_ray(crops, camera, head):
    miss = [np.linalg.norm(np.cross(crop.sighting.ray, head - camera.position)) for crop in crops]
    assert min(miss, default=1) < 0.06
    return crops[np.argmin(miss)]


@pytest.mark.parametrize("head_px", [10, 14, 30, 70, 140, 250])
def test_heads_of_every_size_are_found_and_measured(scene, head_px):
    camera, image, head = scene
    distance = np.linalg.norm(head - camera.position)
    zoom = head_px / (0.23 / distance * camera.lens.matrix[0, 0])
    shift = np.array([320, 200]) - zoom * camera.project(head)[0]
    change = np.array([[zoom, 0, shift[0]], [0, zoom, shift[1]], [0, 0, 1]])
    smooth = cv2.GaussianBlur(image, (0, 0), 0.3 / zoom)
    zoomed = replace(camera, lens=replace(camera.lens, matrix=change @ camera.lens.matrix))
    crop = on_ray(extracted(zoomed, cv2.warpAffine(smooth, change[:2], camera.size)), camera, head)
    assert crop.sighting.angular_size == pytest.approx(0.23 / distance, rel=0.25)


def test_a_camera_on_its_side_gives_the_same_upright_crop(scene):
    camera, image, head = scene
    roll = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1.0]])
    (fx, _, cx), (_, fy, cy), _ = camera.lens.matrix
    rolled = replace(
        camera,
        lens=replace(
            camera.lens,
            size=camera.size[::-1],
            matrix=np.array([[fy, 0, camera.size[1] - 1 - cy], [0, fx, cx], [0, 0, 1]]),
        ),
        placement=Placement(roll @ camera.rotation, roll @ camera.placement.translation),
    )
    upright = on_ray(extracted(camera, image), camera, head)
    turned = on_ray(extracted(rolled, cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE)), rolled, head)
    assert cv2.absdiff(upright.image, turned.image).mean() < 5


def test_someone_who_never_moves_keeps_their_track(scene):
    camera, image, head = scene
    extractor = HeadExtractor(Feed.of(camera), Settings())
    frames = (Frame(camera.name, n * 5 * FRAME_NS, image) for n in range(60))
    tracks = {on_ray(extractor.extract(f).heads, camera, head).sighting.track for f in frames}
    assert len(tracks) == 1


def test_someone_who_appears_is_found_within_a_second(scene):
    camera, image, head = scene
    extractor, empty = HeadExtractor(Feed.of(camera), Settings()), image.copy()
    cv2.circle(empty, camera.project(head)[0].astype(int).tolist(), 60, (128, 128, 128), cv2.FILLED)
    frames = (Frame(camera.name, n * FRAME_NS, image if n >= 10 else empty) for n in range(25))
    results = list(map(extractor.extract, frames))
    assert len(results[-1].heads) > len(results[9].heads)
    on_ray(results[-1].heads, camera, head)


def test_given_positions_replace_the_finder(scene):
    camera, image, head = scene
    given = [HeadPosition(7, head), HeadPosition(8, 2 * camera.position)]
    (crop,) = extracted(camera, image, given)
    assert crop.sighting.given is given[0]
    assert extracted(camera, image, given=[]) == ()


def test_an_image_of_another_shape_is_refused_with_both_sizes(scene):
    camera, image, _ = scene
    with pytest.raises(InputError, match=r"640×360.*640×480"):
        extracted(camera, image[:360])


def test_appearance_comes_from_the_clothes_and_never_from_the_face(scene):
    camera, image, head = scene
    ray = (head - camera.position) / np.linalg.norm(head - camera.position)
    size = 0.23 / np.linalg.norm(head - camera.position)
    window = Window(camera.project(head)[0], camera.upright_axes(ray) * size / CROP_HEAD_PX, 64)

    def painted(drop_m, radius_m):
        centre = camera.project(head - [0, 0, drop_m])[0].round().astype(int).tolist()
        radius = int(radius_m / 0.23 * window.step * CROP_HEAD_PX)
        pyramid = Pyramid(cv2.circle(image.copy(), centre, radius, (0, 255, 0), -1))
        return appearances(pyramid, camera, [(ray, size, window)])[0]

    plain = painted(9, 0)
    assert painted(0.045, 0.075) == pytest.approx(plain, nan_ok=True)
    assert np.nanmax(np.abs(painted(0.4, 0.1) - plain)) > 0.5


def test_without_remember_s_there_is_no_appearance(scene):
    camera, image, _ = scene
    for remember_s in (0, 60):
        extractor = HeadExtractor(Feed.of(camera), Settings(remember_s=remember_s))
        crops = extractor.extract(Frame(camera.name, 0, image)).heads
        assert {crop.sighting.appearance is None for crop in crops} == {remember_s == 0}


def likely_tracks(crops):
    """Doubtful candidates come and go, for fusion to weigh."""
    return {crop.sighting.track for crop in crops.heads if crop.sighting.probability > 0.5}


def test_switching_the_lights_loses_nobody_and_adds_nobody(scene):
    camera, image, _ = scene
    extractor = HeadExtractor(Feed.of(camera), Settings())
    frames = (Frame(camera.name, n * 3 * FRAME_NS, image // (1 + n // 20)) for n in range(40))
    tracks = [likely_tracks(extractor.extract(frame)) for frame in frames]
    assert len(tracks[19]) >= 3
    assert tracks[-1] == tracks[19]


def test_ten_minutes_of_sitting_still_change_nothing(scene):
    camera, image, _ = scene
    extractor = HeadExtractor(Feed.of(camera), Settings())
    frames = (Frame(camera.name, n * SECOND // 2, image) for n in range(1200))
    tracks = [likely_tracks(extractor.extract(frame)) for frame in frames]
    assert len(tracks[20]) >= 3
    assert tracks[-1] == tracks[20]


def test_a_head_that_fills_a_large_image_is_found(scene):
    camera, image, head = scene
    side = round(1.5 * 0.23 / np.linalg.norm(head - camera.position) * camera.lens.matrix[0, 0])
    close_up = cv2.resize(
        cv2.getRectSubPix(image, (side, side), camera.project(head)[0].tolist()), (1200, 1200)
    )
    extractor = HeadExtractor(Feed("webcam", "").uncalibrated(), Settings())
    (crop,) = extractor.extract(Frame("webcam", 0, close_up)).heads
    assert extractor.camera.project(crop.sighting.ray)[0] == pytest.approx([600, 600], abs=160)


def test_the_judge_tells_heads_from_the_bodies_under_them(scene):
    camera, image, head = scene
    height = 0.23 / np.linalg.norm(head - camera.position) * camera.lens.matrix[0, 0]
    places = camera.project(head - np.outer([0, 0.5, 1, 1.4], [0, 0, 1]))
    of_head, *of_body = (
        Judge(Models()).log_odds(Pyramid(image).cut(body_window(place, height, np.eye(2))))
        for place in places
    )
    assert max(of_body) < 0 < 4 < of_head


def test_a_ceiling_camera_is_searched_every_way_round_and_a_corner_camera_one_way(scene):
    lens = replace(Lens.ideal((800, 800), 230), distortions=np.zeros(4), fisheye=True)
    ceiling = Camera("up", lens, Placement.looking_at(np.array([0, 0, 3.0]), np.zeros(3)))
    for camera, count in ((scene[0], 1), (ceiling, 4)):
        assert len({tuple(np.sign(t.axes).ravel()) for t in tiles_of(camera)}) == count


def test_a_still_room_costs_few_looks_and_a_head_that_leaves_is_gone_at_once(scene, monkeypatch):
    camera, image, head = scene
    extractor, empty = HeadExtractor(Feed.of(camera), Settings()), image.copy()
    cv2.circle(empty, camera.project(head)[0].astype(int).tolist(), 40, (128, 128, 128), cv2.FILLED)
    for n in range(60):
        before = extractor.extract(Frame(camera.name, n * FRAME_NS, image))
    windows, find = [], Finder.find
    monkeypatch.setattr(Finder, "find", lambda s, p, w: windows.extend(w) or find(s, p, w))
    for n in range(60, 360):
        extractor.extract(Frame(camera.name, n * FRAME_NS, image))
    assert 0 < len(windows) < 300 / 4
    after = extractor.extract(Frame(camera.name, 360 * FRAME_NS, empty))
    assert on_ray(before.heads, camera, head).sighting.track not in likely_tracks(after)


@pytest.fixture
def looks(monkeypatch):
    """Lists the nominal cost of each verdict and each search."""
    costs, ask, take = [], Judge.log_odds, Search.take
    monkeypatch.setattr(Judge, "log_odds", lambda s, i: costs.append(JUDGE_TILES) or ask(s, i))
    monkeypatch.setattr(Search, "take", lambda s, i: costs.append(s._costs[i]) or take(s, i))
    return costs


def test_the_judge_is_not_asked_again_about_what_stays_as_it_is(scene, monkeypatch):
    camera, image, _ = scene
    extractor, asked, submit = HeadExtractor(Feed.of(camera), Settings()), [], Track.submit
    monkeypatch.setattr(Track, "submit", lambda t, *more: asked.append(t) or submit(t, *more))
    for n in range(300):
        crops = extractor.extract(Frame(camera.name, n * 3 * FRAME_NS, image))
    assert max(Counter(asked).values()) <= 2
    assert max(crop.sighting.still_s for crop in crops.heads) == pytest.approx(60, abs=1)


def test_no_picture_makes_a_camera_spend_more_than_its_budget(scene, looks):
    camera, image, _ = scene
    extractor, rng = HeadExtractor(Feed.of(camera), Settings()), np.random.default_rng(0)
    for n in range(31):
        if n == 1:
            looks.clear()
        shaken = np.roll(image, rng.integers(400, size=2), axis=(0, 1))
        extractor.extract(Frame(camera.name, n * FRAME_NS, shaken))
    assert TILES_PER_S < sum(looks) <= 3 * TILES_PER_S


@pytest.mark.parametrize("gaps_s", [[0.7], [3], [0.07, 0.07, 1.5]])
def test_a_slow_or_uneven_camera_keeps_its_tracks_and_searches_little(scene, looks, gaps_s):
    camera, image, _ = scene
    extractor, stamps_s = HeadExtractor(Feed.of(camera), Settings()), np.cumsum(10 * gaps_s)
    first = likely_tracks(extractor.extract(Frame(camera.name, 0, image)))
    looks.clear()
    for n, stamp_s in enumerate(stamps_s):
        moved = np.roll(image, 2 * (n % 2), axis=1)
        assert (
            likely_tracks(extractor.extract(Frame(camera.name, round(stamp_s * SECOND), moved)))
            == first
        )
    assert sum(looks) < TILES_PER_S * stamps_s[-1] / 2


def test_a_head_in_an_ignored_polygon_is_left_out_and_the_others_stay(scene):
    camera, image, head = scene
    corners = camera.project(head)[0] + 25 * np.array([[-1, -1], [1, -1], [0, 1]])
    feed = replace(Feed.of(camera), ignore=(tuple(map(tuple, corners)),))
    crops = HeadExtractor(feed, Settings()).extract(Frame(camera.name, 0, image)).heads
    assert len(crops) == len(extracted(camera, image)) - 1
    assert all(
        np.linalg.norm(np.cross(c.sighting.ray, head - camera.position)) > 0.2 for c in crops
    )


def test_a_polygon_beyond_the_image_is_refused(scene):
    camera, image, _ = scene
    feed = replace(Feed.of(camera), ignore=(((900, 0), (1000, 0), (900, 100)),))
    with pytest.raises(
        InputError, match=r"ignore: what is marked .* outside the images of 640×480"
    ):
        HeadExtractor(feed, Settings()).extract(Frame(camera.name, 0, image))
