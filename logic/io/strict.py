"""Data that people write, in a rules file or an edit: strict about types, lenient about letter case."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from logic.io.errors import UserError, suggest


def lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(lowered)
Name = Annotated[str, AnyCase]


class StrictModel(BaseModel):
    """A frozen pydantic model that refuses unknown keys and suggests the nearest known one."""

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"has no key {key!r}.{suggest(key, cls.model_fields)}")
        return given


Parsed = TypeVar("Parsed", bound=StrictModel)


def lower_keys(value: Any, where: str = "") -> Any:
    if isinstance(value, list | tuple):
        return [lower_keys(each, where) for each in value]
    if not isinstance(value, Mapping):
        return value
    table = {}
    for key, each in value.items():
        name = lowered(str(key))
        if name in table:
            raise UserError(f"{where}{name} is given twice, in different letter case.")
        table[name] = lower_keys(each, f"{where}{name}.")
    return table


def parse(model: type[Parsed], given: Any, whole: str) -> Parsed:
    """`whole` names the record in an error that no one key is to blame for."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        # People count a file's triggers from one.
        steps = [f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in fault["loc"] if step != "[key]"]
        key = "".join(steps).lstrip(".") or whole
        if fault["type"] == "value_error":
            raise UserError(f"{key} {fault['ctx']['error']}") from None
        if fault["type"] == "missing":
            raise UserError(f"{key} is missing.") from None
        wanted = "Input should be a table" if fault["type"] in ("model_type", "dict_type") else fault["msg"]
        raise UserError(f"{key} is {fault['input']!r:.60}, but {wanted.replace('Input', 'it', 1).lower()}.") from None
