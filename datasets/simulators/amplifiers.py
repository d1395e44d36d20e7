"""The ten power amplifiers of the consistency paper: equation 11 and Table I."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# α1 to α4, for AM/AM.
AMPLITUDE = np.array(
    [
        [10.2598, 1.9926, -0.2782, 9.5297],
        [10.7344, 2.0668, -0.5015, 9.5297],
        [11.6849, 2.0193, -0.6689, 9.5297],
        [10.2963, 1.7932, -0.2929, 9.5297],
        [11.3625, 2.0100, -0.4304, 9.5297],
        [11.4996, 2.0766, -0.5835, 9.5297],
        [10.5223, 1.7999, -0.5658, 9.5297],
        [10.4870, 1.8997, -0.4515, 9.5297],
        [11.3525, 2.2360, -0.2442, 9.5297],
        [10.0237, 1.9307, -0.4582, 9.5297],
    ]
)

# β1 to β4, for AM/PM.
PHASE = np.array(
    [
        [6.0838, 1.3190, -0.0375, 16.2325],
        [6.3304, 1.3058, -0.0348, 16.2325],
        [6.7758, 2.0689, -0.0280, 16.2325],
        [6.1256, 1.4660, -0.0297, 16.2325],
        [6.6729, 2.2441, -0.0168, 16.2325],
        [6.7440, 2.9490, -0.0454, 16.2325],
        [6.4241, 1.4531, -0.0425, 16.2325],
        [6.4135, 1.4193, -0.0305, 16.2325],
        [6.9513, 2.1135, -0.0366, 16.2325],
        [6.0633, 2.4454, -0.0363, 16.2325],
    ]
)


def curve(amplitude: Floats, coefficients: Floats) -> Floats:
    """Equation 11 on `(n, samples)` input amplitudes, with one row of coefficients for each."""
    gain, exponent, bend, saturation = coefficients.T[:, :, None]
    raised = amplitude**exponent
    return np.asarray(raised * (gain + bend * amplitude) / (1 + saturation * raised * amplitude))
