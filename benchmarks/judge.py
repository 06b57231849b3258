"""Has Stockfish say how many centipawns a move loses."""

import chess
import chess.engine

NODES_A_MOVE = 500_000


def losses(
    judge: chess.engine.SimpleEngine, board: chess.Board, moves: set[chess.Move]
) -> dict[chess.Move, int]:
    """The moves are searched together with the judge's own choice, so that their scores are of one depth."""
    # A new game keeps one position's searches from helping the next one's.
    game = object()
    own = judge.analyse(board, chess.engine.Limit(nodes=NODES_A_MOVE), game=game)["pv"][0]
    compared = sorted(moves | {own}, key=chess.Move.uci)
    if len(compared) == 1:
        return {own: 0}
    limit = chess.engine.Limit(nodes=NODES_A_MOVE * len(compared))
    lines = judge.analyse(board, limit, multipv=len(compared), root_moves=compared, game=game)
    scores = {line["pv"][0]: line["score"].relative.score(mate_score=1000) for line in lines}
    best = max(scores.values())
    return {move: best - score for move, score in scores.items()}
