"""One interface over Oxigraph stores, rdflib graphs and SPARQL endpoints."""
