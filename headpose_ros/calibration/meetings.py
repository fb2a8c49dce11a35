"""Finds which heads of several cameras are one, at many instants at once."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from headpose_ros.arrays import Array
from headpose_ros.calibration.mount import Reading, Rig
from headpose_ros.calibration.paths import LOG_SIZE, RAY, Heads, Paths
from headpose_ros.views.rays import ALONG_SHARE, GATE, squared_distance

YAW_SIGMA, WORST_YAW_COST = 0.5, 8.0
"""Radians. A face that is read backwards must not part two rays that meet exactly."""
WALKING_HEADS_PER_S = 2.0
SAME_PLACE_M, SAME_YAW = 0.2, np.radians(25)
"""Errors repeat while a head keeps its place and direction, so all that time counts once."""
INSTANT_S, MAX_INSTANTS = 0.2, 400
DOUBT_M = 0.06
"""About a ray of a camera that is calibrated."""


@dataclass(frozen=True, eq=False)
class Meetings:
    """Holds heads in the room, each with what every camera of a rig saw of it."""

    instants: Array
    times_s: Array
    points: Array
    faces: Array
    heads: Heads
    """Meetings × cameras."""

    def __getitem__(self, index: object) -> "Meetings":
        return Meetings(*(values[index] for values in vars(self).values()))

    def __len__(self) -> int:
        return len(self.instants)

    def shared(self) -> "Meetings":
        """Returns those that several cameras saw."""
        return self[self.heads.are_seen.sum(axis=1) > 1]

    def are_walking(self) -> Array:
        """Tells which heads cross some camera's view at a walking pace."""
        turn_rates = np.linalg.norm(self.heads.rates[..., RAY], axis=-1)
        paces = turn_rates / np.exp(self.heads.channels[..., LOG_SIZE])
        return np.asarray((self.heads.are_seen & (paces > WALKING_HEADS_PER_S)).any(axis=1))

    def weights(self) -> Array:
        faces = self.faces / np.abs(self.faces).clip(1e-9) / SAME_YAW
        return novelty(np.column_stack([self.points / SAME_PLACE_M, faces.real, faces.imag]))


def novelty(poses: Array) -> Array:
    """Returns what each row counts: one over the number of rows that are within 1 of it."""
    cells, cell_of, counts = np.unique(np.rint(3 * poses) / 3, False, True, True, axis=0)
    pairs = scipy.spatial.KDTree(cells).query_pairs(1, output_type="ndarray")
    near = counts + np.bincount(pairs.ravel(), counts[pairs[:, ::-1]].ravel(), len(cells))
    return np.asarray(1 / near[cell_of.ravel()])


