"""`cpsparql serve`: the editor, its JSON API, and a SPARQL endpoint that ranks."""
