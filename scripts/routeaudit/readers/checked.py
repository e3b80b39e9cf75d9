"""Another tool's JSON as typed values, with an error that names the file and the field."""

from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from routeaudit.errors import InputError

Count = Annotated[int, Field(ge=0, le=2**53)]
Dollars = Annotated[float, Field(ge=0)]


class Foreign(BaseModel):
    """The fields that are read of another tool's schema. Any others are passed over."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


Shape = TypeVar("Shape", bound=Foreign)


def checked(shape: type[Shape], document: object, where: Path | str, what: str) -> Shape:
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"])) or "the whole"
        said = "should be an object" if fault["type"] == "model_type" else fault["msg"].lower()
        raise InputError(
            where, f"this is not {what} ({field}: {said})", "Mend or remove it."
        ) from None
