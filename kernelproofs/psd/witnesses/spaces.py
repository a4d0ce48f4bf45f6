"""The names that psd/objects.py and psd/callables.py import from here."""

from kernelproofs.sampling.points import exact_points, scattered

__all__ = ["exact_points", "scattered"]
