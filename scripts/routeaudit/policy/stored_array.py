"""An array of numbers inside a policy file."""

import zlib
from base64 import b64decode, b64encode
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic_core import core_schema

MAX_NUMBERS = 2**26


class StoredArray:
    """Held in the precision that it is stored in, so that saving a policy changes no decision."""

    def __init__(self, values: ArrayLike) -> None:
        self._held = np.ascontiguousarray(values, "<f4")
        self.shape = self._held.shape

    @property
    def values(self) -> NDArray[np.float32]:
        return self._held

    def __eq__(self, other: object) -> bool:
        if self is other or not isinstance(other, StoredArray):
            return self is other
        return np.array_equal(self.values, other.values, equal_nan=True)

    def __hash__(self) -> int:
        return hash(self.shape)

    def __repr__(self) -> str:
        return f"StoredArray(shape={self.shape})"

    @cached_property
    def precise(self) -> NDArray[np.float64]:
        """To compute with. In single precision, one task and a batch would round differently."""
        return self.values.astype(float)

    @cached_property
    def encoded(self) -> dict[str, Any]:
        packed = b64encode(zlib.compress(self.values.tobytes(), 1)).decode()
        return {"shape": [*self.shape], "float32_zlib_base64": packed}

    @classmethod
    def decoded(cls, given: Any) -> "StoredArray":
        if isinstance(given, cls):
            return given
        try:
            size = 4 * min(max(prod(given["shape"]), 1), MAX_NUMBERS)
            raw = zlib.decompressobj().decompress(b64decode(given["float32_zlib_base64"]), size)
            return cls(np.frombuffer(raw, "<f4").reshape(given["shape"]))
        except (KeyError, TypeError, ValueError, zlib.error):
            raise ValueError("an array is damaged. Copy the file again, unedited.") from None

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        dump = core_schema.plain_serializer_function_ser_schema(lambda array: array.encoded)
        return core_schema.no_info_plain_validator_function(cls.decoded, serialization=dump)


class SparseArray(StoredArray):
    """The same in a file. In memory it holds no zeros, since a study keeps one for each fold."""

    def __init__(self, values: ArrayLike) -> None:
        super().__init__(values)
        self._places = np.flatnonzero(self._held).astype(np.int32)
        self._held = self._held.take(self._places)

    @property
    def values(self) -> NDArray[np.float32]:
        dense = np.zeros(self.shape, "<f4")
        dense.put(self._places, self._held)
        return dense
