"""A card as people write it, under `metric_card` or `metric_cards`. This is its one reader."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple

from evallint.core.findings import Location
from evallint.core.spelling import did_you_mean, fold, listing, nearest
from evallint.documents.nodes import Node, documents_of
from evallint.documents.source import Source
from evallint.language.context import Context, Failure
from evallint.language.facts import address_of
from evallint.language.values import show
from evallint.model.card import ALIASES, CARD_FIELDS, UNKNOWN_KEYS, Card, Default, Unrecorded, Verbatim
from evallint.model.field import Field, NoValue, Record, derived, flag, integer
from evallint.model.figure import figure_value
from evallint.model.labels import label_of, labels_in
from evallint.model.meaning import REPLICATES, Lexicon, in_order, interval_entries, is_whole, names_version

POOLED_ESTIMATORS = ("complete_row", "designed_event")
WEIGHTED_ESTIMATORS = ("equal_stratum", "target_weighted")
ESTIMATORS = ("complete_row", "equal_query", *WEIGHTED_ESTIMATORS, "designed_event")
DEFAULT_LEVEL = 0.95
BINOMIAL_METHODS = ("wilson", "clopper_pearson", "agresti_coull", "jeffreys")
SYMMETRIC_METHODS = ("normal", "t", "pooled_t")
METHODS = (*BINOMIAL_METHODS, *SYMMETRIC_METHODS, "tango", "bootstrap", "bca", "bayes")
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
_PLAIN_MEAN = re.compile(r"(?:(?:arithmetic|micro|plain|simple) )?(?:mean|average|avg)|micro|proportion")
_AROUND_ESTIMATOR = {"mean", "rate", "compound", "average"}
_EXCLUDING = re.compile(
    r"(?:excluded?|drop(?:ped)?|omit(?:ted)?)(?: from (?:the )?denominator)?|complete case"
)
_ZERO = r"(?:zero|0|negative|failure|incorrect|no \w+)"
_SCORING_ZERO = re.compile(
    rf"(?:(?:score|count|treat|fill|impute)\w* (?:as |with )?(?:an? )?{_ZERO}|zero(?: fill(?:ed)?)?)"
)
_NOT_ROWS = re.compile(r"\b(?:not|never|rather than|instead of) (?:\w+ )?rows?\b")
_ROWS = re.compile(r"\b(?:rows?|responses?)\b|^(?:none|false)$")
_METHOD_OF = {fold(name): name for name in METHODS} | {
    **dict.fromkeys(("bayesian", "posterior", "beta", "betaposterior", "betabinomial"), "bayes"),
    **dict.fromkeys(("wald", "z", "clt", "normalapproximation", "stderr", "standarderror"), "normal"),
    **dict.fromkeys(("exact", "exactbinomial", "exactclopperpearson"), "clopper_pearson"),
    **dict.fromkeys(("bcabootstrap", "bootstrapbca"), "bca"),
    "cr2": "t",
}
_AROUND_METHOD = {"interval", "ci", "score", "percentile", "seeded", "student", "welch", "paired"}
_AROUND_METHOD |= {"query", "cluster", "clustered", "stratified", "row", "credible"}
_DRAWS: dict[str, Any] = {"generator": ("python-random", "numpy"), "endpoints": ("lower", "linear")}
_ASIDE = re.compile(r"\b(?:descriptive|sensitivity|secondary)\b")
_WEIGHTED = re.compile(r"(?<!un)weighted|macro")
_SAID_OF_MISSING = re.compile(r"(?<!not )(?<!never )\b(?:score|count|treat)\w* (?:as )?(?:zero|0)\b")
_SINGLE = re.compile(r"(?:[01]|one|once|single|none|no)\b")
_DEFINING = ("column", "range", "strata", "claim_set", "exposure_rule")
_ABOUT_THE_CARD = re.compile(
    r"id|version|label|frozen|weights_source|decision|name|title|description|(?:note|comment|owner|author|tag)s?|x-.*"
)
_KNOWN_KEYS = {*CARD_FIELDS, *ALIASES.values(), *_DEFINING, "higher_is_better"}
_NAME_LISTS = ("surfaces", "blocks", "strata")
# Any other list may be of steps, so its order counts.
_UNORDERED = {*_NAME_LISTS, "event", "denominator", "query_frame", "missing_states", "claim_set", "ceiling"}
_UNORDERED |= {"languages", "locales", "regions", "subjects", "topics", "domains", "categories", "intents"}
_UNORDERED |= {"tasks", "datasets", "splits", "models", "statuses", "seeds", "stop", "until"}
_EQUAL_WEIGHTS = re.compile(r"(?:equal(?:ly)?|uniform)(?: weight(?:s|ed|ing)?)?|unweighted|none|1")
_RETRIES = re.compile(r"(?:retry )?(\w+)(?: retry| retries| times)?")
_COUNT_OF = dict.fromkeys(("none", "no", "never", "false", "off", "zero"), "0")
_COUNT_OF |= {"once": "1", "one": "1", "twice": "2", "two": "2", "three": "3"}


def words_of(node: Node) -> str:
    return PLAIN.meaning(node.value) if isinstance(node.value, str | int | float) else ""


def policy_of(policy: Node) -> Literal["exclude", "score_zero"] | None:
    """What is done with a status. The whole text must be a known phrase, since more words may reverse it."""
    words = words_of(policy["policy"] if policy.mapping else policy)
    if _EXCLUDING.fullmatch(words):
        return "exclude"
    return "score_zero" if _SCORING_ZERO.fullmatch(words) else None


def written_cards(source: Source) -> list[Card]:
    nodes = card_nodes_in(source)
    uses = Counter(map(card_id, nodes))
    cards = [
        (WrittenCard(node).for_alignment(), uses[card_id(node)] > 1 and version_of(node)) for node in nodes
    ]
    return [card._replace(name=f"{card.name}@{version}") if version else card for card, version in cards]


def card_nodes(root: Node) -> list[Node]:
    return [node for node in (root["metric_card"], *root["metric_cards"].items()) if type(node.value) is dict]


def card_nodes_in(source: Source) -> list[Node]:
    return [node for document in documents_of(source) for node in card_nodes(document.root)]


def card_field(card: Node, name: str) -> Node:
    """A card field under either of its names: `surfaces` may be written `surface`."""
    node = card[name]
    return card[ALIASES[name]] if not node.is_given and ALIASES.get(name) in card.mapping else node


def card_id(card: Node) -> str:
    return as_name(card["id"])


def as_name(node: Node) -> str:
    """An id or a version may be a number."""
    return str(node.value) if isinstance(node.value, str | int | float) else ""


def version_of(card: Node) -> str:
    """As typed, since 1.10 is not 1.1."""
    version = card["version"]
    return version.typed if type(version.value) is float else as_name(version)


def version_order(version: str) -> tuple[int, ...] | None:
    """None for a version that is not made of numbers. `1`, `1.0` and `v1` are one version."""
    found = re.fullmatch(r"v?(\d{1,9}(?:\.\d{1,9})*?)(?:\.0)*", version)
    return tuple(map(int, found[1].split("."))) if found else None


class IntervalPlan(NamedTuple):
    method: str
    level: float
    resamples: int | None
    seed: int | None
    generator: Literal["python-random", "numpy"] | None
    endpoints: Literal["lower", "linear"] | None
    by_row: bool
    stratified: bool


class Weight(Record):
    FIELDS = ("stratum", "share")

    @property
    def stratum(self) -> str:
        return str(self.node.key)

    @cached_property
    def share(self) -> float | None:
        share = figure_value(self.node)
        return share if share is not None and 0 <= share < 1e100 else None


class WrittenCard(Record):
    """Each part is read when it is first needed, so a card owes only what its rules and claims use."""

    FIELDS = frozenset(
        """name title unstated twice_stated event_name usual_unit unit_event is_composite is_plain_event
        zero_policy estimator is_weighted shares has_unequal_shares weights_total weights_are_whole
        has_equal_weights strata_names misses_strata method method_name level resampled_rows resamples_key
        has_repeats is_descriptive is_binomial""".split()  # noqa: SIM905
    )

    def __init__(self, node: Node, context: Context | None = None, reference: Node | None = None) -> None:
        super().__init__(node, context)
        self.name = card_id(node)
        self._reference = reference or node

    @property
    def title(self) -> str:
        return f"the card '{self.name}'" if self.name else "this card"

    def fault(self, node: Node, reason: str, advice: str = "") -> Failure:
        """At the card's field, or at the reference when the card is in another document."""
        if address_of(node)[:2] == address_of(self._reference)[:2]:
            return Failure(node, reason, help=advice)
        return Failure(self._reference, reason, help=advice, related=(("in this card", node),))

    def for_alignment(self) -> Card:
        """The card as recomputation reads it. What that does not understand in full stays as it is written."""
        card = self.node
        nodes = {name: card_field(card, name) for name in (*CARD_FIELDS, *_DEFINING, "higher_is_better")}
        written = {name: node.value for name, node in nodes.items() if node.is_given}
        fields = self._defaults() | {name: _content(nodes[name], name) for name in written}
        fields |= {name: value for name, value in self._parsed().items() if value is not None}
        for name, alias in self.twice_stated:
            fields[name] = written[name] = Unrecorded(f"it has both {name} and {alias}")

        def locate(name: str) -> Location:
            keys = {
                "": "id",
                "direction": "higher_is_better",
                UNKNOWN_KEYS: next(iter(fields.get(UNKNOWN_KEYS, ())), "id"),
            }
            node = card_field(card, keys.get(name, name))
            return (node if node.exists else card["id"]).locate()

        name = self.name or (f"card {card.key + 1}" if isinstance(card.key, int) else "card")
        return Card(name, fields, card["label"].text or "", locate=locate, written=written)

    def _defaults(self) -> dict[str, Any]:
        weighted = list(self.node["weights"].mapping)
        defaults = {
            "column": self.node["event"].text,
            "range": {"least": 0, "most": 1} if self.has_binary_event else None,
            "strata": weighted or list(map(label_of, self.strata_names)),
        }
        fields: dict[str, Any] = {name: Default(value) for name, value in defaults.items() if value}
        # Equal shares are read as `equal`, which must not lose their strata.
        return fields | {"strata": weighted} if weighted and not self.has_unequal_shares else fields

    def _parsed(self) -> dict[str, Any]:
        card, estimator, weights = self.node, self.estimator.value, self.parsed_weights
        if (estimator, weights) == ("target_weighted", "equal"):
            estimator = "equal_stratum"
        others = {
            key: Verbatim(value if isinstance(value, list) else _content(card[key], key))
            for key, value in card.mapping.items()
            if value is not None and key not in _KNOWN_KEYS and not _ABOUT_THE_CARD.fullmatch(key)
        }
        return {
            "range": dict(zip(("least", "most"), self.range, strict=True)) if self.range else None,
            "direction": {1: "higher is better", -1: "lower is better"}.get(self.direction or 0)
            or _content(card["higher_is_better"]),
            "aggregation": estimator,
            "weights": weights,
            "retry": self.parsed_retry,
            "missing_states": _parsed_policy(self.policies),
            "uncertainty": self._parsed_interval(),
            UNKNOWN_KEYS: others or None,
        }

    @property
    def parsed_retry(self) -> str | None:
        retries = _RETRIES.fullmatch(words_of(self.node["retry"]))
        count = _COUNT_OF.get(retries[1], retries[1]) if retries else ""
        return ("none" if count == "0" else count) if count.isdecimal() else None

    @property
    def parsed_weights(self) -> str | dict[str, float] | None:
        if _EQUAL_WEIGHTS.fullmatch(words_of(self.node["weights"])):
            return "equal"
        if not self.weights_are_whole.value:
            return None
        shares = {weight.stratum: round(weight.share or 0, 12) for weight in self.shares}
        return shares if self.has_unequal_shares else "equal"

    def _parsed_interval(self) -> dict[str, Any] | None:
        block, columns = self.node["uncertainty"], self.node.document.root["panel"]["columns"]
        stated = PLAIN.stated("uncertainty", block.value)
        if not (isinstance(block.value, str | dict) and isinstance(stated, dict)):
            return None
        entries = {key: item for key, item in interval_entries(_content(block)).items() if item is not None}
        if "level" not in entries and "confidence" in entries:
            entries["level"] = entries.pop("confidence")
        card = self._with_interval(entries)
        if not card.level.is_invalid:
            entries["level"] = round(card.level.value or DEFAULT_LEVEL, 12)
        if entries.keys() <= {"level", "cluster"}:
            entries["method"] = Unrecorded()
        if (rows := card.resampled_rows) and len(_words(rows)) == 1 and rows.key != "method":
            del entries[str(rows.key)]
        if rows:
            entries.setdefault("resample" if "cluster" in entries else "cluster", "row")
        entries.setdefault("cluster", Default(columns["cluster"].text))
        named = self._with_interval(card.node["uncertainty"].mapping | {"level": None, "confidence": None})
        # A number in the method's name that is not its level, as in "2 standard errors", is content.
        if (plan := named.plan.value) and named.level.value in (None, card.level.value):
            strata = [entries.pop(key, None) for key in ("strata", "stratified")]
            entries["method"] = plan.method
            if plan.stratified:
                column = next((name for name in strata if not isinstance(name, bool | None)), None)
                entries |= {"stratified": True, "strata": column or Default(columns["stratum"].text)}
        return entries

    def _with_interval(self, entries: dict[str, Any]) -> WrittenCard:
        return WrittenCard(self.node.holding({"uncertainty": dict(entries)}))

    @cached_property
    def unstated(self) -> list[str]:
        nodes = ((name, card_field(self.node, name)) for name in CARD_FIELDS)
        return [name for name, node in nodes if not is_stated(name, node) and not self.is_invalid(node)]

    @property
    def twice_stated(self) -> list[tuple[str, str]]:
        """The two names of each field that it states under both, with two meanings."""
        return [names for names in ALIASES.items() if self._has_two_meanings(*names)]

    @cached_property
    def event_name(self) -> str:
        return words_of(self.node["event"])

    @property
    def usual_unit(self) -> str | None:
        return EVENT_UNITS.get(self.event_name)

    @property
    def unit_event(self) -> str | None:
        """The known event whose unit this card has."""
        unit = words_of(self.node["unit"])
        return next((name for name, usual in EVENT_UNITS.items() if PLAIN.words(usual) == unit), None)

    @property
    def is_composite(self) -> bool:
        return len(self.node["event"].items()) > 1 or "composite" in self.event_name.split()

    @property
    def is_plain_event(self) -> bool:
        """With no column to tell, one word is taken for the plain event, and more for a compound."""
        event, column = self.event_name, words_of(self.node["column"])
        return bool(self.node["event"].text) and (
            event in (*EVENT_UNITS, column) or (not column and event.isalnum())
        )

    @property
    def column(self) -> Node:
        return self.node["column"] if self.node["column"].is_given else self.node["event"]

    @property
    def has_binary_event(self) -> bool:
        return fold(label_of(self.column)) in EVENT_UNITS

    @property
    def direction(self) -> int | None:
        """The sign of a favourable contrast."""
        return {True: 1, False: -1, None: None}[flag(self.node["higher_is_better"])]

    @property
    def range(self) -> tuple[float, float] | None:
        ends = [end.number for end in self.node["range"].items() if end.number is not None]
        return (min(ends), max(ends)) if len(ends) == 2 else None

    @property
    def has_repeats(self) -> bool:
        repeats = self.node["repeats"]
        if repeats.items():
            return len(repeats.items()) > 1
        counts = [part for part in repeats.children() or [repeats] if is_stated("repeats", part)]
        return any(not _SINGLE.match(words_of(count)) for count in counts)

    @property
    def policies(self) -> Node:
        return card_field(self.node, "missing_states")

    def policy_node(self, status: str) -> Node:
        """One word under `missing_states` is the policy for every status."""
        states = self.policies
        return next((child for child in states.children() if fold(str(child.key)) == fold(status)), states)

    def policy(self, status: str) -> str | None:
        return policy_of(self.policy_node(status))

    @property
    def zero_policy(self) -> Node | None:
        """Where it says that a missing response scores zero."""
        for policy in self.policies.children() or [self.policies]:
            if policy_of(policy) == "score_zero" or _SAID_OF_MISSING.search(words_of(policy)):
                return policy
        return self.node["aggregation"] if self.estimator.value == "designed_event" else None

    @derived
    def estimator(self) -> str:
        """One of ESTIMATORS, also from a phrase such as "equal-query mean"."""
        node = self.node["aggregation"]
        if _PLAIN_MEAN.fullmatch(words_of(node)):
            return "complete_row"
        words = "".join(word for word in words_of(node).split() if word not in _AROUND_ESTIMATOR)
        if words not in _ESTIMATOR_OF:
            raise self._unknown(node, "aggregation", "figures", ESTIMATORS)
        return _ESTIMATOR_OF[words]

    @property
    def is_weighted(self) -> bool:
        """Whether its estimate is anything but a count out of a total."""
        is_named = self.estimator.value not in (None, *POOLED_ESTIMATORS)
        return (
            is_named or self.has_unequal_shares or bool(_WEIGHTED.search(words_of(self.node["aggregation"])))
        )

    @cached_property
    def shares(self) -> list[Weight]:
        return list(map(Weight, self.node["weights"].children()))

    @property
    def has_unequal_shares(self) -> bool:
        return len({weight.share for weight in self.shares}) > 1

    @property
    def has_equal_weights(self) -> bool:
        """Whether `weights` says so in a word."""
        return _words(self.node["weights"])[:1] in (["equal"], ["equally"], ["uniform"])

    @derived
    def weights_total(self) -> float | None:
        shares = [weight.share for weight in self.shares]
        if None in shares:
            raise NoValue(state="invalid")
        return math.fsum(filter(None, shares)) if self.node["weights"].mapping else None

    @derived
    def weights_are_whole(self) -> bool:
        """Thirds cannot be typed exactly, so weights that were plainly rounded may miss 1 by that rounding."""
        total, shares = self.weights_total.need(), [weight.share for weight in self.shares]
        rounded = (weight.share for weight in self.shares if "/" not in (weight.node.text or ""))
        decimals = [len(f"{share:.12f}".rstrip("0").partition(".")[2]) for share in rounded]
        fewest = 2 if len(set(shares)) == 1 else 3
        return abs(total - 1) <= 1e-9 + sum(0.5 * 10.0**-digits for digits in decimals if digits >= fewest)

    @derived
    def weights(self) -> dict[str, float]:
        """By stratum; empty where they are equal."""
        if self.has_equal_weights:
            return {}
        if not self.weights_are_whole.value:
            reason = f"card '{self.name}' is target_weighted, but has no usable weight for each stratum"
            advice = "map each stratum to its share, as in {learn: 0.7, verify: 0.3}"
            raise NoValue(self.fault(self.node["weights"], reason, advice))
        return {str(weight.node.key): weight.share or 0.0 for weight in self.shares}

    @property
    def strata_names(self) -> list[Node]:
        """As the card, or else the panel's design, declares them."""
        panel = self.node.document.root["panel"]
        return (
            self.node["strata"].items()
            or panel["design"][panel["columns"]["stratum"].text or "stratum"].items()
        )

    @property
    def misses_strata(self) -> bool:
        declared = {words_of(stratum) for stratum in self.strata_names}
        return bool(declared) and declared != set(map(PLAIN.words, self.node["weights"].mapping))

    @cached_property
    def method(self) -> Node:
        """Its interval method, as written."""
        block = self.node["uncertainty"]
        return block["method"] if block.mapping else block

    @property
    def method_name(self) -> str:
        return words_of(self.method)

    @cached_property
    def level(self) -> Field[float]:
        """Where it states one: as `level`, as `confidence`, or in the name of its method."""
        block = self.node["uncertainty"]
        in_name = (self.method.holding(word) for word in _words(self.method) if word[:1].isdigit())
        node = next((each for each in (block["level"], block["confidence"], *in_name) if each.is_given), None)
        if node is None:
            return Field(block["level"], "absent")
        level = figure_value(node) or 0
        if not 0 < level < 100 or level == 1:
            reason = f"card '{self.name}' has the level {show(node.value)}; expected one such as 0.95"
            return Field(node, "invalid", fault=self.fault(node, reason, "write it as 0.95 or as 95%"))
        return Field(node, "given", level / 100 if level > 1 else level)

    @property
    def resamples_key(self) -> str:
        return next((key for key in REPLICATES if self.node["uncertainty"][key].is_given), REPLICATES[0])

    @property
    def resampled_rows(self) -> Node | None:
        """Where it says that its interval takes rows, and not clusters, to be independent."""
        block = self.node["uncertainty"]
        return next(filter(_is_row, (self.method, block["cluster"], block["resample"], block["unit"])), None)

    @property
    def cluster(self) -> Node:
        """The column that the card resamples, if it names one."""
        node = self.node["uncertainty"]["cluster"]
        return node.holding(None) if _is_row(node) else node

    @property
    def is_binomial(self) -> bool:
        """Whether its interval is one of those for a count out of a total."""
        plan = self.plan.value
        return "wilson" in self.method_name or (plan is not None and plan.method in BINOMIAL_METHODS)

    @property
    def is_descriptive(self) -> bool:
        return bool(_ASIDE.search(f"{words_of(self.node['uncertainty']['role'])} {self.method_name}"))

    @derived
    def plan(self) -> IntervalPlan:
        block, words = self.node["uncertainty"], _words(self.method)
        name = "".join(word for word in words if word not in _AROUND_METHOD and not word[:1].isdigit())
        if name not in _METHOD_OF:
            raise self._unknown(self.method, "interval method", "intervals", METHODS)
        generator, endpoints = (
            next((word for word in known if fold(word) == fold(label_of(block[key]))), None)
            for key, known in _DRAWS.items()
        )
        strata = {fold(label_of(at)) for key in ("strata", "stratified") for at in labels_in(block[key])}
        return IntervalPlan(
            _METHOD_OF[name],
            DEFAULT_LEVEL if self.level.state == "absent" else self.level.need(),
            integer(block[self.resamples_key]),
            integer(block["seed"]),
            generator,
            endpoints,
            self.resampled_rows is not None,
            "stratified" in words or bool(strata - {"", "false", "no", "none"}),
        )

    def misspelt_draws(self) -> Iterator[Failure]:
        """Any other generator or endpoint rule is allowed, and leaves a bootstrap merely consistent."""
        for key, known in _DRAWS.items():
            node = self.node["uncertainty"][key]
            if (meant := nearest(label_of(node), known, likeness=0.8)) and fold(meant) != fold(node.typed):
                reason = f"'{key}' is {show(node.value)}, so the bootstrap cannot be reproduced to the digit"
                yield self.fault(node, reason, f"did you mean '{meant}'?")._replace(level="warning")

    def _has_two_meanings(self, name: str, alias: str) -> bool:
        both = [self.node[name], self.node[alias]]
        return all(node.is_given for node in both) and len({PLAIN.meaning(node.value) for node in both}) > 1

    def _unknown(self, node: Node, what: str, figures: str, known: tuple[str, ...]) -> NoValue:
        found = f"the unknown {what} {show(node.value)}" if node.is_given else f"no {what}"
        advice = did_you_mean(node.value, known) or f"the known ones are {listing(known)}"
        return NoValue(
            self.fault(node, f"card '{self.name}' has {found}, so its {figures} cannot be recomputed", advice)
        )

    def no_value(self, node: Node, reason: str, advice: str = "", topic: str = "") -> NoValue:
        return NoValue(self.fault(node, reason, advice), topic)


