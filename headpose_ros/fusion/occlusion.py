"""The room that a body takes: what it hides, and where no other head can be."""

import numpy as np

from headpose_ros.arrays import Array

HEAD_RADIUS_M = 0.1
BODY_RADIUS_M = 0.17
BODY_PARTS = np.array([[0.0, HEAD_RADIUS_M], [0.35, BODY_RADIUS_M], [0.6, BODY_RADIUS_M]])
"""A person as spheres: metres below the head, and radius."""
PART_DROPS = BODY_PARTS[:, :1] * [0, 0, 1]


def hidden_shares(cameras: Array, heads: Array) -> Array:
    """Returns how far someone else stands in front of each of N × 3 heads, from 0 to 1.

    The result is N for one camera's position, and C × N for C × 3 of them.
    """
    return np.asarray(hiding(cameras, heads).max(axis=-1, initial=0))


def hiding(cameras: Array, heads: Array) -> Array:
    """Returns what `hidden_shares` does, with one more axis for the person who hides."""
    to_heads = heads - cameras[..., None, :]
    depths = np.sqrt((to_heads * to_heads).sum(axis=-1, keepdims=True))
    to_parts = to_heads - PART_DROPS.reshape(-1, *[1] * (to_heads.ndim - 1), 3)
    along = (to_heads / depths) @ to_parts.swapaxes(-1, -2)
    across = np.sqrt(np.abs((to_parts * to_parts).sum(axis=-1)[..., None, :] - along * along))
    # The head's own radius, as it appears at the distance of what hides it.
    radius = np.maximum(along, 1e-3) * (HEAD_RADIUS_M / depths)
    cover = 0.5 + (BODY_PARTS[:, 1].reshape(-1, *[1] * to_heads.ndim) - across) / (2 * radius)
    cover *= (along > 0) & (along < depths) & ~np.eye(len(heads), dtype=bool)
    return np.asarray(np.minimum(cover.max(axis=0, initial=0), 1))


def passing_distances(cameras: Array, heads: Array, people: Array) -> Array:
    """Returns C × N × P: how far each camera's ray through each head passes from each person."""
    to_heads, to_people = heads - cameras[:, None], people - cameras[:, None]
    along = (
        to_heads / np.linalg.norm(to_heads, axis=-1, keepdims=True) @ to_people.transpose(0, 2, 1)
    )
    return np.asarray(
        np.sqrt(np.abs((to_people**2).sum(axis=-1)[:, None] - np.maximum(along, 0) ** 2))
    )
