"""The view `tests`: each `significance` block, with what its study adds to its family."""

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.model.test_plan import TestPlan, plans_in
lazy from evallint.adapters.studies import study_of


def tests(context: Context, root: Node) -> list[TestPlan]:
    return [in_its_study(context, test) for test in plans_in(context, root)]


def in_its_study(context: Context, test: TestPlan) -> TestPlan:
    """The study, and with it the table, is read only if a claim may have picked one of the test's strata."""
    root = test.node.document.root
    claims = root["claims"].items() if test.node.path == ("significance",) else ()
    if not (any(claim["where"].mapping for claim in claims) and test.strata):
        return test
    return test.with_levels(study_of(context, root.document).strata_levels)
