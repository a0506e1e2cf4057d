"""What a card's value means, with the spelling taken out."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from evallint.language.context import Context
from evallint.model.card import ALIGNMENT_FIELDS, Default, Incidental, Unrecorded, Verbatim

_NUMBER = r"(?:\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})"
# Text such as `1.10` may be a version, which 1.1 is not.
_WHOLE_NUMBER = re.compile(rf"[-+]?(?!0\d|\d+\.\d*[1-9]0+$){_NUMBER}(?:e[-+]?\d{{1,3}})?")
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—―−", "-"))
# A dash that touches only one word is a sign, as in `-1` and `A-`.
_BETWEEN_WORDS = re.compile(r"(?:[\s_]|(?<=\w)-+(?=\w)|(?<=\s)-+(?=\s))+")
_FULL_STOP = re.compile(r"(?<=[^\W\d]{2})\.$")
_THOUSANDS = re.compile(r"(?<![\w.,])[1-9]\d{0,2}(?:,\d{3})+(?!\w|[.,]\d)")
_QUANTITIES = "score|threshold|temperature|p|alpha|level|confidence|probability|accuracy|similarity|rate|f1"
_QUANTITY = re.compile(rf"\b((?:{_QUANTITIES})(?: of)?[ :=<>≤≥]+)(\d{{1,30}}\.\d{{1,30}})(?!\w|[.,]\d)")
_QUOTED = re.compile(r'("[^"]*"|`[^`]*`)')
_AROUND_PUNCTUATION = re.compile(r" ?([,;:/()=<>≤≥+]) ?")
_OTHER_FORMS = ("<wide>", "<narrow>", "<compat>")
_SCALES = {
    ("%", "percent"): (Decimal("0.01"), ""),
    ("ms", "millisecond"): (Decimal("0.001"), " s"),
    ("s", "sec", "second"): (Decimal(1), " s"),
    ("min", "minute"): (Decimal(60), " s"),
    ("h", "hr", "hour"): (Decimal(3600), " s"),
    ("d", "day"): (Decimal(86_400), " s"),
    ("wk", "week"): (Decimal(604_800), " s"),
}
_SCALE_OF = {word + end: scale for words, scale in _SCALES.items() for word in words for end in ("", "s")}
_UNITS = "|".join(sorted(_SCALE_OF, key=len, reverse=True))
# `3D` is no duration.
_AMOUNT = re.compile(rf"(?<![\w.,])({_NUMBER})(?!ds?\b) ?({_UNITS})(?!\w)")
_ELSEWHERE = (
    r"(?:paper|appendix|above|below|readme|docs?|documentation|section|table|code|repo\w*|report|https?)"
)
_PLACEHOLDER = re.compile(
    r"unknown|tb[acd]|to ?do|fixme|unspecified|n/a|n\.a\.?|to be (?:decided|determined|confirmed)"
    r"|not (?:stated|specified|recorded|reported|known|applicable|available)|ditto"
    rf"|(?:see|cf\.?|refer to|(?:same )?as(?: described| defined)?(?: in| per)?) "
    rf"(?:(?:the|our|original) )*{_ELSEWHERE}\b[^,;]*|see [^;]*(?:et al|\d{{4}}|\.md|\.pdf)\)?"
)
_BLANK = re.compile(r"[?.…-]*|<[^<>]*>")
_PROMPT_KEY = re.compile(
    r"(?:^| )(?:prompt|template|instruction|regex|pattern|delimiter|separator|prefix|suffix|stop|until)s?$"
    r"|^doc to |^stop (?:sequence|string|token|word)s?$|^system message$"
)
_PROMPT_TEXT = re.compile(r"\{[^{}]*\}|\S[ \t]*\n\s*\S")
_COMMIT = re.compile(r"([0-9a-f]{7})[0-9a-f]{0,57}")
_SETS = ("surfaces", "blocks", "ceiling", "strata")
_SEQUENCES = ("weights", "aggregation")
REPLICATES = ("replicates", "resamples", "n_resamples", "B")
_RESAMPLING_DETAILS = ("seed", "repeats", "generator", "endpoints", *map(str.lower, REPLICATES))
_DETAIL_IN_TEXT = re.compile(r"[,;]? *\b(?:(?:seed|B) ?[=:]? ?\d+|\d[\d,]* (?:resamples|replicates))\b")


class Lexicon:
    """Reads values under a project's synonyms."""

    def __init__(self, synonyms: Iterable[Iterable[str]] = ()) -> None:
        self._preferred: dict[str, str] = {}
        for group in synonyms:
            words = {self._preferred.get(word, word) for word in map(_spelt_plainly, group)}
            # Groups that share a wording are one group.
            words |= {word for word, preferred in self._preferred.items() if preferred in words}
            self._preferred |= dict.fromkeys(words, min(words))

    def words(self, text: str) -> str:
        plain = _spelt_plainly(text)
        return self._preferred.get(plain, plain)

    def meaning(self, value: Any) -> str:
        """Equal for two values exactly when they say the same."""
        if isinstance(value, Verbatim):
            return "=" + json.dumps(value.value, sort_keys=True, default=str)
        if isinstance(value, Default):
            return self.meaning(value.value)
        if isinstance(value, Mapping):
            entries = self.entries(value).items()
            kept = sorted(
                (key, self.meaning(item)) for key, (_, item) in entries if not isinstance(item, Incidental)
            )
            return "{" + "\0".join(f"{key}\1{item}" for key, item in kept) + "}"
        if isinstance(value, list):
            members = sorted(set(map(self.meaning, value)))
            return members[0] if len(members) == 1 else "[" + "\0".join(members) + "]"
        return self.words(value if isinstance(value, str) else json.dumps(value, default=str))

    def entries(self, mapping: Mapping[str, Any]) -> dict[str, tuple[str, Any]]:
        """A mapping's stated entries, by the meaning of their keys."""
        found: dict[str, tuple[str, Any]] = {}
        for key in sorted(mapping):
            item, name = mapping[key], self.words(key)
            if item is not None:
                is_version = names_version(name)
                found[key if name in found else name] = key, _as_version(item) if is_version else item
        return found

    def signature(self, fields: Mapping[str, Any]) -> dict[str, str]:
        """The meaning of each card field that is stated and counts in an alignment."""
        parts = (part for row in ALIGNMENT_FIELDS.values() for part in row)
        values = ((part, self.stated(part, fields.get(part))) for part in parts)
        return {part: self.meaning(value) for part, value in values if is_whole(value)}

    def stated(self, field: str, value: Any) -> Any:
        """A card field's value in its full form, or None if it says nothing."""
        if value is None or value in ([], {}) or _says_nothing(value):
            return None
        if field in _SETS:
            value = _members(value)
        if field in _SEQUENCES and isinstance(value, list):
            value = in_order(value)
        if field == "uncertainty" and isinstance(value, str | dict):
            value = {key: _marked(key, item) for key, item in interval_entries(value).items()}
        if isinstance(value, dict) and all(isinstance(item, Incidental | None) for item in value.values()):
            return None
        return _with_gaps_and_prompts(value)


