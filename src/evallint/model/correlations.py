"""A budget's `correlation` as a matrix, and what is wrong with it."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from evallint.core.spelling import counted, did_you_mean, listing
from evallint.documents.nodes import Node
from evallint.language.context import Failure
from evallint.language.values import show
from evallint.stats import StatsError
from evallint.stats.correlation import (
    MAX_COMPONENTS,
    Group,
    Matrix,
    correlation_from_groups,
    is_positive_semidefinite,
)

_MOST_PAIRS = 2_000_000
_MOST_SUGGESTIONS = 20
# A variance and the uncertainty beside it are each rounded to two digits or so.
_VARIANCE_SLACK = 0.1
_IMPOSSIBLE = "no set of errors can have these correlations: the matrix is not positive semidefinite"
_MEND_IMPOSSIBLE = (
    "if a and b both follow c closely, they follow each other too: state that pair, or weaken the others"
)


class Correlation(NamedTuple):
    matrix: Matrix | None
    """None where the components are independent, or it `is_unreadable`."""
    is_unreadable: bool
    groups: list[tuple[Node, list[int]]]
    """Each group in force whose members all exist, with their positions."""
    posture_faults: list[Failure]
    value_faults: list[Failure]


type Variances = Callable[[int], list[float]]
"""A component's variance, in each unit that a matrix may give it in. Empty where it is not known."""


def read_correlation(block: Node, variances: Variances) -> Correlation:
    stated = block["correlation"]
    if stated.value == {"posture": "independent"}:
        return Correlation(None, False, [], [], [])
    names = [part["name"].text for part in block["components"].items()]
    listed, matrix = stated["groups"].items(), stated["matrix"]
    posture_faults, value_faults = list(_posture_faults(stated)), []
    for group in listed:
        value_faults += _out_of_range(group["rho"], "rho")
    groups = _place_members(listed, names, posture_faults) if names else []
    assembled: Matrix | None = None
    is_unreadable = False
    if matrix.items() and stated["posture"].value != "groups":
        groups, assembled = [], _read_matrix(matrix, len(names), variances, value_faults)
        is_unreadable = assembled is None
    elif not value_faults:
        is_unreadable = len(groups) < len(listed) or any(group["rho"].number is None for group in listed)
        assembled = None if is_unreadable else _assemble(groups, len(names), value_faults)
    is_unreadable = is_unreadable or bool(posture_faults or value_faults) or _is_misshapen(stated)
    return Correlation(
        None if is_unreadable else assembled, is_unreadable, groups, posture_faults, value_faults
    )


def _is_misshapen(stated: Node) -> bool:
    fields = stated.value
    if type(fields) is not dict:
        return stated.exists
    return any(not isinstance(fields.get(key), list | None) for key in ("groups", "matrix"))


def _posture_faults(stated: Node) -> Iterator[Failure]:
    posture = stated["posture"]
    given = [key for key in ("groups", "matrix") if stated.mapping.get(key)]
    if posture.value == "independent" and given:
        reason = f"the posture is 'independent', yet {show(given[0])} gives correlations"
        advice = f"write `posture: {'groups' if given[0] == 'groups' else 'covariance'}`, or remove them"
        yield Failure(posture, reason, help=advice, related=(("given here", stated[given[0]]),))
    elif posture.value == "groups" and "groups" not in given:
        advice = "list them, as in `groups: [{name: rig, rho: 0.6, members: [a, b]}]`"
        if given:
            advice = "a matrix goes with `posture: covariance`"
        yield Failure(stated["groups"], "the posture is 'groups', but no group is given", help=advice)
    elif posture.value == "covariance" and not given:
        advice = "give `matrix`: the coefficients, in the order of the components"
        yield Failure(
            stated["matrix"],
            "the posture is 'covariance', but neither a matrix nor a group is given",
            help=advice,
        )
    elif len(given) > 1:
        reason = "both 'groups' and 'matrix' are given, and only one can be in force"
        yield Failure(stated["groups"], reason, help="keep the one that the posture names")


def _place_members(
    listed: list[Node], names: list[str | None], faults: list[Failure]
) -> list[tuple[Node, list[int]]]:
    positions = {name: position for position, name in enumerate(names) if name}
    placed = []
    for group in listed:
        members = group["members"]
        if not members.exists:
            own = positions.get(group["name"].text or "")
            placed += [(group, [] if own is None else [own])] if group.mapping else []
        elif type(members.value) is list:
            if all(isinstance(name, str) and name in positions for name in members.value):
                placed.append((group, sorted({positions[name] for name in members.value})))
            # A component that has lost its name may be the one that is meant.
            elif len(positions) == len(names):
                for member in members.items():
                    if member.text is not None and member.text not in positions:
                        faults.append(_unknown_member(member, positions, len(faults) < _MOST_SUGGESTIONS))
    return placed


def _unknown_member(member: Node, names: dict[str, int], may_suggest: bool) -> Failure:
    advice = may_suggest and (
        did_you_mean(member.text, names) or f"the components are {listing(map(show, names))}"
    )
    reason = f"the group member {show(member.value)} is not a component"
    return Failure(member, reason, "no such component", advice or "name a component of this budget")


