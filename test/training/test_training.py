import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from support import headpose

from headpose_ros.errors import InputError
from headpose_ros.estimation.cnn import input_slope
from headpose_ros.estimation.estimator import ESTIMATORS
from headpose_ros.estimation.interface import loose_crop, standard_crop
from headpose_ros.estimation.mlp import input_pattern
from headpose_ros.geometry import angles, circular
from headpose_ros.models import SHIPPED, Models
from headpose_ros.results.tables import TRUTH_COLUMNS, read_rows, write_rows
from headpose_ros.settings import Settings
from headpose_ros.training import backbone, resnet
from headpose_ros.training.cnn import PoseNetwork
from headpose_ros.training.loop import CHECKPOINT_STEPS, fit
from headpose_ros.training.mlp import VoitNetworks
from headpose_ros.training.own_room import split
from headpose_ros.training.pretrained import WEIGHTS_FILE
from headpose_ros.training.recipes import RECIPES
from headpose_ros.training.weights import load_weights


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """With random weights where the published ones would be fetched to."""
    folder = tmp_path_factory.mktemp("cache")
    for module, weights in ((resnet, random_resnet()), (backbone, random_dinov2())):
        (folder / module.PRETRAINED).mkdir(parents=True)
        save_file(weights, folder / module.PRETRAINED / WEIGHTS_FILE)
    return folder


def random_dinov2():
    """It has one layer."""
    width, layer = backbone.WIDTH, "encoder.layer.0."
    attention = ("attention.query", "attention.key", "attention.value", "output.dense")
    layers = {
        "embeddings.patch_embeddings.projection": (width, 3, 14, 14),
        **{f"{layer}attention.{part}": (width, width) for part in attention},
        f"{layer}mlp.fc1": (8, width),
        f"{layer}mlp.fc2": (width, 8),
        **dict.fromkeys([f"{layer}norm1", f"{layer}norm2", "layernorm"], (width,)),
    }
    shapes = {
        "embeddings.cls_token": (1, 1, width),
        "embeddings.position_embeddings": (1, 1 + 9 * 9, width),
        **{f"{layer}layer_scale{n}.lambda1": (width,) for n in (1, 2)},
        **{f"{name}.weight": shape for name, shape in layers.items()},
        **{f"{name}.bias": shape[:1] for name, shape in layers.items()},
    }
    return {name: 0.1 * torch.randn(shape) for name, shape in shapes.items()}


def random_resnet():
    weights = {}
    for name, layer in resnet.ResNet().named_modules():
        if isinstance(layer, torch.nn.Conv2d):
            block, _, part = name.removeprefix("blocks.").partition(".")
            prefix = "" if name == "stem" else f"{list(resnet.BLOCKS)[int(block)]}."
            published = {"": ("conv1", "bn1"), "shortcut": ("downsample.0", "downsample.1")}
            convolution, norm = published.get(part, (part, f"bn{part[-1:]}"))
            weights[f"{prefix}{convolution}.weight"] = layer.weight.detach()
            for kind, value in {
                "running_mean": 0,
                "running_var": 1,
                "weight": 1,
                "bias": 0,
            }.items():
                weights[f"{prefix}{norm}.{kind}"] = torch.full([layer.out_channels], float(value))
    return weights


@pytest.mark.parametrize("name", RECIPES)
def test_each_recipe_gives_a_model_that_runs_and_has_a_card(name, data, cache, clip, tmp_path):
    scale = 0.0003 if name in ("cnn", "finder") else 0.002  # a dozen of their many steps
    headpose("train", name, "--data", data, "--out", tmp_path, "--cache", cache, "--scale", scale)
    file = RECIPES[name].file
    assert Models(str(tmp_path)).card(file)["command"].endswith(f"--seed 0 --scale {scale}")
    estimator = ["--estimator", name] if name in ESTIMATORS else []
    headpose(
        "run", clip, "--cameras=southwest", "--models", tmp_path, "--out", tmp_path, *estimator
    )
    assert json.loads((tmp_path / "run.json").read_text())["models"][file] != Models().hash(file)


def test_the_shipped_models_are_small_and_say_how_they_were_made():
    files = Models().hashes()
    assert sum((SHIPPED / file).stat().st_size for file in files) < 35e6
    assert all({"data", "licence", "command"} <= Models().card(file).keys() for file in files)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    def train(stop_at=None):
        torch.manual_seed(0)
        network, steps = torch.nn.Linear(1, 1), []

        def loss_at(step):
            if step == stop_at:
                raise KeyboardInterrupt
            steps.append(step)
            return (network(torch.ones(1)) - step).square().sum()

        fit(network, loss_at, CHECKPOINT_STEPS + 20, 0.1, checkpoint=tmp_path / "state.pt")
        return network.weight.item(), steps[0]

    whole, _ = train()
    with pytest.raises(KeyboardInterrupt):
        train(stop_at=CHECKPOINT_STEPS + 10)
    assert train() == (whole, CHECKPOINT_STEPS)


