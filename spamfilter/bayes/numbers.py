"""The type that the formulas take and give. Only type checkers import this."""

from typing import Any, TypeVar

from numpy.typing import NDArray

Numbers = TypeVar("Numbers", float, NDArray[Any])
