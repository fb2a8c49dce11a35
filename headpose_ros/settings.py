"""The choices of method. They have the same names in the room file, in ROS and as options."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from headpose_ros.errors import InputError
from headpose_ros.files.validation import validated

MIN_CONFIDENCE = 0.25
"""Finds the looks of the people that attention was fitted to best, by F1."""


class Choice(str, Enum):
    """Lists the values of a setting, which may be written in any letter case."""

    def __str__(self) -> str:
        return str(self.value)

    @classmethod
    def _missing_(cls, value: object) -> "Choice | None":
        return next((choice for choice in cls if choice.value == str(value).lower()), None)


class Estimator(Choice):
    """Names the estimator of a crop's pan, or those that are combined."""

    CNN = "cnn"
    MLP = "mlp"
    FERNS = "ferns"
    MLP_AND_FERNS = "mlp+ferns"


class Rule(Choice):
    """Names the way in which the cameras' views of a head are combined."""

    PRODUCT = "product"
    CONFUSION_SUM = "confusion_sum"


class Alignment(Choice):
    """Names what centres a head in its crop."""

    FINDER = "finder"
    ELLIPSE = "ellipse"


class Smoothing(Choice):
    """Names the way in which directions are smoothed over time."""

    NONE = "none"
    FILTER = "filter"
    LAG = "lag"


class Device(Choice):
    """Names what ONNX Runtime runs the networks on."""

    CPU = "cpu"
    CUDA = "cuda"
    TENSORRT = "tensorrt"
    OPENVINO = "openvino"
    COREML = "coreml"


class Preset(Choice):
    """Names a group of settings."""

    CLASSIC = "classic"


PRESETS: dict[Preset, dict[str, Choice]] = {
    Preset.CLASSIC: {
        "alignment": Alignment.ELLIPSE,
        "estimator": Estimator.MLP_AND_FERNS,
        "rule": Rule.CONFUSION_SUM,
        "smoothing": Smoothing.FILTER,
    }
}


def _setting(default: Any, description: str) -> Any:
    return Field(default=default, description=description)


class Settings(BaseModel):
    """Holds the choices of method that all commands and nodes share."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    preset: Preset | None = Field(
        default=None,
        exclude=True,  # once applied, it has nothing more to say
        description="The two papers' system. Settings given beside it win.",
    )
    estimator: Estimator = _setting(Estimator.CNN, "What reads a head's pan from a crop.")
    rule: Rule = _setting(Rule.PRODUCT, "How the views of a head are combined.")
    alignment: Alignment = _setting(Alignment.FINDER, "What centres a head in its crop.")
    smoothing: Smoothing = _setting(Smoothing.FILTER, "How yaw is filtered. lag is offline only.")
    localise: bool = _setting(False, "Let the ferns correct each head's position.")
    remember_s: float = Field(
        default=60.0,
        ge=0,
        le=3600,
        description="How long someone out of sight keeps their number. 0 keeps no appearance.",
    )
    min_confidence: float = Field(
        default=MIN_CONFIDENCE,
        ge=0,
        le=1,
        description="The least probability at which a look counts for an episode of attention.",
    )
    device: Device = _setting(Device.CPU, "Where ONNX Runtime runs the networks.")
    models: str = _setting("", "A folder of models that replace the shipped ones.")

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, chosen: dict[str, Any]) -> dict[str, Any]:
        return _of_preset(chosen) | chosen

    def changed(self, changes: Mapping[str, Any], source: str = "options") -> "Settings":
        """Returns these settings with every change that is not None."""
        chosen = {name: value for name, value in changes.items() if value is not None}
        return validated(Settings, self.model_dump() | _of_preset(chosen) | chosen, source)

    def require_live(self) -> None:
        if self.smoothing == Smoothing.LAG:
            raise InputError(
                "smoothing: lag looks ahead, so only `headpose run` has it; use filter"
            )


def _of_preset(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the settings of the chosen preset. An unknown one is left for validation."""
    preset = Preset._missing_(chosen.get("preset"))
    return dict(PRESETS[preset]) if isinstance(preset, Preset) else {}
