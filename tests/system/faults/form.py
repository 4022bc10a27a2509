"""The short form, which CI runs, or with `FAULTS=long` the long one.

`FAULTS_SEED` picks another seed, and `FAULTS_KILLS` another number of kills.
"""

import os

LONG = os.environ.get("FAULTS") == "long"
SEED = int(os.environ.get("FAULTS_SEED") or 2026)
KILLS = int(os.environ.get("FAULTS_KILLS") or (500 if LONG else 8))
