"""The command line of the screening benchmarks."""

import argparse
from pathlib import Path

from benchmarks import screening
from benchmarks.screening.accuracy import measure_leak_detection, measure_ranking
from benchmarks.screening.performance import measure_counting, measure_screen_command


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=screening.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    benchmark_names = ["ranking", "leaks", "counting", "study"]
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=benchmark_names, default=benchmark_names)
    parser.add_argument("--seeds", type=int, default=6, help="the number of simulated extracts per design")
    parser.add_argument("--scale", type=int, default=1, help="the number of copies of the patients, for study")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    benchmarks = {
        "ranking": lambda: measure_ranking(seed_count=arguments.seeds),
        "leaks": lambda: measure_leak_detection(arguments.data_directory),
        "counting": lambda: measure_counting(arguments.data_directory),
        "study": lambda: measure_screen_command(arguments.data_directory, replica_count=arguments.scale),
    }
    for name in arguments.only:
        benchmarks[name]()


if __name__ == "__main__":
    main()
