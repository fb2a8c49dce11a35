"""How each model is made: trained, calibrated on validation people, measured, and described."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from headpose_ros.estimation.estimator import confusion_file
from headpose_ros.files.output import require_writable, staged
from headpose_ros.models import NAMES, Models, files_of, trained_earlier, write_card
from headpose_ros.settings import Alignment, Settings
from headpose_ros.training import backbone, cnn, ferns, finder, judge, mlp, resnet
from headpose_ros.training.figures import estimator_figures, extraction_figures
from headpose_ros.training.general_confusion import fit_general_matrix
from headpose_ros.training.sources import Sources

RENDERED = (
    "Renderings of VALID avatars (Do et al. 2023; MIT) with MakeHuman's hair (CC0)",
    "Panoramas from Poly Haven (CC0)",
)
SCENES = (
    "379 photographs of COCO 2017 (Lin et al. 2014; CC BY 2.0 or no known restrictions; "
    "annotations CC BY 4.0)",
    "1,244 pedestrians of PA-100K (Liu et al. 2017; CC BY 4.0), their heads model-labelled",
)
POINTING = "Pointing'04 persons 1 to 7 (Gourier, Hall and Crowley 2004; any use, with citation)"
RESNET = f"{resnet.PRETRAINED} (Wightman et al. 2021; Apache-2.0), pretrained on ImageNet"
DINOV2 = f"{backbone.PRETRAINED} (Oquab et al. 2023; Apache-2.0), unchanged but for its 8 bits"
LABELLED = "The real heads' masks and rough pans are model-labelled, by the cnn and a segmenter on"


@dataclass(frozen=True)
class Recipe:
    """How one model is trained, and what its card says."""

    file: str
    purpose: str
    train: Callable[[Sources, Path], None]
    data: tuple[str, ...]
    alignment: Alignment | None = None
    """That with which an estimator's errors are counted."""


OF_PAPERS = (*RENDERED, *SCENES, POINTING, f"{LABELLED} {RESNET}")
RECIPES = {
    "finder": Recipe(
        "finder.onnx",
        "Marks heads of 10 to 28 px.",
        finder.train_network,
        (*RENDERED, *SCENES, POINTING, "Further heads in COCO are model-labelled, by the judge"),
    ),
    "backbone": Recipe(
        "backbone.onnx", "The frozen features that the judge reads.", backbone.convert, (DINOV2,)
    ),
    "judge": Recipe(
        "judge.onnx",
        "Tells the finder's marks on heads from those on other things.",
        judge.train_network,
        (*RENDERED, *SCENES, POINTING, DINOV2),
    ),
    "cnn": Recipe(
        "cnn.onnx",
        "Pan around the full circle, tilt, roll, and whether a crop is an unhidden head.",
        cnn.train_network,
        (*RENDERED, *SCENES, POINTING),
        Alignment.FINDER,
    ),
    "mlp": Recipe(
        "mlp.onnx",
        "Voit's pan and facial-view networks.",
        mlp.train_networks,
        OF_PAPERS,
        Alignment.ELLIPSE,
    ),
    "ferns": Recipe(
        "ferns.npz",
        "Benfold's colour-invariant ferns.",
        ferns.train_ferns,
        OF_PAPERS,
        Alignment.ELLIPSE,
    ),
}


def build(name: str, sources: Sources, out: Path) -> None:
    """Trains one model into `out`. It builds on the others there, or else on the shipped ones."""
    if any((out / other).exists() for other in NAMES):
        sources = replace(sources, models=Models(str(out)))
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
    if sources.scale != 1:
        command += f" --scale {sources.scale:g}"
    about = {"licence": "Apache-2.0", "data": recipe.data, "command": command}
    write_card(folder / recipe.file, **about)  # measuring needs a model that loads
    if name == "backbone":
        figures = []  # those of the judge stand for both
    elif recipe.alignment is None:
        figures = extraction_figures(name, sources, Settings(models=str(folder)))
    else:
        settings = Settings(alignment=recipe.alignment, models=str(folder))
        matrix = folder / confusion_file(name)
        views = fit_general_matrix(name, sources, settings, matrix)
        purpose = f"How {name} errs on the validation people."
        write_card(matrix, purpose=purpose, **about, views=views)
        figures = estimator_figures(name, sources, settings)
    write_card(folder / recipe.file, purpose=recipe.purpose, **about, figures=figures)
