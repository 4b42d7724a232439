from cpsparql.cli import main

main(prog_name="cpsparql")
