"""What the record of a feature map trusts: the kernel in coordinates, its series, and the bound on the rest."""
