"""Finds out what a question means before it is decided.

`formula` gives every text one literal meaning. People often mean something else by the same text, so each rule here
looks for one kind of doubt, and `resolution` says what follows from it.
"""
