"""Kernels on sparse points, which skip the coordinates where both points are 0."""

# The parameters that `rewriting` adds to a formula and `compiled` gives values to. No formula can spell these names.
FEATURES, POSITION, COUNT = "#features", "#position", "#count"
