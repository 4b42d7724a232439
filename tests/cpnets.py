"""The CP-nets and dominance queries of Laing, Thwaites and Gosling, as theories."""

import gzip
import json
from itertools import product


def nets(path):
    with gzip.open(path, "rt") as lines:
        return [json.loads(line) for line in lines]


def prefs(net):
    """To be read closed. Value k of variable i is ex:vk of ex:pi."""
    lines = ["prefix ex: <http://example.org/>", *(f"let x{n} = ex:p{n}" for n in range(len(net["domains"])))]
    for variable, parents in enumerate(net["parents"]):
        for context in product(*(range(net["domains"][parent]) for parent in parents)):
            positions = net["position"][variable]
            for value in context:
                positions = positions[value]
            given = " and ".join(f"x{parent} = ex:v{value}" for parent, value in zip(parents, context, strict=True))
            chain = " > ".join(f"ex:v{value}" for value in sorted(range(len(positions)), key=positions.__getitem__))
            lines.append(f"{'given ' * bool(given)}{given} prefer x{variable}: {chain}")
    return "\n".join(lines)


def outcome(core, values):
    names = [[value.value.rpartition("/")[2] for value in domain.values] for domain in core.domains]
    return tuple(known.index(f"v{value}") for known, value in zip(names, values, strict=True))
