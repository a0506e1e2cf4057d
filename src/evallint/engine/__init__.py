"""The run: settings, discovery, rule packs, caching, suppressions, baselines and fixes."""
