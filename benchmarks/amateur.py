#!/usr/bin/env python3
"""Has Stockfish judge the review and the repertoires of one real player, and plants a trap among the games."""

import argparse
import json
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import chess
import chess.engine
import chess.pgn
from program import PROGRAM, STOCKFISH, evobook

JUDGE_NODES = 300_000
REVIEWED_PLIES = 24
A_PAWN = 100
# A smaller loss makes a finding false, and a greater advantage than this is as good as any other.
MIN_TRUE_LOSS = 30
DECISIVE = 1_000
TIMES_TRAPPED = 5

# A position as EPD, and a move in it as SAN.
Choice = tuple[str, str]


class Judge:
    """It keeps its searches in a file, since they take most of the time."""

    def __init__(self, engine: chess.engine.SimpleEngine, file: Path) -> None:
        self.engine = engine
        self.file = file
        self.known: dict[str, tuple[str, int]] = json.loads(file.read_text()) if file.exists() else {}

    def search(self, epd: str, only: str = "") -> tuple[str, int]:
        key = f"{epd} {only}"
        if key not in self.known:
            board = chess.Board(epd)
            moves = [board.parse_san(only)] if only else None
            found = self.engine.analyse(board, chess.engine.Limit(nodes=JUDGE_NODES), root_moves=moves, game=key)
            score = found["score"].relative.score(mate_score=10 * DECISIVE)
            self.known[key] = (board.san(found["pv"][0]), max(-DECISIVE, min(DECISIVE, score)))
            self.file.write_text(json.dumps(self.known))
        return self.known[key]

    def loss(self, choice: Choice) -> int:
        epd, played = choice
        best, score = self.search(epd)
        return 0 if best == played else score - self.search(epd, played)[1]


def games_in(file: Path) -> list[chess.pgn.Game]:
    with file.open(encoding="utf-8") as text:
        return list(iter(lambda: chess.pgn.read_game(text), None))


def repeated_moves(games: list[chess.pgn.Game], player: str) -> list[Choice]:
    times: Counter[Choice] = Counter()
    for game in games:
        board = game.board()
        if board != chess.Board() or board.uci_variant != "chess":
            continue
        color = game.headers["White"] == player
        made = set()
        for move in list(game.mainline_moves())[:REVIEWED_PLIES]:
            if board.turn == color:
                made.add((board.epd(), board.san(move)))
            board.push(move)
        times.update(made)
    return [choice for choice, count in times.items() if count > 1]


def own_moves(study: Path, color: chess.Color) -> set[Choice]:
    moves: set[Choice] = set()
    waiting: list[chess.pgn.GameNode] = list(games_in(study))
    while waiting:
        node = waiting.pop()
        waiting.extend(node.variations)
        if node.turn() == color:
            moves.update((node.board().epd(), child.san()) for child in node.variations)
    return moves


def timed_review(data: Path) -> Any:
    began = time.monotonic()
    command: list[str | Path] = [PROGRAM, "--data", data, "--json", "book", "review", "--book", "me"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as review:
        time.sleep(9)
        early = evobook(data, "campaign", "show", "1")
        print(f"{early['mistake_count']} findings after {time.monotonic() - began:.1f} s")
        report = json.loads(review.communicate()[0])
    print(f"{report['mistake_count']} in {report['searched']} moves after {time.monotonic() - began:.0f} s", flush=True)
    return report


def judge_review(report: Any, repeated: list[Choice], judge: Judge) -> None:
    found = [(chess.Board(mistake["fen"]).epd(), mistake["played"]) for mistake in report["mistakes"]]
    true = [choice for choice in repeated if judge.loss(choice) >= A_PAWN]
    print(f"It finds {len(set(true) & set(found))} of {len(true)} mistakes among {len(repeated)} repeated moves")
    print(f"{sum(judge.loss(choice) < MIN_TRUE_LOSS for choice in found[:30])} of its top 30 are false")


def judge_repertoire(data: Path, color: chess.Color, judge: Judge) -> None:
    name = chess.COLOR_NAMES[color]
    study = data.with_name(f"{name}.pgn")
    evobook(data, "book", "export", study, "--book", "me", "--color", name, "--lines", "150")
    moves = own_moves(study, color)
    bad = [choice for choice in moves if judge.loss(choice) >= A_PAWN]
    print(f"{len(bad)} of {len(moves)} own moves for {name} lose a pawn or more")
    for choice in bad:
        print(f"  {judge.loss(choice):4} cp  {choice[1]} in {choice[0]}")


def plant(data: Path, file: Path, games: list[chess.pgn.Game], player: str, trap: str) -> None:
    """The trap's games are spread evenly over the player's own."""
    board = chess.Board()
    for san in trap.split():
        board.push_san(san)
    dates = sorted(game.headers["Date"] for game in games)
    planted = data.with_name("planted.pgn")
    with planted.open("w", encoding="utf-8") as text:
        for number in range(TIMES_TRAPPED):
            game = chess.pgn.Game.from_board(board)
            game.headers[chess.COLOR_NAMES[not board.turn].title()] = player
            game.headers["Date"] = dates[len(dates) * (2 * number + 1) // (2 * TIMES_TRAPPED)]
            game.headers["Result"] = "1-0" if board.turn == chess.WHITE else "0-1"
            print(game, end="\n\n", file=text)
    evobook(data, "book", "import", file, planted, "--book", "rival", "--player", player)
    prepared = evobook(data, "book", "prepare", "--book", "rival", "--color", chess.COLOR_NAMES[board.turn])
    wanted = chess.Board().variation_san(board.move_stack)
    for place, line in enumerate(prepared["lines"], 1):
        if place <= 3 or line["moves"] == wanted:
            mark = " (planted)" if line["moves"] == wanted else ""
            print(f"{place:2}. {line['chance']:4.0%} {line['loss_cp']:4} cp {line['games']:3} games  {line['moves']}{mark}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, help="a PGN with one player's name in every game")
    parser.add_argument("searches", type=Path, help="where to keep Stockfish's searches")
    parser.add_argument("--trap", metavar="MOVES", help="only plant this line, which ends with the player's mistake")
    arguments = parser.parse_args()
    games = games_in(arguments.games)
    player = Counter(game.headers[side] for game in games for side in ["White", "Black"]).most_common(1)[0][0]
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        if arguments.trap:
            plant(data, arguments.games, games, player, arguments.trap)
            return
        evobook(data, "book", "import", arguments.games, "--book", "me")
        report = timed_review(data)
        with chess.engine.SimpleEngine.popen_uci(STOCKFISH) as stockfish:
            judge = Judge(stockfish, arguments.searches)
            judge_review(report, repeated_moves(games, player), judge)
            for color in chess.COLORS:
                judge_repertoire(data, color, judge)


if __name__ == "__main__":
    main()
