import sys

from tests.support.environments import ROOT

sys.path.insert(0, str(ROOT / "clients/python"))
