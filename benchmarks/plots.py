"""The manual's plots."""

import numpy as np
from matplotlib.figure import Figure

from benchmarks.report import IMAGES
from headpose_ros.arrays import Array
from headpose_ros.geometry import angles


def benfold(
    pans: Array, track: Array, by_shift: dict[float, float], by_scale: dict[float, float]
) -> None:
    """Draws Benfold's figures.

    The rows of `pans` and `track`: truth, structure alone, with colour, with the HMM.
    """
    figure = Figure(figsize=(10, 5.5), layout="constrained")
    axes = figure.subplot_mosaic([["track"] * 3, ["errors", "shift", "scale"]])

    truth, _, unfiltered, filtered = np.degrees(track)
    axes["track"].plot(unfiltered, ".", color="0.7", markersize=4, label="unfiltered")
    axes["track"].plot(filtered, ".", color="tab:blue", markersize=4, label="with the HMM")
    axes["track"].plot(truth, ".", color="black", markersize=2, label="truth")
    axes["track"].set(xlabel="Image of one head", ylabel="Pan (°)", yticks=range(-180, 181, 90))
    axes["track"].legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)

    axes["errors"].hist(np.degrees(angles.distance(pans[3], pans[0])), range(0, 181, 10))
    axes["errors"].set(xlabel="Error with colour and HMM (°)", ylabel="Heads")
    labels = {"shift": "Shift of the crop (of 10 px)", "scale": "Size of the crop"}
    for (name, label), errors in zip(labels.items(), (by_shift, by_scale), strict=True):
        axes[name].plot(list(errors), list(errors.values()), "o-")
        axes[name].set(xlabel=label, ylabel="Mean error, structure alone (°)", ylim=(0, 90))
    figure.savefig(IMAGES / "benfold.png", dpi=90)
