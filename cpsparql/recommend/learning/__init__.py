"""Learn a theory from ratings."""
