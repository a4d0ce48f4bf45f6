"""Fitted models as files that hold data only. docs/files.md gives the format."""

from kernelproofs.storage.files import load, save

__all__ = ["load", "save"]
