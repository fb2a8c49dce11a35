"""Labels the hair and skin of real heads, having learned them from rendered ones."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headpose_ros.arrays import Array
from headpose_ros.simulation.renderer import Part
from headpose_ros.simulation.sprites import PORTRAIT
from headpose_ros.training.backgrounds import Backgrounds
from headpose_ros.training.compositing import paste, photograph, random_gain
from headpose_ros.training.loop import convolution, fast_arithmetic, fit
from headpose_ros.training.resnet import pretrained_network
from headpose_ros.training.sources import Sources

STEPS, BATCH, CHANNELS = 800, 24, 48
SIDE = PORTRAIT.size[0]


class Segmenter(nn.Module):
    """Turns portraits into logits of `Part`. Its features are ImageNet's, which know real heads."""

    def __init__(self, sources: Sources) -> None:
        super().__init__()
        self.features = pretrained_network(sources.cache).requires_grad_(False)
        self.laterals = nn.ModuleList(
            nn.Sequential(nn.BatchNorm2d(inputs), nn.Conv2d(inputs, CHANNELS, 1))
            for inputs in (64, 128, 256)
        )
        self.answer = nn.Sequential(
            convolution(CHANNELS, CHANNELS),
            convolution(CHANNELS, CHANNELS),
            nn.Conv2d(CHANNELS, len(Part), 1),
        )

    def forward(self, image: Tensor) -> Tensor:
        scales = zip(self.laterals, self.features.scales(image), strict=True)
        joined = torch.stack([_resized(lateral(x), SIDE // 4) for lateral, x in scales]).sum(dim=0)
        return _resized(self.answer(joined).float(), SIDE)

    def parts(self, images: Array) -> Array:
        """Returns the `Part` of each pixel of pictures that are framed like portraits."""
        with torch.no_grad(), fast_arithmetic():
            logits = [self(batch) for batch in torch.split(torch.from_numpy(images), BATCH)]
        return np.asarray(torch.cat(logits).argmax(dim=1).numpy(), np.uint8)


def trained_segmenter(sources: Sources) -> Segmenter:
    torch.manual_seed(sources.seed)
    network, portraits = Segmenter(sources), sources.portraits("train")
    backgrounds = Backgrounds(sources, sources.scaled(2000))

    def loss_at(step: int) -> Tensor:
        rng = np.random.default_rng([sources.seed, step])
        batch, images = portraits[rng.integers(len(portraits), size=BATCH)], []
        for pixels in batch["pixels"]:
            canvas = backgrounds.cut(rng, SIDE)
            paste(canvas, pixels, np.eye(2, 3), cv2.BORDER_REPLICATE, random_gain(rng))
            images.append(photograph(rng, canvas, min(1, rng.uniform(0.45, 1.3))))
        with fast_arithmetic():
            logits = network(torch.from_numpy(np.stack(images)))
        return functional.cross_entropy(logits, torch.from_numpy(batch["parts"].astype(np.int64)))

    fit(network, loss_at, sources.scaled(STEPS), 5e-3)
    return network


def _resized(maps: Tensor, side: int) -> Tensor:
    resized: Tensor = functional.interpolate(maps, side, mode="bilinear")
    return resized
