"""Names for the kinds of array that the estimators take and give."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Labels: TypeAlias = NDArray[Any]
# An array, a data frame or a sparse matrix: they share no type.
Matrix: TypeAlias = Any
