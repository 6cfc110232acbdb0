#!/usr/bin/env python3
"""Runs random C or C++ kernels on devices, and compares every bit with the host compiler's.

The reference is built without troika and with UBSan, so a kernel whose behaviour is undefined fails
too. Each design gets a board of its own, with memory that stalls at random.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cxx_program import cxx_program
from program import program

HERE = Path(__file__).resolve().parent
FLAGS = [str(HERE / "main.c"), "-ffp-contract=off", "-w", f"-I{HERE}", "-lm"]
# Without this, gcc 12 turns 0.0f - (float)i into a negation, which is wrong for 0.
EXACT = "-frounding-math"
# Shows that a kernel has no undefined behaviour. gcc's sanitiser never finishes compiling some.
STRICT = ["-fsanitize=undefined,float-cast-overflow", "-fsanitize-trap=all"]


def board_for(seed: int) -> dict[str, str]:
    pick = random.Random(-seed).choice  # noqa: S311
    board = {
        "PORT_BITS": pick([32, 64, 64, 128, 128, 512]),
        "ADDRESS_BITS": pick([24, 32, 64]),
        "LATENCY": pick([1, 8, 20, 64]),
        "MULTIPLIERS": pick([8, 12, 64]),
        "LANES": pick([1, 2, 4, 4, 8]),
        "RAM_BYTES": pick([48 << 10, 512 << 10]),
        "STRESS": 1,
        "SEED": seed,
    }
    settings = {f"TROIKA_FPGA_{name}": str(value) for name, value in board.items()}
    return settings | {"TROIKA_DEVICE": "fpga", "TROIKA_OPT": pick(["0"] + ["1"] * 11)}


def settings_for(device: str, seed: int) -> dict[str, str]:
    if device == "fpga":
        return board_for(seed)
    pick = random.Random(-seed).choice  # noqa: S311
    return {
        "TROIKA_DEVICE": device,
        "TROIKA_OPT": pick(["0"] + ["1"] * 7),
        "TROIKA_THREADS": pick(["2", "3", "5"]),
    }


def output_of(command: list[str], settings: dict[str, str]) -> list[str]:
    environment = {"ASAN_OPTIONS": "detect_leaks=0", **os.environ, **settings}
    seconds = 1800 if settings.get("TROIKA_DEVICE") == "fpga" else 300  # a loop may never end
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True, timeout=seconds
    )
    return done.stdout.splitlines()


def faults_on(device: str, seed: int, offloaded: str, expected: list[str]) -> list[str]:
    settings = settings_for(device, seed)
    try:
        pairs = zip(expected, output_of([offloaded], settings), strict=True)
        faults = [f"host: {ours}\n{device}: {theirs}" for ours, theirs in pairs if ours != theirs]
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as failure:
        faults = [f"{failure}\n{failure.stderr!s}"]
    words = " ".join(f"{name}={value}" for name, value in settings.items())
    return [*faults, f"with {words}"] if faults else []


def faults_of(options: argparse.Namespace, seeds: range, folder: Path) -> list[str]:
    is_hardware = "fpga" in options.devices
    is_wide = not is_hardware or board_for(seeds.start)["TROIKA_FPGA_PORT_BITS"] != "32"
    if options.cxx:
        files, language = cxx_program(seeds), ["-std=c++17"]
        clang, driver, compiler = "clang++-19", "c++", os.environ.get("TROIKA_CXX", "c++")
    else:
        files, language = program(seeds, is_wide, is_hardware, options.plain), []
        clang, driver, compiler = "clang-19", "cc", os.environ.get("TROIKA_CC", "cc")
    for name, text in files.items():
        (folder / name).write_text(text)
    words = [*(str(folder / name) for name in files), *language, *FLAGS]
    host, offloaded = str(folder / "host"), str(folder / "offloaded")
    try:
        output_of([clang, *STRICT, *words, "-o", host], {})
        output_of([host], {})
        output_of([compiler, *words, EXACT, "-o", host], {})
        output_of([options.troika, driver, *words, "-o", offloaded], {})
        expected = output_of([host], {})
    except subprocess.CalledProcessError as failure:
        return [f"{failure}\n{failure.stderr}"]
    return [f for d in options.devices for f in faults_on(d, seeds.start, offloaded, expected)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troika")
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("devices", nargs="+", metavar="device")
    parser.add_argument("--together", type=int, default=8, help="kernels in one program")
    parser.add_argument("--plain", action="store_true", help="only the kernels of random_c.py")
    parser.add_argument("--cxx", action="store_true", help="C++ kernels, which are not for fpga")
    parser.add_argument("--minutes", type=float, help="start no program after so long")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the last program there")
    options = parser.parse_args()
    end, failed, start = options.first_seed + options.count, 0, time.monotonic()
    for first in range(options.first_seed, end, options.together):
        if options.minutes and time.monotonic() - start > 60 * options.minutes:
            break
        seeds = range(first, min(first + options.together, end))
        with tempfile.TemporaryDirectory() as scratch:
            faults = faults_of(options, seeds, options.keep or Path(scratch))
        failed += bool(faults)
        verdict = "FAILED" if faults else "agree"
        print(f"seeds {seeds.start} to {seeds.stop - 1}: {verdict}", *faults, sep="\n", flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
