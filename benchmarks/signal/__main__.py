import argparse
import os
from importlib import import_module
from pathlib import Path

import django

PARTS = ("statements", "cost", "notes", "loops", "day")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.signal")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the folder with the outside data")
    parser.add_argument("--seed", type=int, default=7, help="of the day")
    parser.add_argument("--chats", type=int, default=2000, help="in the day")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "handrail.settings")
    django.setup()
    for part in options.only:
        more = {"seed": options.seed, "chats": options.chats} if part == "day" else {}
        for name, figure in import_module(f"benchmarks.signal.{part}").figures(options.shared, **more):
            print(f"{name}: {figure}", flush=True)


main()
