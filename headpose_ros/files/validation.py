"""Turns pydantic's findings into one line that a person can act on."""

from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from headpose_ros.errors import InputError, without_secrets
from headpose_ros.files.names import require_distinct

Model = TypeVar("Model", bound=BaseModel)
MISSPELLING = 0.85
"""How alike a word with one wrong letter is to the right one, by difflib."""


def lower_case_keys(data: dict[Any, Any]) -> dict[str, Any]:
    return {str(key).strip().lower(): value for key, value in data.items()}


def require_no_misspelling(model: type[BaseModel], data: dict[Any, Any], source: object) -> None:
    """Refuses a key that is nearly one of the model's, in a file that may have others."""
    keys = lower_case_keys(data).keys()
    absent = [field for field in model.model_fields if field not in keys]
    for key in keys - model.model_fields.keys():
        if close := get_close_matches(key, absent, n=1, cutoff=MISSPELLING):
            raise InputError(f'{source}: unknown key "{key}"; did you mean "{close[0]}"?')


def validated(model: type[Model], data: Any, source: object) -> Model:
    if not isinstance(data, dict):
        found = "nothing" if data is None else f"{without_secrets(repr(data)):.60}"
        raise InputError(f'{source}: expected keys with values, found {found}; write "key: value"')
    require_distinct(map(str, data), "keys", source)
    data = {key: value for key, value in lower_case_keys(data).items() if value is not None}
    known = list(model.model_fields)
    unknown = [key for key in data if key not in known]
    if unknown and model.model_config.get("extra") == "forbid":
        close = get_close_matches(unknown[0], known, n=1)
        advice = f'did you mean "{close[0]}"?' if close else f"the keys are {', '.join(known)}"
        raise InputError(f'{source}: unknown key "{unknown[0]}"; {advice}')
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
        if problem["type"] == "missing":
            raise InputError(f"{source}: {place} is missing; add it") from error
        reason = problem["msg"].removeprefix("Value error, ")
        found = without_secrets(repr(problem["input"]))
        raise InputError(f"{source}: {place} is {found:.60}: {reason}") from None
