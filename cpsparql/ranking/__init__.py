"""Ranking with NumPy: what `connect` returns, and all that it can do."""