def is_whole(value: Any) -> bool:
    """Whether a stated value has no gap, at any depth."""
    if isinstance(value, dict):
        return all(item is None or is_whole(item) for item in value.values())
    return not isinstance(value, Unrecorded | None)


def lexicon_of(context: Context) -> Lexicon:
    return context.workspace.once("lexicon", lambda: Lexicon(context.settings.get("synonyms", ())))


def _as_version(value: Any) -> Any:
    """Version 1.10 is not version 1.1, and a commit is the same in its short form and its full one."""
    if isinstance(value, Verbatim) and (commit := _COMMIT.fullmatch(str(value.value).lower())):
        return Verbatim(commit[1])
    return f"v{str(value).lower().lstrip('v')}" if isinstance(value, str | int | float) else value


def names_version(key: str) -> bool:
    return key.lower().endswith(("version", "revision", "release"))


def in_order(steps: list[Any]) -> dict[str, Any]:
    """A list whose order counts."""
    return {f"item {position}": step for position, step in enumerate(steps, 1)}


def interval_entries(uncertainty: str | dict[str, Any]) -> dict[str, Any]:
    """As a mapping. A seed or a count of resamples that is written in the text is set apart."""
    if isinstance(uncertainty, dict):
        return uncertainty
    details = " ".join(found.strip(",; ") for found in _DETAIL_IN_TEXT.findall(uncertainty))
    method = _DETAIL_IN_TEXT.sub("", uncertainty)
    return {"method": method, "resampling": Incidental(details) if details else None}


def _says_nothing(value: Any, *, is_prompt: bool = False) -> bool:
    """In a prompt, `</s>` and the empty text are content."""
    if not isinstance(value, str):
        return False
    words = _spelt_plainly(value)
    return bool(_PLACEHOLDER.fullmatch(words.rstrip(".")) or (not is_prompt and _BLANK.fullmatch(words)))


def _with_gaps_and_prompts(value: Any, *, is_prompt: bool = False) -> Any:
    if isinstance(value, dict):
        return {
            key: _with_gaps_and_prompts(
                item, is_prompt=is_prompt or bool(_PROMPT_KEY.search(_spelt_plainly(key)))
            )
            for key, item in value.items()
        }
    if isinstance(value, list):
        items = [_with_gaps_and_prompts(item, is_prompt=is_prompt) for item in value]
        return items if all(item is None or is_whole(item) for item in items) else Unrecorded()
    if _says_nothing(value, is_prompt=is_prompt):
        return Unrecorded()
    return Verbatim(value) if isinstance(value, str) and (is_prompt or _PROMPT_TEXT.search(value)) else value


def _members(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _marked(key: str, item: Any) -> Any:
    is_detail = key.lower() in _RESAMPLING_DETAILS and not isinstance(item, Incidental | Unrecorded | None)
    return Incidental(item) if is_detail else item


@lru_cache(maxsize=20_000)
def _spelt_plainly(text: str) -> str:
    """What stands in double quotes or backticks is kept as it is."""
    parts = _QUOTED.split(text)
    parts[::2] = map(_plain_words, parts[::2])
    return "".join(parts)


def _plain_words(text: str) -> str:
    # NFKC of the whole would make 10² into 102.
    letters = (
        unicodedata.normalize("NFKC", letter)
        if unicodedata.decomposition(letter).startswith(_OTHER_FORMS)
        else letter
        for letter in unicodedata.normalize("NFC", text)
    )
    folded = (text if text.isascii() else "".join(letters)).casefold().translate(_DASHES).strip()
    if _WHOLE_NUMBER.fullmatch(folded):
        return _digits(Decimal(folded))
    words = _BETWEEN_WORDS.sub(" ", folded).strip()
    words = _FULL_STOP.sub("", words)
    words = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), words)
    words = _QUANTITY.sub(lambda found: found[1] + _digits(Decimal(found[2])), words)
    return _AROUND_PUNCTUATION.sub(r"\1", _AMOUNT.sub(_in_base_unit, words))


def _in_base_unit(amount: re.Match[str]) -> str:
    factor, unit = _SCALE_OF[amount[2]]
    return _digits(Decimal(amount[1]) * factor) + unit


def _digits(number: Decimal) -> str:
    digits = f"{number:f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits
