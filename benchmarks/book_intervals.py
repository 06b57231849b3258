#!/usr/bin/env python3
"""Plays fresh games after moves of a book, and counts how often the interval of Expected holds their score.

The mover goes on by the book, and meets the engine without one. Moves are drawn along the book's own lines, at every
depth alike. The games' own noise is part of each score, so the true share is higher than the one printed.
"""

import argparse
import random
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from played import ADJUDICATION, OWN, Line, play
from program import evobook

PLIES = 14


def draw_lines(data: Path, count: int) -> list[Line]:
    rng = random.Random(1)
    lines: set[Line] = set()
    while len(lines) < count:
        line: Line = ()
        met = []
        for _ in range(PLIES):
            moves = [move for move in evobook(data, "book", "query", *line)["moves"] if move["weight"] > 0]
            if not moves:
                break
            line = (*line, rng.choice(moves)["san"])
            met.append(line)
        lines.update(rng.sample(met, min(len(met), 3, count - len(lines))))
    return sorted(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of a grown book")
    parser.add_argument("--moves", type=int, default=20)
    parser.add_argument("--games", type=int, default=200, help="for each move")
    arguments = parser.parse_args()
    lines = draw_lines(arguments.data, arguments.moves)
    scores = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        book = Path(scratch, "book.bin")
        evobook(arguments.data, "book", "export", book)
        for line in lines:
            for game in play(f"{OWN},book={book}", OWN, [line], 2 * arguments.games, ADJUDICATION):
                if game.first_is_white == (len(line) % 2 == 1):
                    scores[line].append(game.for_the_first(game.result))
                elif len(game.book) > len(line):
                    # Half of a match's games have the book on the other side, and those test its reply.
                    scores[game.book[: len(line) + 1]].append(game.for_the_first(game.result))
    held = 0
    tested = [line for line in scores if len(scores[line]) >= arguments.games]
    for line in tested:
        table = evobook(arguments.data, "book", "query", *line[:-1])["moves"]
        row = next(move for move in table if move["san"] == line[-1])
        score = statistics.fmean(scores[line])
        holds = row["expected_low"] <= score <= row["expected_high"]
        held += holds
        interval = f"{row['expected_low']:.3f} to {row['expected_high']:.3f}"
        print(f"{score:.3f} {'in ' if holds else 'OUT'} {interval}  {' '.join(line)}")
    print(f"{held} of {len(tested)} intervals hold the score of at least {arguments.games} fresh games")


if __name__ == "__main__":
    main()
