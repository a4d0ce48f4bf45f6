"""Whether a kernel is valid on the rows of a fit: by a proof that covers them, or else by a numerical test."""
