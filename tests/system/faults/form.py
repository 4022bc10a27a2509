"""The short form, which CI runs, or with `FAULTS=long` the long one. `FAULTS_SEED` picks another seed."""

import os

LONG = os.environ.get("FAULTS") == "long"
SEED = int(os.environ.get("FAULTS_SEED") or 2026)
