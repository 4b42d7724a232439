"""`python -m benchmarks [NAME]...` runs the modules that have a `run`, and prints a table for each."""

from __future__ import annotations

import compileall
import pkgutil
import sys
from importlib import import_module

import benchmarks
from benchmarks.figures import HEADER, ROOT


def main(wanted: list[str]) -> None:
    compileall.compile_dir(ROOT / "cpsparql", quiet=1)  # as an installer does, and has done for the peers
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"]
    modules = {name: module for name in names if hasattr(module := import_module(f"benchmarks.{name}"), "run")}
    if unknown := set(wanted) - set(modules):
        sys.exit(f"there is no benchmark `{min(unknown)}`; choose from {', '.join(modules)}")
    for name in wanted or modules:
        print(f"\n{name}: {(modules[name].__doc__ or '').splitlines()[0]}\n\n{HEADER}", flush=True)
        for figure in modules[name].run():
            print(figure.row(), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
