"""Rigorous bounds on the optimum of a fitted model's training problem. None of it uses the solver's arithmetic."""
