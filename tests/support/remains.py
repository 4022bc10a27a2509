"""Looks for words in the bytes of the data folder."""

import subprocess
import sys

from django.conf import settings

_SEARCH = """
import pathlib, re, sys
for path in pathlib.Path(sys.argv[1]).rglob("*"):
    if path.is_file():
        for found in set(re.findall(sys.argv[2].encode(), path.read_bytes(), re.IGNORECASE)):
            print(found.decode().lower())
"""


def in_data_folder(pattern, folder=None):
    """Return the distinct matches of a regular expression in any file, in lower case.

    The search index leaves out the letters that a word shares with the one before it, so look for the end of a word.
    Another process reads the files, because closing one here would drop this process's locks on the database.
    """
    command = [sys.executable, "-IS", "-c", _SEARCH, str(folder or settings.DATA_FOLDER), pattern]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
