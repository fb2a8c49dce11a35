"""The room that a body takes: what it hides, and where no other head can be."""

import numpy as np

from headpose_ros.arrays import Array

HEAD_RADIUS_M = 0.1
BODY_RADIUS_M = 0.17
BODY_PARTS = np.array([[0.0, HEAD_RADIUS_M], [0.35, BODY_RADIUS_M], [0.6, BODY_RADIUS_M]])
"""A person as spheres: metres below the head, and radius."""
SAME_PLACE_M, TORSO_RADIUS_M, TORSO_LENGTH_M = 0.17, 0.3, 0.8


def hidden_shares(cameras: Array, heads: Array, is_solid: Array | bool = True) -> Array:
    """Returns how far someone else stands in front of each of N × 3 heads, from 0 to 1.

    The result is N for one camera's position, and C × N for C × 3 of them. Only those that
    are solid hide others.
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
    in_front = (
        (along > 0) & (along < depths) & (is_solid & ~np.eye(len(heads), dtype=bool))[..., None]
    )
    return np.asarray((cover * in_front).max(axis=(-2, -1), initial=0))


def is_in_a_body(heads: Array, ranks: Array, is_new: Array) -> Array:
    """Tells for N × 3 heads whether one of a higher, positive rank has the place.

    Known people may come as close as heads can. A new head has to be clear of the whole torso.
    """
    offsets = heads - heads[:, None]
    apart, drop = np.hypot(offsets[..., 0], offsets[..., 1]), offsets[..., 2]
    is_under = (drop > SAME_PLACE_M) & (drop < TORSO_LENGTH_M) & (apart < TORSO_RADIUS_M)
    nearest = np.where(is_new, TORSO_RADIUS_M, SAME_PLACE_M)[:, None]
    is_beside = (np.hypot(apart, drop) < nearest) & (ranks > ranks[:, None])
    return np.asarray(((is_under & is_new[:, None] | is_beside) & (ranks > 0)).any(axis=1))


def passing_distances(cameras: Array, heads: Array, people: Array) -> Array:
    """Returns C × N × P: how far each camera's ray through each head passes from each person."""
    to_heads, to_people = heads - cameras[:, None], people - cameras[:, None]
    along = (
        to_heads / np.linalg.norm(to_heads, axis=-1, keepdims=True) @ to_people.transpose(0, 2, 1)
    )
    return np.asarray(np.sqrt(np.abs((to_people**2).sum(axis=-1)[:, None] - along.clip(0) ** 2)))