def cartoon(pan, colours):
    """A ball with skin on the half that faces `pan`, and its mask."""
    x, y = np.meshgrid(*[np.linspace(-1.43, 1.43, 40)] * 2)
    towards = np.sqrt(np.maximum(0, 1 - x**2 - y**2))
    is_face = (x * np.sin(pan) + towards * np.cos(pan) > 0.2) & (y > -0.5)
    mask = ((towards > 0) * (1 + is_face)).astype(np.uint8)
    return np.array(colours, np.uint8)[mask], mask


@pytest.fixture
def masks(tmp_path):
    lines = ["My heads", "File;Mask;Pan (deg)"]
    for pan_deg in range(-180, 180, 15):
        image, mask = cartoon(np.radians(pan_deg), [[200] * 3, [20] * 3, [110, 150, 210]])
        cv2.imwrite(str(tmp_path / f"{pan_deg}.png"), image)
        cv2.imwrite(str(tmp_path / f"{pan_deg}_mask.png"), mask)
        lines.append(f"{pan_deg}.png;{pan_deg}_mask.png;{pan_deg}")
    (tmp_path / "heads.csv").write_text("\n".join(lines))
    return tmp_path / "heads.csv"


def test_ferns_learn_from_a_users_masks_and_not_their_colours(masks, tmp_path):
    headpose("train", "ferns", "--masks", masks, "--out", tmp_path / "models")
    ferns = ESTIMATORS["ferns"](Settings(models=str(tmp_path / "models")))
    pans = np.radians([-90, -45, 0, 45, 90])
    strange = [[0, 90, 0], [230, 230, 250], [160, 20, 20]]
    readings = ferns.read([loose_crop(cartoon(pan, strange)[0], n) for n, pan in enumerate(pans)])
    assert np.degrees(angles.distance([reading.pan for reading in readings], pans).max()) < 25


def test_a_mask_with_other_levels_is_refused(masks, tmp_path):
    cv2.imwrite(str(tmp_path / "0_mask.png"), np.full((40, 40), 255, np.uint8))
    result = headpose("train", "ferns", "--masks", masks, "--out", tmp_path / "m", succeeds=False)
    assert "line 15: the mask holds 255" in result.stderr
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("name", ["cnn", "mlp"])
def test_a_shipped_network_answers_alike_when_it_is_back_in_torch(name, labelled):
    crops = [crop for frame in labelled[:20] for crop in frame.crops.heads]
    if name == "cnn":
        network = PoseNetwork()
        images = np.stack([standard_crop(c.image, c.ellipse, network.side) for c in crops])
        inputs = [images, np.stack([input_slope(crop.sighting.ray) for crop in crops])]
    else:
        network, inputs = (
            VoitNetworks(),
            [np.stack([input_pattern(c.image, c.ellipse) for c in crops])],
        )
    load_weights(network, SHIPPED / f"{name}.onnx")
    answers = network(*map(torch.from_numpy, inputs))[0].detach().numpy()
    pans = circular.centres(72)[answers.argmax(axis=1)] if name == "cnn" else answers
    if name == "mlp":  # the estimator also reads the mirror image
        mirrored = torch.from_numpy(inputs[0]).reshape(-1, 15).flip(1).reshape(len(crops), -1)
        pans = (pans - network(mirrored)[0].detach().numpy()) / 2
    shipped = [reading.pan for reading in ESTIMATORS[name](Settings()).read(crops)]
    assert np.degrees(np.median(angles.distance(pans, shipped))) < 2


@pytest.mark.parametrize("estimator", ["cnn", "mlp"])
def test_fine_tuning_learns_a_rooms_own_labels_and_leaves_the_shipped_models(
    estimator, clip, tmp_path
):
    """The labels are turned by 30°, which only learning from them can make up for."""
    turned = [replace(r, yaw=r.yaw + np.radians(30)) for r in read_rows(clip / "reference.csv")]
    write_rows(tmp_path / "turned.csv", turned, TRUTH_COLUMNS)
    shipped, out = Models().hashes(), tmp_path / "models"
    options = ["--reference", tmp_path / "turned.csv", "--estimator", estimator, "--out", out]
    printed = headpose("train", "room", clip, *options).stdout

    figures = Models(str(out)).card(f"{estimator}.onnx")["held_out"]
    before, after = (figures[when]["yaw_error_deg"] for when in ("before", "after"))
    assert after < 0.8 * before
    assert f"{before:.1f}°" in printed
    assert "camera_southwest" in Models(str(out)).arrays(f"{estimator}_confusion.npz")
    assert Models().hashes() == shipped


def test_training_refuses_the_shipped_folder(clip):
    assert (
        "shipped" in headpose("train", "confusion", clip, "--out", SHIPPED, succeeds=False).stderr
    )


def test_held_out_time_and_people_are_not_learned_from(truth):
    by_time, by_person = split(truth, None), split(truth, ["2"])
    assert by_time.training[-1].time_s < by_time.confusion[0].time_s < by_time.test[0].time_s == 12
    assert {row.person for row in by_person.training + by_person.confusion} == set("013")
    assert {row.person for row in by_person.test} == {"2"}
    with pytest.raises(InputError, match='no person "9"; it has: 0, 1, 2, 3'):
        split(truth, ["9"])
