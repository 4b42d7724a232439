"""`.prefs` text that is changed one entry at a time. All the rest stays as its author typed it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from lark import Token

from cpsparql.syntax.fragments import read_pattern
from cpsparql.syntax.grammar import is_name, lex, parse_tree
from cpsparql.syntax.loading import tidy
from cpsparql.syntax.prefs_reader import finished, read_path, read_unfinished, read_value
from cpsparql.syntax.prefs_writer import definition_text, priority_text, statement_text, tie_break_text
from cpsparql.syntax.typography import COMMENT
from cpsparql.theory.diagnostics import InputError, Span
from cpsparql.theory.model import Priority, Requirements, Statement, Theory, TieBreak, Value, Variable
from cpsparql.theory.patterns import Path
from cpsparql.theory.spelling import Spelling

Entry = Variable | Statement | Priority | TieBreak
NAME = "preferences"
_REST_OF_LINE = re.compile(rf"[ \t]*(?:{COMMENT})?$", re.MULTILINE)
_NAMED_AT = {"let": 0, "let_has": 0, "statement": 1, "test": 0, "negated_test": 0}  # the child that is a variable


def checked_name(name: str) -> str:
    if not is_name(name) or name.lower() == "all":
        raise InputError(f"`{name[:60]}` cannot name a variable", hint="use letters, digits and `_`, and no keyword")
    return name


class Draft:
    """Text that parses. It need not mean anything yet."""

    def __init__(self, text: str) -> None:
        self.text = tidy(text, NAME)
        self.parts = read_unfinished(self.text, NAME)
        self.spelling = Spelling(self.parts.prefixes)

    @cached_property
    def theory(self) -> Theory:
        return finished(self.parts, Span.whole(NAME, self.text))

    def path(self, text: str) -> Path:
        return read_path(tidy(text, "the property"), "the property", dict(self.parts.prefixes))

    def value(self, text: str) -> Value:
        return read_value(tidy(text, "the value"), "the value", dict(self.parts.prefixes))

    @property
    def _sections(self) -> dict[type, Sequence[Entry | Requirements]]:
        parts = self.parts
        return {
            Requirements: [parts.requirements] if parts.requirements.span else [],
            Variable: parts.variables,
            Statement: parts.statements,
            Priority: parts.priorities,
            TieBreak: parts.tie_breaks,
        }

    def _spans(self, kind: type) -> list[Span]:
        return [entry.span for entry in self._sections[kind] if entry.span]

    def _span(self, kind: type, index: int) -> Span:
        if not 0 <= index < len(spans := self._spans(kind)):
            raise InputError(f"the theory has no such {kind.__name__.lower()}")
        return spans[index]

    def _written(self, entry: Entry) -> str:
        match entry:
            case Variable():
                return f"let {checked_name(entry.name)} = {definition_text(entry, self.spelling)}"
            case Statement():
                for name in (entry.variable, *entry.irrespective, *(test.variable for test in entry.condition)):
                    checked_name(name)
                return statement_text(entry, self.spelling)
            case Priority():
                for tier in entry.tiers:
                    list(map(checked_name, tier))
                return priority_text(entry, self.spelling)
        return tie_break_text(entry, self.spelling)

    def put(self, entry: Entry, index: int | None = None) -> Draft:
        """In place of the entry of its kind with that index, or else after the last."""
        if index is None:
            return self._add(type(entry), self._written(entry))
        return self._replace(self._span(type(entry), index), self._written(entry))

    def remove(self, kind: type, index: int) -> Draft:
        return self._replace(self._span(kind, index), "")

    def _replace(self, span: Span, written: str) -> Draft:
        """Comments from inside the entry go above it."""
        own = self.text[span.start : span.end]
        gaps = (own[before.end_pos : after.start_pos] for before, after in pairwise(lex(own)))
        written = "".join(f"{comment}\n" for gap in gaps for comment in re.findall(COMMENT, gap)) + written
        head, tail = self.text[: span.start], self.text[span.end :]
        if not written and head[-1:] in ("", "\n"):
            tail = tail.lstrip(" \t").removeprefix("\n")
        return Draft(head + written + " " * bool(written and tail[:1].strip()) + tail)

    def _add(self, kind: type, written: str) -> Draft:
        kinds = list(self._sections)
        earlier = [span.end for other in kinds[: kinds.index(kind) + 1] for span in self._spans(other)]
        later = [span.start for other in kinds for span in self._spans(other)]
        if not earlier and later:
            return Draft(f"{self.text[: min(later)]}{written}\n\n{self.text[min(later) :]}")
        place = max(earlier, default=len(self.text.rstrip()))
        rest = _REST_OF_LINE.match(self.text, place)
        place = rest.end() if rest else place
        gap = "\n" * (0 if not place else 1 if self._spans(kind) else 2)
        return Draft(f"{self.text[:place]}{gap}{written}\n{self.text[place:].removeprefix(chr(10))}")

    def _mentions(self) -> Iterator[Token]:
        for node in parse_tree(Span.whole(NAME, self.text), "theory").iter_subtrees():
            children = node.children if node.data in ("irrespective", "tier") else []
            children = [node.children[_NAMED_AT[node.data]]] if node.data in _NAMED_AT else children
            yield from (child for child in children if isinstance(child, Token) and child.type == "NAME")

    def renamed(self, old: str, new: str) -> Draft:
        if new != old and any(variable.name == new for variable in self.parts.variables):
            raise InputError(f"there is already a variable `{new}`", hint="choose another name")
        text, new = self.text, checked_name(new)
        for start in sorted((token.start_pos or 0 for token in self._mentions() if token == old), reverse=True):
            text = text[:start] + new + text[start + len(old) :]
        return Draft(text)

    @property
    def _block(self) -> Span | None:
        """The requirements' braces. No brace comes before them in a `rank`, but in a comment."""
        if not (span := self.parts.requirements.span) or not self.parts.requirements.pattern:
            return None
        brace = next(token for token in lex(self.text[span.start : span.end]) if token == "{")
        return span.at(span.start + (brace.start_pos or 0), span.end)

    @property
    def where(self) -> str:
        """The pattern of the requirements, as it was typed."""
        return self.text[block.start + 1 : block.end - 1].strip() if (block := self._block) else ""

    def grouped(self, groups: Sequence[str]) -> Draft:
        """With these variables after `per`, or with no `per`."""
        wanted, block = self.parts.requirements, self._block
        if not (wanted.span and wanted.pattern and block):
            raise InputError("`per` needs a pattern that binds the groups", hint="say what to rank first")
        for name in groups:
            if name not in (*wanted.groups, *wanted.pattern.binds):
                raise InputError(f"the requirements do not bind ?{name[:60]}")
        words = [f"rank ?{wanted.item}", *["per"] * bool(groups), *(f"?{name}" for name in groups), "where "]
        comments = re.findall("#.*\n", self.text[wanted.span.start : block.start])
        return Draft("".join([self.text[: wanted.span.start], *comments, " ".join(words), self.text[block.start :]]))

    def requiring(self, where: str) -> Draft:
        span, where = self.parts.requirements.span, tidy(where, "the pattern").strip()
        if not where:
            if groups := self.parts.requirements.groups:
                reason = f"`per {' '.join(f'?{name}' for name in groups)}` needs a pattern that binds it"
                raise InputError(reason, span, hint="write another pattern, or remove `per` first")
            item = self.parts.requirements.item
            return self._replace(span, "" if item == Requirements().item else f"rank ?{item}") if span else self
        read_pattern(Span.whole("the pattern", where), dict(self.parts.prefixes))
        braced = f"{{\n  {where}\n}}" if "\n" in where or "#" in where else f"{{ {where} }}"
        if block := self._block:
            return Draft(self.text[: block.start] + braced + self.text[block.end :])
        if span:
            return Draft(f"{self.text[: span.end]} where {braced}{self.text[span.end :]}")
        return self._add(Requirements, f"rank ?{self.parts.requirements.item} where {braced}")
