"""Verdicts, feature maps and certificates as HTML: a self-contained page, or a notebook's output."""

from kernelproofs.reports.cards import Heading, Listing
from kernelproofs.reports.page import fragment, write_report

__all__ = ["Heading", "Listing", "fragment", "write_report"]
