"""Proposes values to try: parameters, points of a domain and floating-point values. Nothing here is trusted."""