def _assemble(groups: list[tuple[Node, list[int]]], size: int, faults: list[Failure]) -> Matrix | None:
    active = [(group["rho"], members) for group, members in groups if len(members) > 1]
    if not active:
        return None
    last = active[-1][0]
    if size > MAX_COMPONENTS or sum(len(members) ** 2 for _, members in active) > _MOST_PAIRS:
        faults.append(_too_large(last))
        return None
    try:
        matrix = _possible_matrix(size, tuple(Group(rho.value, tuple(members)) for rho, members in active))
    except StatsError as error:
        faults.append(Failure(last, str(error), help="give each pair of components one rho"))
        return None
    if matrix is None:
        related = tuple(("together with this", rho) for rho, _ in active[-4:-1])
        alone = f"{len(active[0][1])} members cannot all have a rho below -1/{len(active[0][1]) - 1}"
        faults.append(
            Failure(last, _IMPOSSIBLE, help=_MEND_IMPOSSIBLE if related else alone, related=related)
        )
    return matrix


@lru_cache(maxsize=64)
def _possible_matrix(size: int, groups: tuple[Group, ...]) -> Matrix | None:
    matrix = correlation_from_groups(size, groups)
    return matrix if is_positive_semidefinite(matrix) else None


def _read_matrix(matrix: Node, size: int, variances: Variances, faults: list[Failure]) -> Matrix | None:
    if max(size, len(matrix.value)) > MAX_COMPONENTS:
        faults.append(_too_large(matrix))
        return None
    rows = matrix.items()
    if not all(type(row.value) is list and all(e.number is not None for e in row.items()) for row in rows):
        return None
    fault = next(_matrix_faults(matrix, size or len(rows), variances), None)
    faults += [fault] if fault else []
    return None if fault or not size else _normalised(matrix.value)


def _normalised(rows: Matrix) -> Matrix:
    """Covariances as coefficients. Those stay as they are."""
    spreads = [math.sqrt(row[i]) or 1 for i, row in enumerate(rows)]
    return [
        [1 if i == j else entry / spreads[i] / spreads[j] for j, entry in enumerate(row)]
        for i, row in enumerate(rows)
    ]


def _matrix_faults(matrix: Node, size: int, variances: Variances) -> Iterator[Failure]:
    """Only the first is reported, since each later test relies on the earlier ones."""
    rows = matrix.value
    advice = "give one row and one column for each component, in their order"
    if len(rows) != size:
        reason = f"the matrix has {counted(len(rows), 'row')} for {counted(size, 'component')}"
        yield Failure(matrix, reason, f"expected {counted(size, 'row')}", advice)
    for i, row in enumerate(rows):
        if len(row) != size:
            reason = f"this row has {counted(len(row), 'entry', 'entries')} for {counted(size, 'component')}"
            yield Failure(matrix[i], reason, f"expected {size}", advice)
    odd = [i for i, row in enumerate(rows) if row[i] != 1]
    if not all(_is_variance(row[i], variances(i)) for i, row in enumerate(rows) if odd):
        yield _wrong_diagonal(matrix, odd, variances)
    for i, row in enumerate(rows):
        for j, entry in enumerate(row):
            if not odd and abs(entry) > 1:
                yield from _out_of_range(matrix[i][j], "a coefficient")
            elif abs(entry) > (most := math.sqrt(row[i]) * math.sqrt(rows[j][j])) * (1 + 1e-12):
                reason = f"the covariance is {entry}, but its two variances allow at most {most:.4g} in size"
                yield Failure(matrix[i][j], reason, help="a covariance is rho·u_i·u_j, with rho from -1 to 1")
            if j < i and entry != rows[j][i]:
                reason = f"the matrix is not symmetric: this is {entry}, and its mirror image {rows[j][i]}"
                related = (("the mirror image", matrix[j][i]),)
                yield Failure(matrix[i][j], reason, help="make the two equal", related=related)
    if not is_positive_semidefinite(_normalised(rows)):
        yield Failure(matrix, _IMPOSSIBLE, help=_MEND_IMPOSSIBLE)


def _is_variance(entry: float, variances: list[float]) -> bool:
    fits = (math.isclose(entry, variance, rel_tol=_VARIANCE_SLACK) for variance in variances)
    return any(fits) if variances else entry > 0


def _wrong_diagonal(matrix: Node, odd: list[int], variances: Variances) -> Failure:
    """Judged as whichever of the two kinds of matrix it is nearer to."""
    unfit = [i for i, row in enumerate(matrix.value) if not _is_variance(row[i], variances(i))]
    advice = (
        "give coefficients, with 1 on the diagonal, or covariances, with each standard uncertainty squared"
    )
    if len(unfit) < len(odd) and variances(i := unfit[0]):
        wanted = f"{variances(i)[0]:.4g}"
        reason = f"the diagonal holds {show(matrix.value[i][i])}, but this component's variance is {wanted}"
        return Failure(matrix[i][i], reason, f"expected {wanted}", advice)
    entry = matrix[odd[0]][odd[0]]
    reason = f"the diagonal holds {show(entry.value)}; a component's correlation with itself is 1"
    return Failure(entry, reason, "expected 1", advice)


def _out_of_range(node: Node, name: str) -> list[Failure]:
    if node.number is None or abs(node.number) <= 1:
        return []
    reason = f"{name} is {show(node.value)}, but a correlation lies between -1 and 1"
    return [Failure(node, reason, "expected -1 to 1", "write it as a fraction, as in 0.6")]


def _too_large(node: Node) -> Failure:
    reason = f"the correlations are too many to check: the limit is {MAX_COMPONENTS:,} components"
    return Failure(node, f"{reason} and {_MOST_PAIRS:,} pairs", help="merge small components")
