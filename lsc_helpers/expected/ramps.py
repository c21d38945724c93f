"""The ways in which a step can arrive. Each is a row of the estimates in `Edges`."""

import numpy as np

# The part of a step that arrives in each of the five stamps centred on its edge.
RAMPS = np.array([[0, 0, 1, 0, 0], [0, 0.1, 0.45, 0.45, 0], [0.1, 0.27, 0.26, 0.27, 0.1]], "float32")
AT_ONCE, IN_AN_HOUR, IN_TWO_HOURS = range(len(RAMPS))
# The hour's ramp blended with the change of daily level, which still shows a step that falls in a noisy hour.
WITH_LEVEL = len(RAMPS)
# Noisier than the others, but unbiased however the step arrives within those five stamps.
ANY_RAMP = WITH_LEVEL + 1
# A step that took days. It has no row in `Edges`: `Levels` measures it.
GRADUAL = ANY_RAMP + 1

# A ramp begins this many stamps before its edge.
LEAD = RAMPS.shape[1] // 2
RAMP_OFFSETS = np.arange(-LEAD, LEAD + 1)
