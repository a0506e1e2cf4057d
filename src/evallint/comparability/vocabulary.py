"""The events, estimators and missing-state policies that a card's free wording can name."""

import re
from typing import Literal

from evallint.comparability.meaning import Lexicon
from evallint.documents.nodes import Node
from evallint.spelling import fold

POOLED_ESTIMATORS = ("complete_row", "designed_event")
WEIGHTED_ESTIMATORS = ("equal_stratum", "target_weighted")
ESTIMATORS = ("complete_row", "equal_query", *WEIGHTED_ESTIMATORS, "designed_event")
EVENT_UNITS = {
    "mention": "entity-response",
    "citation": "source-response",
    "entailment": "claim-passage-response",
    "absorption": "distinctive claim-response",
    "referral": "user-source event",
    "action": "user-task outcome",
}

# Without the project's synonyms, which could turn a word that is looked for into another.
PLAIN = Lexicon()
_ESTIMATOR_OF = {fold(name): name for name in ESTIMATORS} | {"targetweightedstratum": "target_weighted"}
_AROUND_ESTIMATOR = {"mean", "rate", "compound", "average"}
_EXCLUDING = re.compile(r"(?:exclude|drop|omit)|complete case$")
_ZERO = r"(?:zero|0|negative|failure|incorrect|no \w+)"
_SCORING_ZERO = re.compile(rf"(?:(?:score|count|treat|fill|impute)\w* (?:as |with )?(?:an? )?{_ZERO}|zero)\b")
_NOT_ROWS = re.compile(r"\b(?:not|never|rather than|instead of) (?:\w+ )?rows?\b")
_ROWS = re.compile(r"\b(?:rows?|responses?)\b|^(?:none|false)$")


def words_of(node: Node) -> str:
    return PLAIN.meaning(node.value) if isinstance(node.value, str | int | float) else ""


def estimator_of(aggregation: Node) -> str:
    """One of ESTIMATORS, also from a phrase such as "equal-query mean"; else nothing."""
    return _ESTIMATOR_OF.get(
        "".join(w for w in words_of(aggregation).split() if w not in _AROUND_ESTIMATOR), ""
    )


def policy_of(policy: Node) -> Literal["exclude", "score_zero"] | None:
    """What is done with a status, also in words such as "scored as zero". A bare number may be a count."""
    words = words_of(policy["policy"] if policy.mapping else policy)
    return "exclude" if _EXCLUDING.match(words) else "score_zero" if _SCORING_ZERO.match(words) else None


def means_rows(node: Node) -> bool:
    return _ROWS.search(_NOT_ROWS.sub("", words_of(node))) is not None
