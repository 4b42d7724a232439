"""What went wrong and where, as data, and the exceptions that carry it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_QUOTED_WIDTH = 160


def printable(text: str) -> str:
    """One line of text that a terminal shows and does not obey."""
    return text if text.isprintable() else _CONTROL.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def listing(words: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def abridged(words: Sequence[str], shown: int, total: int | None = None) -> list[str]:
    """The first few of so many words, and then how many more there are."""
    more = (len(words) if total is None else total) - shown
    return [*words[:shown], *[f"{more:,} more"] * (more > 0)]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def near_miss(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word that `word` most likely misspells."""
    from difflib import get_close_matches

    folded = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(word.lower()[:200], folded, n=1, cutoff=cutoff)
    return folded[close[0]] if close else None


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    close = near_miss(word, known)
    return f"did you mean `{close}`?" if close else otherwise


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a named text."""

    name: str
    text: str = field(repr=False)
    start: int
    end: int

    @classmethod
    def whole(cls, name: str, text: str) -> Span:
        return cls(name, text, 0, len(text))

    @property
    def line(self) -> int:
        return self.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.text.rfind("\n", 0, self.start)

    def at(self, start: int, end: int) -> Span:
        return Span(self.name, self.text, start, end)

    def find(self, word: str) -> Span:
        """The first place inside this span where `word` stands alone, or else the whole span."""
        alone = re.compile(rf"(?<![\w:-]){re.escape(word)}(?![\w-])")
        match = alone.search(self.text, self.start, self.end)
        return self.at(*match.span()) if match else self

    def quote(self) -> list[str]:
        """The span's first lines, numbered, with carets under a span that is part of one line."""
        first = self.start - self.column + 1
        last = self.text.find("\n", max(self.start, self.end - 1))
        lines = self.text[first : last if last >= 0 else None].split("\n")[:4]
        skip = max(0, self.column - _QUOTED_WIDTH + 40)
        shown = [printable(line[skip : skip + _QUOTED_WIDTH]).rstrip() for line in lines]
        quoted = [f"{self.line + n:>4} | {line}".rstrip() for n, line in enumerate(shown)]
        if len(lines) == 1 and self.text[self.start : self.end].strip() != lines[0].strip():
            indent = self.column - 1 - skip
            width = max(1, min(self.end - self.start, _QUOTED_WIDTH - indent))
            quoted.append(f"     | {' ' * indent}{'^' * width}")
        return quoted


@dataclass(frozen=True, slots=True)
class Diagnostic:
    reason: str
    spans: tuple[Span, ...] = ()
    hint: str = ""

    def __str__(self) -> str:
        place = "".join(f"{span.name}:{span.line}:{span.column}: " for span in self.spans[:1])
        lines = [printable(line) for line in (place + self.reason).split("\n")]
        for span in self.spans:
            lines += span.quote()
        if self.hint:
            lines.append(f"hint: {printable(self.hint)}")
        return "\n".join(lines)


class CpsparqlError(Exception):
    """A failure that the user can act on."""

    def __init__(self, reason: str, *spans: Span | None, hint: str = "") -> None:
        super().__init__(reason)
        self.diagnostic = Diagnostic(reason, tuple(dict.fromkeys(filter(None, spans))), hint)

    def __str__(self) -> str:
        return str(self.diagnostic)


class InputError(CpsparqlError, ValueError):
    """A theory, a pattern or an argument cannot be read."""


class RejectedError(CpsparqlError, ValueError):
    """The theory was read, and is not cuc-acyclic."""


class LimitError(CpsparqlError):
    """The job is past a stated limit, or more than one query can do safely."""


class SourceError(CpsparqlError):
    """The data cannot be read whole."""