def instants_of(rig: Rig, paths: Mapping[str, Paths]) -> Array:
    """Returns times of images by the room's clock, while several cameras, or all, were running."""
    own_s = [mount.room_time(paths[camera].times_s) for camera, mount in rig.items()]
    starts_s, ends_s = np.sort([times_s[[0, -1]] for times_s in own_s], axis=0).T
    times_s = np.sort(np.concatenate(own_s))
    times_s = times_s[(times_s >= starts_s[:2].max()) & (times_s <= ends_s[-2:].min() + INSTANT_S)]
    times_s = times_s[np.unique(np.floor(times_s / INSTANT_S + 1e-3), return_index=True)[1]]
    return np.asarray(times_s[:: len(times_s) // MAX_INSTANTS + 1])


def information(rays: Array, depths: Array, across_m: Array | float) -> Array:
    """Returns the inverse covariances of heads that are seen along these rays."""
    along = rays[..., :, None] * rays[..., None, :]
    thin, long = np.asarray(across_m) ** -2.0, (ALONG_SHARE * depths) ** -2.0
    return np.asarray(thin[..., None, None] * np.eye(3) + (long - thin)[..., None, None] * along)


def meetings_of(
    rig: Rig, paths: Mapping[str, Paths], times_s: Array, across_m: float = DOUBT_M
) -> Meetings:
    """Lets the cameras, in their order, join their heads to those of the earlier ones.

    `across_m` is the doubt about a ray. A head that joins none is a meeting of its own.
    """
    samples = [paths[camera].at(mount.own_time(times_s)) for camera, mount in rig.items()]
    crowd = _Crowd(len(rig))
    for index, (mount, heads) in enumerate(zip(rig.values(), samples, strict=True)):
        instants, slots = np.nonzero(heads.are_seen)
        reading = mount.read(heads.channels[instants, slots])
        crowd.add(index, instants, slots, mount.position, reading, across_m)
    of_cameras = [heads[crowd.instants, crowd.slots[:, i]] for i, heads in enumerate(samples)]
    channels, rates, numbers = (
        np.stack([getattr(heads, name) for heads in of_cameras], axis=1)
        for name in ("channels", "rates", "paths")
    )
    heads = Heads(channels, rates, np.where(crowd.slots < 0, np.nan, numbers))
    meetings = Meetings(
        crowd.instants, times_s[crowd.instants], crowd.points(), crowd.mean_faces(), heads
    )
    return meetings[np.argsort(crowd.instants, kind="stable")]


def pairs_at_one_instant(first: Array, second: Array) -> tuple[Array, Array]:
    """Returns all pairs of indices at which two lists of instants agree. The second is sorted."""
    starts, ends = (np.searchsorted(second, first, side) for side in ("left", "right"))
    counts = ends - starts
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.repeat(np.arange(len(first)), counts), np.repeat(starts, counts) + within


class _Crowd:
    """The meetings so far, as Gaussians in information form."""

    def __init__(self, cameras: int) -> None:
        self.instants, self.slots = np.zeros(0, int), np.zeros((0, cameras), int)
        self._matrices, self._vectors = np.zeros((0, 3, 3)), np.zeros((0, 3))
        self._faces = np.zeros(0, complex)

    def points(self) -> Array:
        return np.asarray(np.linalg.solve(self._matrices, self._vectors[..., None])[..., 0])

    def mean_faces(self) -> Array:
        return np.asarray(self._faces / (self.slots >= 0).sum(axis=1))

    def add(
        self, camera: int, instants: Array, slots: Array, eye: Array, seen: Reading, across_m: float
    ) -> None:
        points = eye + seen.rays * seen.depths[:, None]
        matrices = information(seen.rays, seen.depths, across_m)
        old, new = pairs_at_one_instant(self.instants, instants)
        spreads = np.linalg.inv(self._matrices)[old] + np.linalg.inv(matrices)[new]
        turns = np.angle(self._faces[old] * seen.faces[new].conj())
        costs = squared_distance(self.points()[old] - points[new], spreads)
        costs += np.minimum((turns / YAW_SIGMA) ** 2, WORST_YAW_COST)
        is_chosen = _is_least(costs, old) & _is_least(costs, new) & (costs < GATE)

        owners = np.full(len(instants), -1)
        owners[new[is_chosen]] = old[is_chosen]
        is_alone = owners < 0
        owners[is_alone] = len(self.instants) + np.arange(count := int(is_alone.sum()))
        self.instants = np.append(self.instants, instants[is_alone])
        self.slots = _grown(self.slots, count, -1)
        self._matrices, self._vectors, self._faces = (
            _grown(values, count, 0) for values in (self._matrices, self._vectors, self._faces)
        )
        self.slots[owners, camera] = slots
        self._matrices[owners] += matrices
        self._vectors[owners] += (matrices @ points[..., None])[..., 0]
        self._faces[owners] += seen.faces


def _is_least(costs: Array, groups: Array) -> Array:
    least = np.full(groups.max(initial=0) + 1, np.inf)
    np.minimum.at(least, groups, costs)
    return np.asarray(costs == least[groups])


def _grown(values: Array, count: int, fill: int) -> Array:
    return np.concatenate([values, np.full((count, *values.shape[1:]), fill, values.dtype)])
