"""A second opinion on what the checker accepts: plain evaluation, which shares nothing with the normal forms.

It can only object. Agreement at some instances proves nothing, and an undecided instance counts for nothing.
"""
