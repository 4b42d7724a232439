"""Terms, the model of a theory, its checks and the circuit of its score."""
