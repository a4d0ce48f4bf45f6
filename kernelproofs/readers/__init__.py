"""Turns a formula in any accepted form into the text of the language."""
