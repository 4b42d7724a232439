"""`recommend`."""

from __future__ import annotations

from pathlib import Path

import click

from cpsparql.cli import options
from cpsparql.theory.diagnostics import counted


@click.command()
@click.argument("model", type=options.FILE)
@click.option("--user", metavar="ID", help="One user. An unknown one gets what is popular.")
@click.option("--all", "everyone", is_flag=True, help="Every user of the training data.")
@click.option(
    "--liked", multiple=True, metavar="ITEM", help="An item's id, IRI or label, as a further like. Repeatable."
)
@options.limit
@click.option("--why", is_flag=True, help="Add the liked items and the features behind each recommendation.")
@options.result_format
def recommend(
    model: Path, user: str | None, everyone: bool, liked: tuple[str, ...], limit: int | None, why: bool, form: str
) -> None:
    """List unrated items, best first.

    \b
    Examples:
      cpsparql recommend books.model --user ada --why
      cpsparql recommend books.model --liked Dracula --liked Frankenstein
      cpsparql recommend books.model --all --format csv
    """
    if everyone == (user is not None or bool(liked)):
        raise click.UsageError("give --user or --liked, or else --all")
    from cpsparql.cli.progress import bar
    from cpsparql.cli.recommendations import everyones, printed, someones
    from cpsparql.recommend import load_model

    recommender, count = load_model(model), 10 if limit is None else limit
    with bar("Recommending") as progress:
        users = recommender.users if everyone else [user]
        columns = (
            everyones(recommender, count, progress)
            if everyone and not why
            else someones(recommender, users, liked, count, why, progress)
        )
    options.write(printed(columns, form))
    if user is not None and user.strip() not in recommender.users.numbers:
        basis = "come from --liked alone" if liked else "are the most liked items"
        options.note(f"the model does not know the user `{user}`, so these {basis}")
    if everyone and (others := len(recommender.impersonal_users())):
        options.note(f"the model can use no rating of {counted(others, 'user')}, so they get the most liked items")
    elif (liked or (user or "").strip() in recommender.users.numbers) and not recommender.is_personal(user, liked):
        options.note("the model can use none of these ratings, so these are the most liked items")
