"""The command line of scripts/bench."""

import argparse
import os
import re
import shlex
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

from bench import chart, report
from bench.cases import CASES
from bench.lab import Lab, Options, say
from bench.sexton import Sexton


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="Times Sexton beside its rivals, and prints Markdown."
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"{', '.join(CASES)}; the default is all")
    add("--scale", type=float, default=1, metavar="X", help="multiplies the size of the data")
    add("--repeat", type=int, default=1, metavar="N", help="reports the median of N runs")
    add("--binary", type=Path, default="build/sexton", metavar="PATH", help="instead of building")
    add("--arguments", type=shlex.split, default="", help="for Sexton: --arguments='--workers 2'")
    add("--only", type=re.compile, default="", metavar="REGEX", help="the contenders to run")
    add("--chart", type=Path, metavar="FILE", help="draws the cases of the plans as an SVG")
    add("--keep", action="store_true", help="loads one case's data and keeps its server up")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in CASES]:
        parser.error(f"there is no case {unknown[0]!r}; choose from {', '.join(CASES)}")
    if not arguments.scale > 0 or arguments.repeat < 1:
        parser.error("--scale and --repeat must be above zero")
    if arguments.keep and len(arguments.names) != 1:
        parser.error("--keep needs the name of one case")
    if not arguments.binary.is_file():
        parser.error(f"there is no program at {arguments.binary}")
    return arguments


def run(lab: Lab, names: list[str]) -> dict[str, report.Result]:
    results = {}
    for name in names:
        say(name)
        start = time.monotonic()
        results[name] = CASES[name](lab)
        say(f"  {name} took {time.monotonic() - start:.0f} s")
    return results


def setting(lab: Lab) -> str:
    options = lab.options
    memory_gb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    runs = f"the median of {options.repeat} runs" if options.repeat > 1 else "one run"
    given = (
        f" Sexton ran with `{shlex.join(lab.sexton.arguments)}`." if lab.sexton.arguments else ""
    )
    return (
        f"Scale {options.scale:g}, {runs}, on {os.cpu_count()} cores and {memory_gb:.0f} GB,"
        f" with {', '.join(lab.versions())}.{given}"
    )


def main() -> None:
    arguments = parse_arguments()
    build = Path("build").resolve()
    sexton = Sexton(arguments.binary.resolve(), arguments.arguments)
    options = Options(
        sexton, build, arguments.scale, arguments.repeat, arguments.only, arguments.keep
    )
    # Exit by unwinding, so that the servers' files are removed.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    with closing(Lab(options)) as lab:
        results = run(lab, arguments.names or list(CASES))
        parts = [setting(lab)]
    if arguments.chart:
        arguments.chart.write_text(chart.draw(results))
    if not options.only.pattern:
        parts.append(report.summary(results))
    print(*parts, *(report.details(name, result) for name, result in results.items()), sep="\n\n")


main()
