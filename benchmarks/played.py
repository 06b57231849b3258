"""Has the program play games, and reads their scores from its PGN."""

import math
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from program import STOCKFISH, evobook, fitted

LIMIT = 1_000
MATE = 3_000
GAME_SCALE = fitted("GAME_SCALE")
OWN = "builtin,hash=1"
STRANGER = f"builtin,hash=1,opener={STOCKFISH}"
# As in `evolve` and `book prove`.
ADJUDICATION = ["--resign", "2,400", "--draw", "30,5,20", "--max-moves", "100"]

Line = tuple[str, ...]


@dataclass
class Game:
    # All the moves that no engine made, in SAN.
    book: Line
    first_is_white: bool
    # For White: the centipawns at each ply, with 0 for a book move, and the result.
    scores: list[int]
    result: float

    def value_at(self, ply: int) -> float:
        """White's share of the point by the last two scores so far, or the result of a game that is over."""
        if len(self.scores) < ply:
            return self.result
        return sum(1 / (1 + math.exp(-score / GAME_SCALE)) for score in self.scores[ply - 2 : ply]) / 2

    def for_the_first(self, value: float) -> float:
        return value if self.first_is_white else 1 - value


def play(first: str, second: str, starts: list[Line], games: int, flags: list[str]) -> list[Game]:
    """So many games from each start, half of them with each colour."""
    with tempfile.TemporaryDirectory() as scratch:
        openings, pgn = Path(scratch, "starts.txt"), Path(scratch, "games.pgn")
        start = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -"
        openings.write_text("".join((" ".join(line) or start) + "\n" for line in starts))
        words = ["match", f"{first},name=first", f"{second},name=second", "--vary", "--nodes", str(LIMIT)]
        words += ["--games", str(games * len(starts)), "--openings", str(openings), "--in-order", *flags]
        evobook(Path(scratch, "data"), *words, "--pgn", pgn)
        parts = pgn.read_text().split("\n\n")
    return [read_game(tags, moves) for tags, moves in zip(parts[::2], parts[1::2], strict=False)]


def read_game(tags: str, moves: str) -> Game:
    scores = []
    for ply, comment in enumerate(re.findall(r"\{(book|[+-]M?[\d.]+|(?=[\d.]+s))", moves)):
        if "M" in comment:
            score = MATE if comment[0] == "+" else -MATE
        else:
            score = 0 if comment in ("book", "") else round(100 * float(comment))
        scores.append(score if ply % 2 == 0 else -score)
    return Game(
        book=tuple(re.findall(r"(\S+)\s+\{book\}", moves)),
        first_is_white='[White "first"]' in tags,
        scores=scores,
        result={"1-0": 1.0, "0-1": 0.0}.get(moves.split()[-1], 0.5),
    )
