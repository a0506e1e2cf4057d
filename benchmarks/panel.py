"""The panel workload: a table of 1,000,000 rows in 5,000 clusters, and claims with B = 10,000.

Usage: python benchmarks/panel.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np

SURFACES = ("A", "B")
BLOCKS = 10
REPEATS = 10
ROWS_PER_QUERY = len(SURFACES) * BLOCKS * REPEATS
RESAMPLES = 10_000
BOOTSTRAP_SEED = 7

CONFIG = """\
panel:
  data: panel.csv
  columns: {{cluster: query_id, surface: surface, block: block, repetition: repetition, status: status}}
  design: {{query_id: {queries}, surface: [A, B], block: {blocks}, repetition: {repeats}}}
metric_card:
  id: mention-by-query
  version: 1
  event: mention
  numerator: responses that name the entity
  denominator: complete responses
  unit: entity-response
  query_frame: generated queries
  weights: equal
  surfaces: [A, B]
  blocks: generated
  repeats: {repeats}
  retry: none
  missing_states: {{missing: exclude}}
  aggregation: equal_query
  uncertainty:
    {{method: cluster_bootstrap, cluster: query_id, level: 0.95, replicates: {resamples}, seed: {seed},
     generator: numpy, endpoints: linear}}
  ceiling: fixture
claims:  # evallint: ignore-file[CLAIM.TWO_SCALES] the workload is one contrast
"""


def write_workload(folder: Path, seed: int, rows: int = 1_000_000, claims: int = 1) -> None:
    """Write panel.csv, and a study.yaml that checks clean. Each further claim is about one query."""
    rng = np.random.default_rng(seed)
    queries = max(rows // ROWS_PER_QUERY, 10)
    shape = (queries, len(SURFACES), BLOCKS, REPEATS)
    rates = rng.beta(4, 5, (queries, 1, 1, 1)) + np.array([0, 0.01])[:, None, None]
    events = rng.random(shape) < rates
    missing = rng.random(shape) < 0.01
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "panel.csv", "w", encoding="utf-8", newline="") as table:
        table.write("query_id,surface,block,repetition,status,mention\n")
        endings = np.where(missing, 2, events).ravel().tolist()
        table.writelines(
            f"Q{query:06},{SURFACES[surface]},{block + 1},{run + 1},"
            f"{('complete,0', 'complete,1', 'missing,')[ending]}\n"
            for (query, surface, block, run), ending in zip(np.ndindex(shape), endings, strict=True)
        )
    means = (events & ~missing).sum(axis=(2, 3)) / (~missing).sum(axis=(2, 3))
    lines = [_contrast(means[:, 1] - means[:, 0])]
    for number in range(claims - 1):
        query = number % queries
        where = f"{{query_id: Q{query:06}, surface: A}}"
        lines.append(f"id: q{number}, where: {where}, estimate: {means[query, 0]:.6f}")
    config = CONFIG.format(
        queries=queries, blocks=BLOCKS, repeats=REPEATS, resamples=RESAMPLES, seed=BOOTSTRAP_SEED
    )
    config += "".join(f"  - {{card: mention-by-query, {line}}}\n" for line in lines)
    (folder / "study.yaml").write_text(config, encoding="utf-8")


def _contrast(differences: np.ndarray) -> str:
    """By a plain loop, so that a clean check is evidence that evallint's figures are right."""
    draw, size = np.random.default_rng(BOOTSTRAP_SEED).integers, len(differences)
    means = [differences[draw(size, size=size)].mean() for _ in range(RESAMPLES)]
    low, high = np.quantile(means, [0.025, 0.975])
    figures = f"estimate: {differences.mean():.6f}, interval: [{low:.6f}, {high:.6f}]"
    return f"id: b-over-a, contrast: {{surface: [B, A]}}, {figures}"


if __name__ == "__main__":
    write_workload(Path(sys.argv[1]), seed=1)
