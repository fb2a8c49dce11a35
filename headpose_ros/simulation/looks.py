"""Changes to an avatar's appearance, so that two dozen people can stand for everyone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.simulation.headwear import brim, dome
from headpose_ros.simulation.mesh import Mesh

Vector = tuple[float, ...]
KEEP: Vector = (0.0, 0.0, 0.0, 0.0)
"""A dye is blue, green, red and strength. This one has none."""
NO_HEADWEAR: Vector = (1.0, 1.0, 1.0, 1.0)
DARKEST_SKIN, LIGHTEST_SKIN = np.array([0.11, 0.15, 0.23]), np.array([0.72, 0.78, 0.95])
HAIR_COLOURS = {  # BGR: share of people
    (0.05, 0.05, 0.06): 0.33,
    (0.09, 0.12, 0.17): 0.27,
    (0.16, 0.25, 0.37): 0.15,
    (0.38, 0.58, 0.72): 0.11,
    (0.12, 0.25, 0.55): 0.04,
    (0.42, 0.43, 0.45): 0.06,
    (0.78, 0.79, 0.80): 0.04,
}
FAIR_HAIR = np.array([0.42, 0.58, 0.74])
TWO_TONE_SHARE, HAT_ON_HAIR_SHARE = 0.17, 0.07
MASK_COLOURS = (0.9, 0.8, 0.65), (0.9, 0.9, 0.9), (0.08, 0.08, 0.08)
HAT = [0.03, 0.01, -0.03, 1.0], [0.06, 0.04, 0.03, 1.2]
HOOD = [0.04, -0.2, -0.2, 0.7], [0.07, -0.15, -0.15, 1.0]
STYLES = {  # share of people, and the range of `Look.headwear_edge`
    "own": (0.28, NO_HEADWEAR, NO_HEADWEAR),
    "short": (0.17, [0.025, -0.015, -0.08, 0.8], [0.085, 0.04, -0.03, 1.2]),
    "long": (0.08, [0.025, -0.2, -0.26, 0.65], [0.08, -0.05, -0.1, 1.3]),
    "hairdo": (0.32, NO_HEADWEAR, NO_HEADWEAR),
    "hat": (0.04, *HAT),
    "cap": (0.06, [0.045, 0.03, -0.01, 1.0], [0.052, 0.045, 0.03, 1.2]),
    "hood": (0.02, *HOOD),
    "scarf": (0.03, *HOOD),
}
BRIMS = {(-75, 75, 0.075): 0.72, (105, 255, 0.075): 0.08, (-180, 180, 0.05): 0.2}
"""A peak, a peak worn backwards, and a brim all round, with their shares."""


@dataclass(frozen=True)
class Look:
    """How an avatar is restyled. The default leaves it as it is."""

    wears: tuple[Mesh, ...] = ()
    """Added hair and hats."""
    keeps_wig: bool = True
    """Whether the avatar's own hair is drawn. The other fields are the shaders' uniforms."""
    skin_dye: Vector = KEEP
    hair_dye: Vector = KEEP
    tips_dye: Vector = KEEP
    tips_edge: Vector = (0.0, 0.01, 0.0)
    """In metres: the height above the ears at which the tips begin, its blur, and its streaks."""
    top_dye: Vector = KEEP
    pattern_dye: Vector = KEEP
    trouser_dye: Vector = KEEP
    pattern_scale: Vector = (0.0, 0.0, 0.0)
    """Radians per metre of the stripes, checks or blotches on the top."""
    hat_dye: Vector = KEEP
    mask_dye: Vector = KEEP
    scarf: float = 0.0
    """At 1, the hat's cloth also wraps the ears, the chin and the neck."""
    headwear_edge: Vector = NO_HEADWEAR
    """Where added hair or a hat ends: metres above the ears in front, at the sides and behind,
    then the azimuth at which the front becomes the side."""
    head_shape: Vector = (1.0, 1.0, 1.0)
    headwear_shape: Vector = (1.0, 1.0, 1.0)
    hairline: float = 1.0
    """Hair further forward than this many metres from the ears has fallen out."""
    beard: float = 0.0
    glasses: float = 0.0
    """Up to 1 the strength of the frames; from 1 to 2 the lenses darken too."""
    eye_shadow: float = 0.25
    gloss: float = 0.05

    def uniforms(self) -> dict[str, object]:
        return {
            name: value for name, value in vars(self).items() if name not in ("wears", "keeps_wig")
        }


