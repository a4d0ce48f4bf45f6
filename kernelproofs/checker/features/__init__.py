"""Checks the record of a feature map: the kernel in coordinates, its series, and the bound on the rest."""
