"""SPARQL: the patterns that match values, and the circuit as a query."""
