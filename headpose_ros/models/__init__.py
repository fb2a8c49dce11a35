"""The trained models: ONNX or NPZ files, each with a JSON card. Nothing is unpickled."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.text import read_json, write_json
from headpose_ros.settings import Device, Settings

if TYPE_CHECKING:  # it is loaded only where a network runs
    import onnxruntime

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent
NAMES = sorted(path.name for path in SHIPPED.iterdir() if path.suffix in (".onnx", ".npz"))
FORMER_JUDGE = "verifier.onnx"
"""Where a user has trained this network of an earlier release, it takes the judge's place."""
OWN_FOLDER = "name one that `headpose train` has written, or none for the shipped models"
PROVIDERS = {
    Device.CPU: ("CPUExecutionProvider", "onnxruntime"),
    Device.CUDA: ("CUDAExecutionProvider", "onnxruntime-gpu"),
    Device.TENSORRT: ("TensorrtExecutionProvider", "onnxruntime-gpu"),
    Device.OPENVINO: ("OpenVINOExecutionProvider", "onnxruntime-openvino"),
    Device.COREML: ("CoreMLExecutionProvider", "onnxruntime for macOS"),
}
"""ONNX Runtime's name for each device, and the package that has it."""


@dataclass(frozen=True)
class Models:
    """The shipped models, each of which a file of the same name in `folder` replaces."""

    folder: str = ""
    device: Device = Device.CPU

    @classmethod
    def of(cls, settings: Settings) -> "Models":
        return cls(settings.models, settings.device)

    def __post_init__(self) -> None:
        if self.folder and not Path(self.folder).is_dir():
            raise InputError(f"models: {self.folder} is not a folder; {OWN_FOLDER}")
        if self.folder and not self.own():
            raise InputError(
                f"models: {self.folder} holds none of {', '.join(NAMES)}; {OWN_FOLDER}"
            )

    def own(self) -> list[str]:
        """Returns the names of the models that replace shipped ones."""
        names = [*NAMES, FORMER_JUDGE] if self.folder else []
        return [name for name in names if (Path(self.folder) / name).exists()]

    def card(self, name: str) -> dict[str, Any]:
        path = self.path(name).with_suffix(".json")
        card = read_json(path)
        if card.get("format_version") != FORMAT_VERSION:
            raise InputError(
                f"{path}: format {card.get('format_version')}, "
                f"but this release reads format {FORMAT_VERSION}; upgrade headpose_ros"
            )
        return card

    def provider(self, name: str) -> str:
        """Returns ONNX Runtime's name for the device, if that is there and can run this network."""
        import onnxruntime

        if self.device == Device.TENSORRT and b"QuantizeLinear" in self.path(name).read_bytes():
            raise InputError(
                f"device: tensorrt cannot run {name}, whose 8-bit integers have a zero point; "
                "use device: cuda"
            )
        provider, package = PROVIDERS[self.device]
        if provider not in onnxruntime.get_available_providers():
            raise InputError(
                f"device: {self.device} needs {package} in place of onnxruntime; "
                "install that, or use device: cpu"
            )
        return provider

    def network(self, name: str) -> "onnxruntime.InferenceSession":
        self.card(name)
        provider = self.provider(name)
        session = _session(self.path(name), self.hash(name), provider)
        if provider not in session.get_providers():  # it falls back to the CPU by itself
            raise InputError(f"device: {self.device} did not start; is its driver installed?")
        return session

    def arrays(self, name: str) -> dict[str, Array]:
        self.card(name)
        try:
            with np.load(self.path(name), allow_pickle=False) as file:
                return dict(file)
        except (OSError, ValueError, EOFError, BadZipFile) as error:
            raise InputError(
                f"{self.path(name)}: not a readable NPZ model; train it anew"
            ) from error

    def hash(self, name: str) -> str:
        return hashlib.sha256(self.path(name).read_bytes()).hexdigest()

    def hashes(self) -> dict[str, str]:
        return {name: self.hash(name) for name in sorted({*NAMES, *self.own()})}

    def copy_own(self, out: Path) -> None:
        """Copies the models that replace shipped ones, with their cards."""
        for path in map(self.path, self.own()):
            for file in (path, path.with_suffix(".json")):
                shutil.copy(file, out)

    def path(self, name: str) -> Path:
        own = Path(self.folder) / name
        return own if self.folder and own.exists() else SHIPPED / name


@lru_cache(maxsize=len(NAMES))
def _session(path: Path, _content: str, provider: str) -> "onnxruntime.InferenceSession":
    """The cameras share one, and so its weights stay in the processor's cache."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the program loaded it before this package
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # one per batch size would pile up
    try:
        return onnxruntime.InferenceSession(path, options, [provider])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise InputError(f"{path}: not a readable ONNX model; train it anew") from error


def require_models_in_use(settings: Settings) -> None:
    """Refuses settings under which the user's models would lie unused, or a network cannot run."""
    models = Models.of(settings)
    kinds = ("finder", "backbone", "judge", FORMER_JUDGE, *settings.estimator.split("+"))
    used = [name for name in sorted({*NAMES, *models.own()}) if name.startswith(kinds)]
    if models.folder and not set(used) & set(models.own()):
        raise InputError(
            f"models: {models.folder} has only {', '.join(models.own())}, which the estimator "
            f"{settings.estimator} does not use; give the settings that they were made with"
        )
    for name in used:
        if name.endswith(".onnx"):
            models.provider(name)
        models.card(name)


def files_of(folder: Path, kind: str) -> list[Path]:
    """Returns where the models whose names start with `kind` would lie, each before its card."""
    models = [folder / name for name in NAMES if name.startswith(kind)]
    return [file for model in models for file in (model, model.with_suffix(".json"))]


def trained_earlier(folder: Path, kind: str) -> list[Path]:
    """Returns the files of a kind of model that `headpose train` has put into `folder`."""
    files = []
    for file in filter(Path.exists, files_of(folder, kind)):
        with suppress(InputError):
            if "format_version" in read_json(file.with_suffix(".json")):
                files.append(file)
    return files


def require_own_folder(out: Path) -> None:
    if out.resolve() == SHIPPED.resolve():
        raise InputError(f"{out}: holds the shipped models; choose a folder of your own")


def write_card(model: Path, **content: object) -> None:
    write_json(model.with_suffix(".json"), {"format_version": FORMAT_VERSION, **content})


def save_arrays(model: Path, arrays: dict[str, Any]) -> None:
    np.savez_compressed(model, **arrays)