def is_stated(name: str, node: Node) -> bool:
    """Null, empty and `TBD` state nothing."""
    return node.exists and ((name, node.value) == ("ceiling", []) or is_whole(PLAIN.stated(name, node.value)))


def _content(node: Node, name: str = "") -> Any:
    """Its value, with what YAML loses or an alignment would pass over: a version's digits, the order of steps."""
    if type(node.value) is dict:
        return {child.key: _content(child, str(child.key)) for child in node.children()}
    if type(node.value) is list:
        items = [_content(item, name) for item in node.items()]
        return items if name in _UNORDERED or len(items) < 2 else in_order(items)
    if type(node.value) is float and (name in _NAME_LISTS or names_version(name)):
        return node.typed
    return node.value if node.exists else None


def _parsed_policy(node: Node) -> Any:
    if list(node.mapping) == ["policy"]:
        return _parsed_policy(node["policy"])
    if node.mapping:
        return {child.key: _parsed_policy(child) for child in node.children()}
    return policy_of(node) or _content(node, "missing_states")


def _words(node: Node) -> list[str]:
    return words_of(node).translate(str.maketrans("(),", "   ")).split()


def _is_row(node: Node) -> bool:
    """`response_id` is a column, which may well have repeats."""
    is_a_column = {"response", "id"} <= set(_words(node))
    return not is_a_column and bool(_ROWS.search(_NOT_ROWS.sub("", words_of(node))))
