from cpsparql.cli import start

start()
