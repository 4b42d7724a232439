"""Search for the settings that gain most, with Optuna."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

Ranges = Mapping[str, tuple[Any, ...]]


def search(
    gain: Callable[[dict[str, Any]], float],
    ranges: Ranges,
    start: Mapping[str, Any],
    trials: int,
    seed: int,
    progress: Callable[[int, int], None],
) -> dict[str, Any]:
    """The first trial is the start, so the result is no worse. A range from above 0 is on a log scale."""
    import optuna

    def suggest(trial: optuna.Trial, name: str, ends: tuple[Any, ...]) -> Any:
        if isinstance(ends[0], str):
            return trial.suggest_categorical(name, ends)
        ask = trial.suggest_int if isinstance(ends[1], int) else trial.suggest_float
        return ask(name, min(ends[0], start[name]), max(ends[1], start[name]), log=min(ends[0], start[name]) > 0)

    def objective(trial: optuna.Trial) -> float:
        progress(trial.number, trials)
        return gain({name: suggest(trial, name, ends) for name, ends in ranges.items()})

    if not (trials and ranges):
        return {}
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        study = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=6)
        )
        study.enqueue_trial({name: start[name] for name in ranges})
        study.optimize(objective, n_trials=trials)
    finally:
        optuna.logging.set_verbosity(verbosity)
    return study.best_params