def random_look(rng: np.random.Generator, hairdos: Sequence[Mesh] = ()) -> Look:
    """Draws skin, hair, headwear and clothes, with some of the `hairdos` among them."""

    def sometimes(share: float, low: float, high: float, otherwise: float = 0.0) -> float:
        return rng.uniform(low, high) if rng.random() < share else otherwise

    skin = DARKEST_SKIN + (LIGHTEST_SKIN - DARKEST_SKIN) * rng.random() ** 1.1
    hair = rng.choice(list(HAIR_COLOURS), p=list(HAIR_COLOURS.values())) * rng.uniform(0.7, 1.3)
    style = rng.choice(list(STYLES), p=[share for share, _, _ in STYLES.values()])
    mask = np.array([*MASK_COLOURS, _cloth(rng)])[rng.integers(len(MASK_COLOURS) + 1)]
    return Look(
        wears=_headwear(rng, style, hairdos),
        keeps_wig=style != "scarf" and not (style == "hairdo" and hairdos),
        skin_dye=(*skin * rng.normal(1, 0.04, 3), float(rng.random() < 0.75)),
        hair_dye=(*hair * rng.normal(1, 0.05, 3), 1.0),
        top_dye=(*_cloth(rng), float(rng.random() < 0.85)),
        pattern_dye=(*_cloth(rng), sometimes(0.35, 0.5, 1)),
        trouser_dye=(*_cloth(rng), float(rng.random() < 0.7)),
        pattern_scale=tuple(rng.uniform(15, 130, 3) * (rng.random(3) < [0.4, 0.4, 0.85])),
        hat_dye=(*_cloth(rng), float(style in ("hat", "cap", "hood", "scarf"))),
        mask_dye=(*mask, float(rng.random() < 0.09)),
        scarf=float(style == "scarf"),
        headwear_edge=tuple(rng.uniform(*STYLES[style][1:])),
        head_shape=tuple(rng.normal([1, 0.98, 1], [0.05, 0.05, 0.035])),
        headwear_shape=tuple(rng.normal(1, 0.025, 3) * (1 + sometimes(0.3, 0, 0.16))),
        hairline=sometimes(0.15, -0.14, 0.07, otherwise=1.0),
        beard=sometimes(0.22, 0.2, 1),
        glasses=sometimes(0.25, 0.4, 1.3),
        eye_shadow=rng.uniform(0, 0.6),
        gloss=rng.uniform(0, 0.25),
    )


def training_look(rng: np.random.Generator, hairdos: Sequence[Mesh]) -> Look:
    """Adds what passes for a face from behind: fair hair under dark roots, or under a hat."""
    look, chance = random_look(rng, hairdos), rng.random()
    fair = FAIR_HAIR * rng.uniform(0.45, 1.25) * rng.normal(1, 0.08, 3)
    if chance < TWO_TONE_SHARE:
        edge = rng.uniform([-0.08, 0.01, 0], [0.09, 0.07, 0.06])
        return replace(look, tips_dye=(*fair, rng.uniform(0.6, 1)), tips_edge=tuple(edge))
    if chance < TWO_TONE_SHARE + HAT_ON_HAIR_SHARE:
        return replace(
            look,
            wears=_headwear(rng, rng.choice(["hat", "cap"]), ())
            + _headwear(rng, "hairdo", hairdos),
            keeps_wig=False,
            hair_dye=(*fair, 1.0) if rng.random() < 0.5 else look.hair_dye,
            hat_dye=(*_cloth(rng), 1.0),
            scarf=0.0,
            headwear_edge=tuple(rng.uniform(*HAT)),
        )
    return look


def shaved_look(rng: np.random.Generator) -> Look:
    """Draws a bald or close-cropped head, on which only the features tell front from back."""
    skin = DARKEST_SKIN + (LIGHTEST_SKIN - DARKEST_SKIN) * rng.random() ** 2
    skin = skin * rng.normal(1, 0.04, 3)
    stubble = skin + (np.array([0.06, 0.06, 0.07]) - skin) * rng.uniform(-0.15, 0.8)
    return replace(
        random_look(rng),
        wears=(),
        keeps_wig=False,
        scarf=0.0,
        skin_dye=(*skin, 1.0),
        hair_dye=(*stubble, 1.0),
        gloss=rng.uniform(0.05, 0.7),
    )


def _cloth(rng: np.random.Generator) -> Array:
    saturation = rng.random() ** 1.5
    return np.asarray(rng.uniform(0.2, 1) ** 2 * (1 - saturation * rng.random(3) ** 0.7))


def _headwear(rng: np.random.Generator, style: str, hairdos: Sequence[Mesh]) -> tuple[Mesh, ...]:
    if style == "hairdo" and hairdos:
        lengths = np.array([np.ptp(hairdo.positions[:, 2]) for hairdo in hairdos])
        return (hairdos[rng.choice(len(hairdos), p=lengths / lengths.sum())],)  # avatars lack long
    if style == "cap":
        return dome(), brim(*rng.choice(list(BRIMS), p=list(BRIMS.values())))
    return () if style in ("own", "hairdo") else (dome(),)
