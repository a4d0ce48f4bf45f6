"""Results and stored records as a file to read, in HTML or LaTeX, or as a notebook's output."""

from kernelproofs.explanation.blocks import Heading, Listing
from kernelproofs.reports.page import fragment, write_report

__all__ = ["Heading", "Listing", "fragment", "write_report"]
