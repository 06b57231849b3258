#!/usr/bin/env python3
"""Searches and plays out the sound moves of master positions, and writes what `book_fit.py` reads."""

import argparse
import json
import random
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

import chess
import chess.engine
from played import ADJUDICATION, LIMIT, MATE, OWN, STRANGER, Game, Line, play
from program import PROGRAM

FACTORS = [4, 10, 40, 160]
PLIES = range(2, 17)
CANDIDATES = 3
RISK = 50
CUTS = [8, 40]
STRANGERS_CUT = 20


@dataclass
class Trial:
    """One move of one position. All figures are its mover's."""

    position: int
    line: Line
    popularity: float
    # Centipawns, by the search's multiple of the limit.
    searches: dict[int, int]
    # Each game's share of the point, by the ply at which it is valued.
    cut: dict[int, list[float]] = field(default_factory=dict)
    whole: list[float] = field(default_factory=list)
    against_a_stranger: list[float] = field(default_factory=list)

    def is_whites(self) -> bool:
        return len(self.line) % 2 == 1

    def for_the_mover(self, value: float) -> float:
        return value if self.is_whites() else 1 - value

    def value_after(self, plies: int, game: Game) -> float:
        return self.for_the_mover(game.value_at(len(self.line) + plies))


def openings(games: Path) -> list[Line]:
    text = subprocess.check_output(["zstdcat", "-f", games], encoding="latin-1")
    lines = []
    for moves in re.findall(r"\n\n(1\..*?)(?=\n\n)", text, re.DOTALL):
        words = re.sub(r"\d+\.", " ", moves[:300]).split()
        if len(words) > PLIES.stop:
            lines.append(tuple(words[: PLIES.stop]))
    return lines


def search(engine: chess.engine.SimpleEngine, board: chess.Board, move: chess.Move, factor: int) -> int:
    found = engine.analyse(board, chess.engine.Limit(nodes=factor * LIMIT), root_moves=[move], game=object())
    return found["score"].relative.score(mate_score=MATE)


def choose_trials(lines: list[Line], count: int) -> list[Trial]:
    played: dict[Line, Counter[str]] = defaultdict(Counter)
    for line in lines:
        for ply in PLIES:
            played[line[:ply]][line[ply]] += 1
    rng = random.Random(1)
    seen: set[str] = set()
    trials = []
    with chess.engine.SimpleEngine.popen_uci([str(PROGRAM), "uci"]) as engine:
        while len(seen) < count:
            line = rng.choice(lines)[: rng.choice(PLIES)]
            board = chess.Board()
            for san in line:
                board.push_san(san)
            if board.epd() in seen:
                continue
            seen.add(board.epd())
            shares = {board.parse_san(san): games / (played[line].total() + 1) for san, games in played[line].items()}
            found = engine.analyse(board, chess.engine.Limit(nodes=30 * LIMIT), multipv=CANDIDATES, game=object())
            scores = {best["pv"][0]: best["score"].relative.score(mate_score=MATE) for best in found}
            moves = [move for move, score in scores.items() if score >= max(scores.values()) - RISK]
            favourite = max(shares, key=lambda move: shares[move])
            for move in dict.fromkeys([*moves, favourite]):
                searches = {factor: search(engine, board, move, factor) for factor in FACTORS}
                written = chess.Board().variation_san([*board.move_stack, move])
                sans = tuple(re.sub(r"\d+\.", " ", written).split())
                trials.append(Trial(len(seen), sans, shares.get(move, 0), searches))
    return trials


def games_by_line(trials: list[Trial], opponent: str, games: int, flags: list[str]) -> dict[Line, list[Game]]:
    found = defaultdict(list)
    for game in play(OWN, opponent, [trial.line for trial in trials], games, flags):
        found[game.book].append(game)
    return found


def play_out(trials: list[Trial]) -> None:
    cut = games_by_line(trials, OWN, 12, ["--max-moves", str(max(CUTS) // 2)])
    whole = games_by_line(trials, OWN, 4, ADJUDICATION)
    strangers = games_by_line(trials, f"{STRANGER},opener-moves=5", 8, ["--max-moves", str(STRANGERS_CUT // 2)])
    for trial in trials:
        for plies in CUTS:
            trial.cut[plies] = [trial.value_after(plies, game) for game in cut[trial.line]]
        trial.whole = [trial.for_the_mover(game.result) for game in whole[trial.line]]
        for game in strangers[trial.line]:
            if game.first_is_white == trial.is_whites():
                trial.against_a_stranger.append(trial.value_after(STRANGERS_CUT, game))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, help="a PGN of master games")
    parser.add_argument("out", type=Path)
    parser.add_argument("--positions", type=int, default=500)
    arguments = parser.parse_args()
    trials = choose_trials(openings(arguments.games), arguments.positions)
    play_out(trials)
    arguments.out.write_text(json.dumps([asdict(trial) for trial in trials]))


if __name__ == "__main__":
    main()
