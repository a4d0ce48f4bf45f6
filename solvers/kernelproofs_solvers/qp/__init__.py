"""The quadratic program of a support vector machine, and its solver."""
