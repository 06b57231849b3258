#!/usr/bin/env python3
"""Plays a book against a rival that has trained on it: frozen, and learning from their games.

Each side learns in turns of equal CPU time, from games against the other's latest book.
"""

import argparse
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from book_gain import elo
from played import ADJUDICATION, OWN, play
from program import evobook, evolve


class Learner:
    def __init__(self, data: Path, seconds_a_turn: int, turns: int = 0) -> None:
        self.data = data
        self.seconds_a_turn = seconds_a_turn
        self.turns = turns

    def learn(self, against: str | None) -> str:
        """Takes a turn, and gives the engine with its new book."""
        self.turns += 1
        flags = ["--against", against] if against else []
        evolve(self.data, self.turns * self.seconds_a_turn, *flags)
        book = self.data.with_name(f"{self.data.name}-{self.turns}.bin")
        evobook(self.data, "book", "export", book)
        return f"{OWN},book={book}"

    def copy(self, name: str) -> "Learner":
        data = self.data.with_name(name)
        shutil.copytree(self.data, data)
        shutil.copy(self.data.with_suffix(".seconds"), data.with_suffix(".seconds"))
        return Learner(data, self.seconds_a_turn, self.turns)


def pairings(folder: Path, seconds: int) -> dict[str, tuple[str, str]]:
    own, rival = Learner(folder / "own", seconds), Learner(folder / "rival", seconds)
    frozen = own.learn(None)
    prepared = rival.learn(frozen)
    learning = own.learn(prepared)
    prepared_twice = rival.copy("other-rival").learn(frozen)
    prepared_again = rival.learn(learning)
    return {
        "Frozen, against the prepared rival": (frozen, prepared),
        "Learning, against the prepared rival": (learning, prepared),
        "Frozen, after the rival's next turn": (frozen, prepared_twice),
        "Learning, after the rival's next turn": (learning, prepared_again),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60, help="of each turn")
    parser.add_argument("--books", type=int, default=2)
    parser.add_argument("--games", type=int, default=800, help="for each book and row")
    arguments = parser.parse_args()
    results: dict[str, list[float]] = defaultdict(list)
    for _ in range(arguments.books):
        with tempfile.TemporaryDirectory() as scratch:
            for name, (own, rival) in pairings(Path(scratch), arguments.seconds).items():
                games = play(own, rival, [()], arguments.games, ADJUDICATION)
                results[name] += [game.for_the_first(game.result) for game in games]
    for name, values in results.items():
        mean, margin = elo(values)
        print(f"{name}: {mean:+.0f} ± {margin:.0f} in {len(values)} games")


if __name__ == "__main__":
    main()
