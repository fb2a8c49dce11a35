"""How each model is made: trained, calibrated on validation people, measured, and described."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from headpose_ros.estimation.estimator import confusion_file
from headpose_ros.files.output import require_writable, staged
from headpose_ros.models import Models, files_of, trained_earlier, write_card
from headpose_ros.settings import Alignment, Settings
from headpose_ros.training import cnn, ferns, finder, mlp
from headpose_ros.training.figures import estimator_figures, finder_figures
from headpose_ros.training.general_confusion import fit_general_matrix
from headpose_ros.training.sources import Sources

AVATARS = "Renderings of VALID avatars (Do et al. 2023; MIT)"
PANORAMAS = "Panoramas from Poly Haven (CC0)"
POINTING = "Pointing'04 persons 1 to 7 (Gourier, Hall and Crowley 2004; any use, with citation)"


@dataclass(frozen=True)
class Recipe:
    file: str
    purpose: str
    train: Callable[[Sources, Path], None]
    alignment: Alignment | None = None
    """That with which an estimator's errors are counted."""
    data: tuple[str, ...] = (AVATARS, PANORAMAS)


RECIPES = {
    "finder": Recipe("finder.onnx", "Marks heads of 10 to 28 px.", finder.train_network),
    "mlp": Recipe(
        "mlp.onnx", "Voit's pan and facial-view networks.", mlp.train_networks, Alignment.ELLIPSE
    ),
    "ferns": Recipe(
        "ferns.npz", "Benfold's colour-invariant ferns.", ferns.train_ferns, Alignment.ELLIPSE
    ),
    "cnn": Recipe(
        "cnn.onnx",
        "Pan around the full circle, tilt, and whether a crop is an unhidden head.",
        cnn.train_network,
        Alignment.FINDER,
        (AVATARS, PANORAMAS, POINTING),
    ),
}


def build(name: str, sources: Sources, out: Path) -> None:
    sources.cache.mkdir(parents=True, exist_ok=True)
    earlier = trained_earlier(out, name)
    require_writable(files_of(out, name), earlier=earlier)
    with staged(out, earlier=earlier) as stage:
        RECIPES[name].train(sources, stage / RECIPES[name].file)
        finish(name, sources, stage)


def finish(name: str, sources: Sources, folder: Path) -> None:
    """Adds the card, and an estimator's confusion matrix, to the weights in `folder`."""
    recipe = RECIPES[name]
    command = f"headpose train {name} --data DATA --out DIR --seed {sources.seed}"
    command += f" --scale {sources.scale:g}" * (sources.scale != 1)
    about = {"licence": "Apache-2.0", "data": recipe.data, "command": command}
    write_card(folder / recipe.file, **about)  # measuring needs a model that loads
    if recipe.alignment is None:
        figures = finder_figures(sources, Models(str(folder)))
    else:
        settings = Settings(alignment=recipe.alignment, models=str(folder))
        matrix = folder / confusion_file(name)
        views = fit_general_matrix(name, sources, settings, matrix)
        purpose = f"How {name} errs on the 5 validation avatars."
        write_card(matrix, purpose=purpose, **about, views=views)
        figures = estimator_figures(name, sources, settings)
    write_card(folder / recipe.file, purpose=recipe.purpose, **about, figures=figures)
