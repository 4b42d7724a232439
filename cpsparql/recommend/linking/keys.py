"""What two spellings of one title have in common."""

from __future__ import annotations

import re
import unicodedata

_QUALIFIER = re.compile(r"(?<=\S)\s*[(\[][^()\[\]]*[)\]]\s*$")
_ARTICLES = "the|an?|l[ae]s?|l'|el|los|il|der|die|das"
_INVERTED = re.compile(rf"(.+), ({_ARTICLES})(\s*(?:[(:].*)?)", re.DOTALL)  # as catalogues file it: `Hobbit, The`
_ARTICLE = re.compile(rf"^\W*(?:{_ARTICLES})\b\s*(?=\w)", re.IGNORECASE)
_SUBTITLE = re.compile(r":\s|\s[-–—]\s|;")
_YEAR = re.compile(r"[(\[][^()\[\]]*?\b(1[5-9][0-9]{2}|20[0-9]{2})\b[^()\[\]]*[)\]]\s*$")
_UNDECOMPOSED = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"})
_IDLE = re.compile(r"\band\b|[^a-z0-9+#\x80-\U0010ffff]+|(?<![a-z+])[+#]+|[\u0300-\u036f\u02b9-\u02bf]")


def key(title: str) -> str:
    """Without case, accents, punctuation, spaces and `and`. `C++` is still not `C`."""
    text = title.strip().casefold()
    if ", " in text and (inverted := _INVERTED.fullmatch(text)):
        text = f"{inverted[2]} {inverted[1]}{inverted[3]}"
    if text.isascii():
        return _IDLE.sub("", text) or text
    letters = _IDLE.sub("", unicodedata.normalize("NFKD", text).casefold().translate(_UNDECOMPOSED))
    return "".join(c for c in letters if c.isascii() or unicodedata.category(c)[0] in "LMN") or text


def keys(title: str) -> list[str]:
    """Of the whole, and then without each qualifier in turn, as in `Emma (novel) (1815)`."""
    found = [key(title)]
    while len(found) < 3 and title.rstrip().endswith((")", "]")) and (last := _QUALIFIER.search(title)):
        found.append(key(title := title[: last.start()]))
    return found


def gist(title: str) -> str:
    """Also without an article and a subtitle, which two different works may well share."""
    main = _SUBTITLE.split(_QUALIFIER.sub("", title.strip()))[0]
    return key(_ARTICLE.sub("", re.sub(rf"(?i), (?:{_ARTICLES})$", "", main)))


def year_in(title: str) -> int | None:
    """As in `Heat (1995)` and `Heat (1995 film)`."""
    found = _YEAR.search(title)
    return int(found[1]) if found and found.start() else None


def qualifier(title: str) -> str:
    """What stands in brackets at the end."""
    found = _QUALIFIER.search(title) if title.rstrip().endswith((")", "]")) else None
    return found[0].strip()[1:-1] if found else ""
