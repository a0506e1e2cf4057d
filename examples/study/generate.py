"""Write the study's table from a seed. The data are made up, and describe no real assistant.

Usage: python generate.py [FILE]
"""

import csv
import itertools
import math
import random
import sys
from pathlib import Path

SEED = 2027
INTENTS = ["how-to"] * 18 + ["billing"] * 12 + ["outage"] * 10
# Each is a shift in the log odds that an answer cites the help centre.
INTENT_EFFECTS = {"how-to": 0.3, "billing": -0.2, "outage": -0.6}
RETRIEVERS = {"keyword": 0.0, "hybrid": 0.7}
WEEKS = {"week-1": 0.0, "week-2": -0.05, "week-3": -0.15}
REPEATS = 3
TIMEOUT_RATE = 0.02


def rows():
    draw = random.Random(SEED).random
    for number, intent in enumerate(INTENTS, 1):
        ease = INTENT_EFFECTS[intent] + 3 * (draw() - 0.5)
        fit = {retriever: effect + draw() - 0.5 for retriever, effect in RETRIEVERS.items()}
        for retriever, week, run in itertools.product(RETRIEVERS, WEEKS, range(1, REPEATS + 1)):
            chance = 1 / (1 + math.exp(-(ease + fit[retriever] + WEEKS[week])))
            ending = ("timeout", "") if draw() < TIMEOUT_RATE else ("complete", int(draw() < chance))
            yield (f"Q{number:02}", intent, retriever, week, run, *ending)


if __name__ == "__main__":
    path = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("responses.csv")
    with open(path, "w", encoding="utf-8", newline="") as table:
        writer = csv.writer(table, lineterminator="\n")
        writer.writerow(["question", "intent", "retriever", "week", "run", "status", "citation"])
        writer.writerows(rows())
