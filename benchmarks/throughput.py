"""Turns a second, beside LangGraph and DBOS. The peers are in requirements.txt."""

import argparse
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from peers import SYSTEMS
from support import STORE_HELP, Cost, in_new_process, measure, print_table


async def run(system: str, store: str, conversations: int, seconds: float) -> Cost:
    async with SYSTEMS[system](store) as ask:
        await ask()  # creates the schema and loads what is loaded late
        end_s = time.perf_counter() + seconds
        return await measure(ask, conversations, lambda _: time.perf_counter() < end_s)


def compare(options: argparse.Namespace, conversations: int) -> dict[str, list[Cost]]:
    costs: dict[str, list[Cost]] = {system: [] for system in options.systems}
    for _ in range(options.runs):  # in turn, so that a noisy minute falls on all alike
        for system, runs in costs.items():
            with TemporaryDirectory() as folder:
                store = (system == "turnproof" and options.store) or str(Path(folder, "turns.db"))
                runs.append(in_new_process(run, system, store, conversations, options.seconds))
    return costs


def main(options: argparse.Namespace) -> None:
    rows = [("System", "Conversations", "Turns/s", "Range", "CPU ms/turn", "Turnproof's ratio")]
    for conversations in options.conversations:
        costs = compare(options, conversations)
        rates = {system: [run.turns_per_s for run in runs] for system, runs in costs.items()}
        ours = median(rates["turnproof"]) if "turnproof" in rates else None
        for system, each in rates.items():
            spread = f"{min(each):,.1f} to {max(each):,.1f}"
            cpu_ms = f"{median(run.cpu_ms_per_turn for run in costs[system]):.2f}"
            ratio = f"{ours / median(each):,.2f}" if ours else ""
            rows.append((system, str(conversations), f"{median(each):,.1f}", spread, cpu_ms, ratio))
    print_table(*rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="of each run")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--conversations", type=int, nargs="+", default=[1, 64])
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--store", help=f"for Turnproof alone: {STORE_HELP}")
    main(parser.parse_args())
