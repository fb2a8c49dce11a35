"""A run's errors against its reference, as plots."""

import numpy as np
from matplotlib.axes import Axes

from headpose_ros.evaluation.metrics import Score, share_within
from headpose_ros.evaluation.study import GROUPINGS, Study
from headpose_ros.report.markup import Html, new_figure, picture, short, table, tag
from headpose_ros.report.roster import MAX_PEOPLE

BLUE = "#3d7ab8"
MAX_LINES = 50


def accuracy(study: Study) -> list[Html]:
    if study.score.yaw_error_deg is None:
        return [tag("p", "No head with a yaw in the reference was found.")]
    return [_errors(study), _groups(study), *(table(t[: MAX_LINES + 1]) for t in study.tables())]


def _errors(study: Study) -> Html:
    figure, (spread, calibration) = new_figure(2.9, columns=2)
    errors = np.degrees(study.heads["yaw_error"])
    errors = errors[~np.isnan(errors)]
    reach = max(5.0, float(np.percentile(np.abs(errors), 99)))
    spread.hist(errors.clip(-reach, reach), 41, range=(-reach, reach), color=BLUE)
    spread.set(title="Yaw error", xlabel="Result − reference (°)", ylabel="Heads")
    if study.score.yaw_bias_deg is not None:
        spread.axvline(study.score.yaw_bias_deg, color="k", lw=1)
        spread.set_title("Yaw error, and its bias")

    levels = np.linspace(0.05, 0.95, 19)
    held = np.array([share_within(study.heads, level) for level in levels], float)
    calibration.plot([0, 100], [0, 100], ":", color="grey")
    calibration.plot(100 * levels, 100 * held, ".-", color=BLUE)
    calibration.set(title="Calibration", xlabel="Interval (%)", ylabel="Holds the truth (%)")
    caption = "The outer bars take all larger errors. Below the diagonal, the result is too sure."
    return picture(figure, caption)


def _groups(study: Study) -> Html:
    groupings = {key: groups for key, groups in study.groups.items() if groups}
    height = 1.0 + 0.3 * min(MAX_PEOPLE, max(map(len, groupings.values())))
    figure, all_axes = new_figure(height, columns=len(groupings), sharex=True)
    for axes, (key, groups) in zip(all_axes, groupings.items(), strict=True):
        _bars(axes, dict(list(groups.items())[:MAX_PEOPLE]))
        unit = " (px)" if key == "head_px" else ""
        axes.set(title=GROUPINGS[key] + unit, xlabel="Mean yaw error (°)")
    return picture(figure, "With 95% confidence intervals. The tables give the shares found.")


def _bars(axes: Axes, groups: dict[str, Score]) -> None:
    figures = [(score.yaw_error_deg, score.yaw_error_margin_deg) for score in groups.values()]
    errors, margins = np.array(figures, float).T
    axes.barh(range(len(groups)), errors, xerr=margins, color=BLUE)
    axes.set_yticks(range(len(groups)), map(short, groups))
    axes.invert_yaxis()
