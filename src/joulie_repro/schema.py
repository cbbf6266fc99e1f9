"""What every table of a scenario file has in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from joulie_repro.limits import MAX_TIME_S

Share = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(ge=0, le=MAX_TIME_S)]
Watts = Annotated[float, Field(ge=0, le=100_000)]
Exponent = Annotated[float, Field(ge=0.1, le=10)]


class Table(BaseModel):
    """An immutable table that refuses unknown keys. A field's docstring is its reference entry."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )
