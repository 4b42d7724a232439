"""The undominated items, and every layer of them (rule 8).

The score is strictly monotone in dominance, so in the order of their scores, candidates can be
dominated only by earlier ones. They are taken a block at a time, and each block is compared with
all that come after it.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from cpsparql.ranking.arrays import Bools, Ints, spread
from cpsparql.ranking.dominance import Rivals, Words, equal_to
from cpsparql.ranking.outcomes import Expansion

_WORDS_AT_ONCE = 1 << 15  # so that the arrays of one comparison stay in the cache
_LARGEST_BLOCK = 1024


class Candidates:
    """Profiles, each in a group. Only members of one group are compared."""

    def __init__(self, expansion: Expansion, profiles: Ints, groups: Ints, scores: Ints) -> None:
        self._expansion, self._groups, self._scores = expansion, groups, scores
        self._grouped = bool(groups.any())
        self._outcomes, self._starts = expansion.unbeaten(profiles)

    def _comparisons(self, block: Ints, others: Ints) -> Iterator[tuple[slice, Words]]:
        """For stretches of the others: which of the block dominate each."""
        starts = self._starts
        if starts is None:
            planes = [block]
        else:  # The n-th plane holds each rival's n-th outcome, or its last.
            last = starts[block + 1] - 1
            planes = [np.minimum(starts[block] + n, last) for n in range(int((last - starts[block]).max()) + 1)]
        rivals = [Rivals(self._expansion, self._outcomes.take(plane)) for plane in planes]
        same_group = equal_to(self._groups[block], int(self._groups[block].max()) + 1) if self._grouped else None
        length = _WORDS_AT_ONCE // -(-len(block) // 64)
        for first in range(0, len(others), length):
            chosen = others[first : first + length]
            owner, places = (chosen, chosen) if starts is None else spread(starts, chosen)
            outcomes = self._outcomes.take(places)
            words = rivals[0].dominating(outcomes)
            for more in rivals[1:]:
                words |= more.dominating(outcomes)
            if starts is not None:
                words = np.bitwise_and.reduceat(words, np.flatnonzero(np.diff(owner, prepend=-1)))
            if same_group:
                words &= same_group(np.minimum(self._groups[chosen], self._groups[block].max() + 1))
            yield slice(first, first + length), words

    def _undominated(self, block: Ints, others: Ints) -> Ints:
        reached = self._reach(block, others)
        kept = np.ones(len(others), np.bool_)
        for stretch, words in self._comparisons(block, others[:reached]):
            kept[:reached][stretch] = words[:, 0] == 0 if words.shape[1] == 1 else ~words.any(axis=1)
        return others[kept]

    def _reach(self, block: Ints, others: Ints) -> int:
        """How many of the others, which are in the order of their groups, are in the block's groups."""
        if not self._grouped:
            return len(others)
        return bisect_right(others, self._groups[block].max(), key=self._groups.__getitem__)

    def _sorted(self, candidates: Ints) -> Ints:
        order = np.argsort(-self._scores[candidates])
        return candidates[order[np.argsort(self._groups[candidates[order]], kind="stable")] if self._grouped else order]

    def best(self) -> Bools:
        remaining: Ints = np.arange(len(self._scores))
        if len(remaining) > 64 and not self._grouped:  # A few of the highest remove most, before any sorting.
            remaining = self._undominated(np.argpartition(self._scores, -64)[-64:], remaining)
        remaining = self._sorted(remaining)
        best = np.zeros(len(self._scores), np.bool_)
        size = _LARGEST_BLOCK if self._grouped else 128
        while len(remaining):
            block, remaining = remaining[:size], remaining[size:]
            block = self._undominated(block, block)
            best[block] = True
            remaining = self._undominated(block, remaining) if len(remaining) else remaining
            size = min(2 * size, _LARGEST_BLOCK)
        return best

    def levels(self) -> Ints:
        """One more than the deepest level of those that dominate it."""
        order = self._sorted(np.arange(len(self._scores)))
        levels = np.ones(len(order), np.intp)
        for start in range(0, len(order), _LARGEST_BLOCK):
            block, later = order[start : start + _LARGEST_BLOCK], order[start + _LARGEST_BLOCK :]
            self._settle(block, levels)
            later = later[: self._reach(block, later)]
            block = block[np.argsort(-levels[block])]
            below = np.append(levels[block] + 1, 1)
            for stretch, words in self._comparisons(block, later) if len(later) else ():
                np.maximum.at(levels, later[stretch], below[_first_bit(words, len(block))])
        return levels

    def _settle(self, block: Ints, levels: Ints) -> None:
        words = np.concatenate([words for _, words in self._comparisons(block, block)])
        dominators = np.unpackbits(words.view(np.uint8), axis=1, count=len(block), bitorder="little").view(np.bool_)
        own = levels[block]
        for place in np.flatnonzero(dominators.any(axis=1)).tolist():
            own[place] = max(own[place], own[dominators[place]].max() + 1)
        levels[block] = own


def _first_bit(words: Words, none: int) -> Ints:
    place = (words != 0).argmax(axis=1)
    word = words[np.arange(len(words)), place]
    return np.where(word != 0, 64 * place + np.bitwise_count((word - np.uint64(1)) & ~word), none)
