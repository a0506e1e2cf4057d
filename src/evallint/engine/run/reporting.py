"""From a session's results to a report: merged, filtered and sorted."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence

from evallint.core.findings import THROUGH_ALIAS, Finding
from evallint.core.spelling import counted
from evallint.core.store import digest_of
from evallint.engine.report import Report, Summary, Usage, reading_order
from evallint.engine.run.cache import FileResult
from evallint.engine.session import Session
lazy from evallint.engine.filters.baseline import without_baselined
lazy from evallint.engine.filters.suppressions import Suppressions
lazy from evallint.engine.run.changes import Change

_MOST_RELATED = 6


def report_on(
    session: Session, files: list[str], change: Change | None = None, *, folders: Sequence[str] = ()
) -> Report:
    """`files` have been checked. `folders` are those that were walked to find them."""
    options, policy = session.options, session.policy
    session.blamed_first = set() if change or policy.baseline else set(files)
    eventful = [path for path in files if (result := session.results[path]).findings or result.waiting]
    raised = [(path, finding) for path in eventful for finding in session.findings_in(path)]
    if change:
        files = files + list(_reached_across_files(session, change, raised))
        raised += ((path, finding) for path in files for finding in _not_added(session, change, path))
    # A dependant counts as checked where a check across files found something in it.
    checked = {*files, *(path for path, _ in raised)}
    results = [session.results[path] for path in checked]
    findings = _once_each(raised, session)
    if (folders or change) and not any(finding.rule in policy.unread for finding in findings):
        findings += _dead_rules(session, results, change)
    found = len(findings)
    others = change.others if change else []
    comments = [comment for path in files + others for comment in session.results[path].suppressions]
    faults: list[Finding] = []
    if comments and not options.strict:
        suppressions = Suppressions(comments, policy)
        findings = [finding for finding in findings if not suppressions.hides(finding)]
        faults = [
            f for f in suppressions.faults(set(files), is_walk=bool(folders)) if not suppressions.hides(f)
        ]
    configs, checks = sum(result.configs for result in results), sum(result.checks for result in results)
    counting = (
        path for path, result in zip(checked, results, strict=True) if result.figures or result.waiting
    )
    figures = Counter(each for path in counting for each in session.figures_in(path))
    report = Report(
        tuple(sorted(findings + faults, key=reading_order)),
        Summary(
            len(results),
            configs,
            checks,
            suppressed=found - len(findings),
            recomputed=figures[True],
            not_recomputed=figures[False],
        ),
        options.fail_on or policy.settings.values.get("fail_on", "error"),
        policy.rules,
        tuple(sorted(files)),
        tuple(policy.replaced),
        _statistics(session, results, raised) if options.statistics else {},
    )
    if options.use_baseline and policy.baseline:
        return without_baselined(report, policy, policy.baseline, folders)
    return report


def _reached_across_files(
    session: Session, change: Change, raised: list[tuple[str, Finding]]
) -> Iterator[str]:
    """Adds to `raised`. Gives the files that must be reported whole, since a suppression may now be unused."""
    for path in change.others:
        has_suppressions = bool(session.results[path].suppressions)
        reached = [
            found
            for found, used in change.settle(path)
            if (found or has_suppressions) and change.reaches(used)
        ]
        if reached and has_suppressions:
            reached = [list(session.findings_in(path))]
            yield path
        raised += ((path, finding) for found in reached for finding in found)


def _not_added(session: Session, change: Change, path: str) -> Iterator[Finding]:
    for file in sorted(change.not_added(path)):
        if raised := session.policy.raised("not_added", path):
            source, name, shown = (
                session.workspace.source(path),
                os.path.basename(file),
                session.workspace.show(file),
            )
            start = source.text.find(name)
            place = source.locate(start, start + len(name)) if start >= 0 else source.locate(0, 0)
            message = f"this file needs {shown}, which has not been added to git"
            advice = f"run `git add {shown}`, or list it in .gitignore if it is supplied in another way"
            yield Finding(*raised, message, place, help=advice, fingerprint=digest_of(raised[0], shown))


def _once_each(raised: list[tuple[str, Finding]], session: Session) -> list[Finding]:
    """A fault under an anchor, or in a template, is met many times and is one fault."""
    first: dict[object, Finding] = {}
    users: dict[object, set[str]] = {}
    for path, finding in raised:
        key: object = (finding.rule, finding.location[:5], finding.message)
        kept = first.setdefault(key, finding)
        if finding.related and kept is not finding and len(kept.related) < _MOST_RELATED:
            aliases = (place for place in finding.related if place.message == THROUGH_ALIAS)
            first[key] = kept._replace(related=tuple(dict.fromkeys((*kept.related, *aliases))))
        if path != finding.location.file and session.results[path].noun:
            users.setdefault(key, set()).add(path)
    for key, paths in users.items():
        finding = first[key]
        relation = "inherited" if finding.path != "$" or finding.identity.scalar is None else "used"
        count = counted(len(paths), session.results[min(paths)].noun)
        first[key] = finding._replace(message=f"{finding.message} ({relation} by {count})")
    return list(first.values())


def _dead_rules(session: Session, results: list[FileResult], change: Change | None) -> Iterator[Finding]:
    policy, levels = session.policy, session.policy.levels()
    rule_id = policy.events.get("dead_rule", "")
    dead = (policy.own_ids & levels.keys()).difference(*(result.ran for result in results))
    if not dead or rule_id not in levels:
        return
    if change and not change.steers:
        dead &= change.formerly_ran()
    everything = [session.results[path] for path in session.walk(session.root)] if dead else []
    if any(result.is_unread for result in everything):
        return
    for rule in (
        policy.rules[each] for each in sorted(dead.difference(*(result.ran for result in everything)))
    ):
        yield Finding(
            rule_id,
            levels[rule_id],
            f"{rule.id} selected nothing in {counted(len(everything), 'file')}, so it checked nothing",
            rule.location,
            help=f"check its `when` ({rule.selection}) against your files",
            fingerprint=digest_of(rule_id, rule.id),
        )


def _statistics(
    session: Session, results: list[FileResult], raised: list[tuple[str, Finding]]
) -> dict[str, Usage]:
    ran: Counter[str] = Counter()
    for result in results:
        ran.update(result.ran)
    fired, policy = Counter(finding.rule for _, finding in raised), session.policy
    rules = (rule for rule in policy.rules.values() if rule.id in policy.levels() or ran[rule.id])
    return {rule.id: Usage(len(results) if rule.event else ran[rule.id], fired[rule.id]) for rule in rules}
