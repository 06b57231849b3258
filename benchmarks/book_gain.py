#!/usr/bin/env python3
"""Grows books for equal CPU time, and plays each against one opponent, beside the engine without a book.

A CONTENDER is `NAME=COMMAND`, where the command is a program and flags of `evolve`. What is done stays in the folder,
so a cut run goes on.
"""

import argparse
import json
import math
import shlex
import statistics
from pathlib import Path

from played import ADJUDICATION, OWN, STRANGER, play
from program import evobook, evolve

OPPONENTS = {"held-out": STRANGER, "bookless": OWN, "weaker": f"{OWN},nodes=100"}
# Games that are valued by the engines' scores at this ply have half the noise of their results.
CUT = 44
KINDS = ["results", f"ply {CUT}"]

# The points in each game, for each of KINDS.
Points = list[list[float]]


def grow(folder: Path, command: str, marks: list[int]) -> None:
    program, *flags = shlex.split(command)
    folder.mkdir(parents=True, exist_ok=True)
    for mark in marks:
        book = folder / f"at{mark}.bin"
        if not book.exists():
            evolve(folder / "data", mark, *flags, program=Path(program))
            evobook(folder / "data", "book", "export", book, program=Path(program))


def points(kept: Path, player: str, opponent: str, games: int) -> Points:
    if not kept.exists():
        played = play(player, OPPONENTS[opponent], [()], games, ADJUDICATION)
        results = [game.for_the_first(game.result) for game in played]
        cut = [game.for_the_first(game.value_at(CUT)) for game in played]
        kept.write_text(json.dumps([results, cut]))
    found: Points = json.loads(kept.read_text())
    return found


def elo(values: list[float]) -> tuple[float, float]:
    """With the half-width of its 95% interval."""
    score = statistics.fmean(values)
    slope = 400 / math.log(10) / (score * (1 - score))
    margin = 1.96 * slope * statistics.stdev(values) / math.sqrt(len(values))
    return 400 * math.log10(score / (1 - score)), margin


def gain(values: list[float], bookless: list[float]) -> str:
    (own, own_margin), (without, margin_without) = elo(values), elo(bookless)
    return f"{own - without:+.0f} ± {math.hypot(own_margin, margin_without):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("contenders", nargs="+", metavar="CONTENDER")
    parser.add_argument("--seconds", type=int, nargs="+", default=[360, 3_600], help="when to measure")
    parser.add_argument("--engine", default=OWN, help="the one that plays from the books")
    parser.add_argument("--books", type=int, default=2)
    parser.add_argument("--games", type=int, default=3_000, help="for each book")
    parser.add_argument("--opponent", choices=OPPONENTS, default="held-out")
    arguments = parser.parse_args()
    folder, opponent = arguments.folder.resolve(), arguments.opponent
    folder.mkdir(exist_ok=True)
    engine, games = arguments.engine, arguments.games
    bookless = points(folder / f"{opponent}.json", engine, opponent, games * arguments.books)
    # The first contender's points, by seconds and kind.
    first: dict[tuple[int, str], list[float]] = {}
    for contender in arguments.contenders:
        name, _, command = contender.partition("=")
        homes = [folder / f"{name}{number + 1}" for number in range(arguments.books)]
        for home in homes:
            grow(home, command, arguments.seconds)
        for mark in arguments.seconds:
            books = []
            for home in homes:
                player = f"{engine},book={home}/at{mark}.bin"
                books.append(points(home / f"at{mark}-{opponent}.json", player, opponent, games))
            for place, kind in enumerate(KINDS):
                pooled = [value for book in books for value in book[place]]
                each = ", ".join(gain(book[place], bookless[place]) for book in books)
                mean = gain(pooled, bookless[place])
                print(f"{name}, {mark} s, by {kind}: {mean} in {len(pooled)} games ({each})", flush=True)
                if (mark, kind) in first:
                    print(f"  the first is ahead of it by {gain(first[mark, kind], pooled)}", flush=True)
                else:
                    first[mark, kind] = pooled


if __name__ == "__main__":
    main()
