#!/usr/bin/env python3
"""Times the downloads of a whole book as PGN and as EPD: until their first moves come, and until their end."""

import argparse
import sys
import time
from pathlib import Path
from urllib.request import urlopen

from program import PROGRAM, ROOT

sys.path.insert(0, str(ROOT / "tests"))
from served import serve

# More than any header, so these bytes are mostly moves.
FIRST_BYTES = 4096


def time_download(url: str) -> str:
    began = time.monotonic()
    with urlopen(url) as answer:
        size = len(answer.read(FIRST_BYTES))
        first = time.monotonic() - began
        while chunk := answer.read(1 << 20):
            size += len(chunk)
    return f"first moves after {first:.2f} s, {size / 2**20:.0f} MiB after {time.monotonic() - began:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, help="the book is imported from this file")
    arguments = parser.parse_args()
    with serve(PROGRAM) as served:
        served.run("book", "import", arguments.games.resolve())
        book = served.run("book", "stats")
        print(f"{book['games']:,} games, {book['positions']:,} positions")
        for extension in ["pgn", "epd"]:
            url = f"{served.url}/api/v1/books/main/export?format={extension}"
            print(f"{extension}: {time_download(url)}")


if __name__ == "__main__":
    main()
