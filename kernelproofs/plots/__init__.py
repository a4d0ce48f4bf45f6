"""Pictures of models, witnesses and counts. Each function returns a Matplotlib figure, and none uses pyplot."""

from kernelproofs.plots.boundary import decision_boundary
from kernelproofs.plots.gaussians import gaussian_product
from kernelproofs.plots.lifting import lifted_rings
from kernelproofs.plots.shattering import counts_against_cover, labelings
from kernelproofs.plots.witnesses import witness

__all__ = ["counts_against_cover", "decision_boundary", "gaussian_product", "labelings", "lifted_rings", "witness"]
