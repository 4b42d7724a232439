"""`recommend`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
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
@click.option(
    "--prefs",
    type=click.Path(readable=False),
    metavar="PREFS",
    help="Rank by this theory, and let the model break its ties. Needs a source.",
)
@options.source
@options.closed
@options.allow_service
@options.result_format
def recommend(
    model: Path,
    user: str | None,
    everyone: bool,
    liked: tuple[str, ...],
    limit: int | None,
    why: bool,
    prefs: str | None,
    source: options.SourceOptions,
    closed: bool,
    allow_service: bool,
    form: str,
) -> None:
    """List unrated items, best first.

    \b
    Examples:
      cpsparql recommend books.model --user ada --why
      cpsparql recommend books.model --liked Dracula --liked Frankenstein
      cpsparql recommend books.model --all --format csv
      cpsparql recommend books.model --user ada --prefs examples/giorgio.prefs --data examples/books.ttl
    """
    if everyone == (user is not None or bool(liked)):
        raise click.UsageError("give --user or --liked, or else --all")
    if prefs is None and (source.given or closed or allow_service):
        raise click.UsageError("a source, --closed and --allow-service are for --prefs")
    if prefs is not None and not source.given:
        raise click.UsageError("--prefs needs the source of the items: --data FILE, --store DIR or --endpoint URL")
    from cpsparql.cli.interrupts import interruptible
    from cpsparql.cli.progress import bar
    from cpsparql.cli.recommendations import everyones, printed, someones
    from cpsparql.ranking.request import Wishes
    from cpsparql.ranking.result import MODEL_SCORE
    from cpsparql.recommend import Recommendation, load_model

    count, notes = 10 if limit is None else limit, list[str]()
    request = (
        None if prefs is None else Wishes(count, closed).request(options.accepted(prefs, None, closed, allow_service))
    )
    recommender = load_model(model)
    users: Sequence[str | None] = recommender.users if everyone else [user]
    names = ["user", "item", "score", *[MODEL_SCORE] * bool(request), "label", *["why"] * why]
    with source.connect() if request else interruptible() as catalogue, bar("Recommending") as progress:

        def rows_of(name: str | None) -> list[Recommendation]:
            if not (request and catalogue):
                return recommender.recommend(name, count, liked=liked, why=why)
            rows, ranking = recommender.preferred(catalogue, request, name, liked, why)
            notes.extend(ranking.notes if name == users[0] else ())
            return rows

        at_once = everyone and not why and not request
        with catalogue.unchanging() if catalogue else nullcontext():
            columns = everyones(recommender, count, progress) if at_once else someones(rows_of, users, names, progress)
    options.write(printed(columns, form))
    if not everyone:
        notes += recommender.notes_on(user, liked)
    elif others := len(recommender.impersonal_users()):
        notes.append(f"the model can use no rating of {counted(others, 'user')}, so they get the most liked items")
    for message in notes:
        options.note(message)
