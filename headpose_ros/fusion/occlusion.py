"""How much people hide each other's heads."""

import numpy as np

from headpose_ros.arrays import Array

HEAD_RADIUS_M = 0.1
BODY_RADIUS_M = 0.17
BODY_PARTS = np.array([[0.0, HEAD_RADIUS_M], [0.35, BODY_RADIUS_M], [0.6, BODY_RADIUS_M]])
"""A person as spheres: metres below the head, and radius."""


def hidden_shares(cameras: Array, heads: Array) -> Array:
    """Returns how far someone else stands in front of each of N × 3 heads, from 0 to 1.

    The result is N for one camera's position, and C × N for C × 3 of them.
    """
    drops, radii = BODY_PARTS.T
    to_heads = heads - cameras[..., None, :]
    depths = np.linalg.norm(to_heads, axis=-1)[..., None, None]
    to_parts = to_heads[..., None, :] - drops[:, None] * [0, 0, 1]
    along = np.einsum("...hx,...opx->...hop", to_heads, to_parts) / depths
    across = np.sqrt(np.maximum(0, (to_parts**2).sum(axis=-1)[..., None, :, :] - along**2))
    # The head's own radius, as it appears at the distance of what hides it.
    radius = HEAD_RADIUS_M * np.maximum(along, 1e-3) / depths
    cover = np.clip((radii + radius - across) / (2 * radius), 0, 1)
    in_front = (along > 0) & (along < depths) & ~np.eye(len(heads), dtype=bool)[..., None]
    return np.asarray((cover * in_front).max(axis=(-2, -1), initial=0))
