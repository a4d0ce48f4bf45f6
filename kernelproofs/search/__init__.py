"""What the searches for proofs and counterexamples share. Nothing here is trusted."""
