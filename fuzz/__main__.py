"""`python -m fuzz TARGET CORPUS [libFuzzer's options]`, after `pip install atheris`. Seed CORPUS from `examples/`."""

import sys
from functools import partial

import atheris

with atheris.instrument_imports(include=["cpsparql"], exclude=["cpsparql.recommend.kernels"]):
    import cpsparql.recommend.ratings
    import cpsparql.syntax.turtle_reader  # noqa: F401
    from fuzz.targets import survives

atheris.Setup([sys.argv[0], *sys.argv[2:]], partial(survives, sys.argv[1]))
atheris.Fuzz()
