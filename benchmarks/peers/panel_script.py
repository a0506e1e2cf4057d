"""The panel workload as an analyst would do it, with pandas and scipy. Run it in the workload's folder."""

import numpy as np
import pandas as pd
from scipy.stats import bootstrap

KEY = ["query_id", "surface", "block", "repetition"]

panel = pd.read_csv("panel.csv")
complete = panel["status"] == "complete"
assert not panel.duplicated(KEY).any()
assert len(panel) == panel[KEY].nunique().prod()
assert (panel["mention"].notna() == complete).all()

means = panel[complete].groupby(["query_id", "surface"])["mention"].mean().unstack()
differences = (means["B"] - means["A"]).to_numpy()
result = bootstrap(
    (differences,), np.mean, n_resamples=10_000, method="percentile", rng=np.random.default_rng(7)
)
low, high = result.confidence_interval
print(f"estimate {differences.mean():.6f}, interval [{low:.6f}, {high:.6f}]")
