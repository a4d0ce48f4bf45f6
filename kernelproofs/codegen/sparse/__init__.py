"""Kernels on sparse points, which skip the coordinates where both points are 0."""
