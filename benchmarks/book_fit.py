#!/usr/bin/env python3
"""Prints the figures behind `book/src/learning/fitted.rs`, from the file that `book_playouts.py` wrote.

A book chooses among the moves of one position, so most figures are of a move against the others of its position.
"""

import argparse
import json
import math
import statistics
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray
from program import fitted

SEARCH_SCALE = fitted("SEARCH_SCALE")
MIN_POPULARITY = fitted("MIN_POPULARITY")
HALF = 6

Trial = dict[str, Any]
Column = NDArray[numpy.float64]


def against_the_others(trials: list[Trial], figure: Callable[[Trial], float]) -> Column:
    positions = defaultdict(list)
    for trial in trials:
        positions[trial["position"]].append(figure(trial))
    column = []
    for values in positions.values():
        if len(values) > 1:
            mean = statistics.fmean(values)
            # Taking out the mean narrows the spread by this factor.
            narrowing = math.sqrt(1 - 1 / len(values))
            column += [(value - mean) / narrowing for value in values]
    return numpy.array(column)


def explain(title: str, outcome: Column, **columns: Column) -> Column:
    """Prints a regression, and gives what it leaves unexplained."""
    table = numpy.array(list(columns.values())).T
    slopes = numpy.linalg.lstsq(table, outcome)[0]
    rest: Column = outcome - table @ slopes
    # Of the three moves of a position, only two are free.
    errors = numpy.sqrt(numpy.diag(numpy.linalg.inv(table.T @ table)) * rest.var() * 1.5)
    terms = [f"{name} {slope:.4f} ± {1.96 * error:.4f}" for name, slope, error in zip(columns, slopes, errors)]
    print(f"  {title}: {', '.join(terms)}; spread explained {numpy.std(table @ slopes):.4f}")
    return rest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("playouts", type=Path)
    trials: list[Trial] = json.loads(parser.parse_args().playouts.read_text())

    def games(pick: Callable[[Trial], list[float]]) -> Column:
        return against_the_others(trials, lambda trial: statistics.fmean(pick(trial)))

    def search(factor: int) -> Column:
        return against_the_others(trials, lambda trial: 1 / (1 + math.exp(-trial["searches"][str(factor)] / SEARCH_SCALE)))

    popularity = against_the_others(trials, lambda trial: math.log(trial["popularity"] + MIN_POPULARITY))
    short = games(lambda trial: trial["cut"]["8"][:HALF])
    first_half = games(lambda trial: trial["cut"]["40"][:HALF])
    other_half = games(lambda trial: trial["cut"]["40"][HALF:])
    outcomes = {
        "Games of 40 plies against itself": other_half,
        "Whole games against itself": games(lambda trial: trial["whole"]),
        "Games of 20 plies against a stranger": games(lambda trial: trial["against_a_stranger"]),
    }
    print(f"{len(trials)} moves")
    for title, outcome in outcomes.items():
        print(title)
        for factor in [4, 160]:
            explain(f"a search of {factor} limits", outcome, search=search(factor), popularity=popularity)
        explain("and six short games", outcome, search=search(4), popularity=popularity, short=short)
    print("Deviations")
    halves = [first_half, other_half]
    rests = [explain("half of the games", half, search=search(4), popularity=popularity) for half in halves]
    print(f"  a move's true score from its prior: {math.sqrt(numpy.mean(rests[0] * rests[1])):.3f}")
    short_noise = statistics.fmean(statistics.variance(trial["cut"]["8"]) for trial in trials)
    whole_noise = statistics.fmean(statistics.variance(trial["whole"]) for trial in trials)
    print(f"  a short game: {math.sqrt(short_noise):.3f}; a bare result: {math.sqrt(whole_noise):.3f}")


if __name__ == "__main__":
    main()
