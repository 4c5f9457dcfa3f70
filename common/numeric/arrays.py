"""Type aliases for NumPy arrays."""

import numpy as np
from numpy.typing import NDArray

type BoolArray = NDArray[np.bool_]
type FloatArray = NDArray[np.floating]
type IntArray = NDArray[np.integer]
type Float32Array = NDArray[np.float32]
type IndexArray = NDArray[np.int32]
