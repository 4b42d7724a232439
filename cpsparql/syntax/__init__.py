"""The two syntaxes of a theory, `.prefs` and Turtle, in and out."""
