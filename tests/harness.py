"""Builds a program with troika, or runs one on a device, and judges the status and stderr.

cmake/program_test.cmake describes how tests use it.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

SKIPPED = 77


def missing_line(expected: list[str], stderr: str) -> str | None:
    """The first expected line that is not found after the ones before it."""
    lines = iter(stderr.splitlines())
    for wanted in expected:
        pattern = ".*".join(re.escape(part) for part in wanted.strip().split("..."))
        if not any(re.search(pattern, line) for line in lines):
            return wanted
    return None


def environment_with(variables: dict[str, str]) -> dict[str, str]:
    # The programs under test need not free their memory. PoCL gives threads a signal stack of its
    # own, which the sanitiser would try to unmap.
    environment = {
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:use_sigaltstack=0",
        **os.environ,
        **variables,
    }
    if "OCL_ICD_VENDORS" in variables:
        environment.pop("OCL_ICD_FILENAMES", None)  # whose platforms would come before ours
    return environment


def judge(
    options: argparse.Namespace,
    command: list[str],
    variables: dict[str, str],
    needs_lines: bool = True,
) -> int:
    environment = environment_with(variables)
    done = subprocess.run(
        command, env=environment, stderr=subprocess.PIPE, text=True, errors="replace", check=False
    )
    print(done.stderr, end="")
    if done.returncode != options.status:
        print(f"FAILED: the exit status is {done.returncode}, not {options.status}")
        return 1
    expected = Path(options.expect).read_text().splitlines() if options.expect else options.says
    if expected:
        line = missing_line(expected, done.stderr)
        if line is not None and needs_lines:
            print(f"FAILED: stderr lacks: {line}")
            return 1
    elif re.search(r": (error|warning): ", done.stderr):
        print("FAILED: no error or warning was expected")
        return 1
    return 0


def build(options: argparse.Namespace) -> int:
    Path(options.program).parent.mkdir(parents=True, exist_ok=True)
    driver = "c++" if any(word.endswith(".cpp") for word in options.word) else "cc"
    return judge(options, [options.troika, driver, "-O1", *options.word, "-o", options.program], {})


def run(options: argparse.Namespace) -> int:
    device = "" if options.device == "default" else options.device
    variables = {"TROIKA_DEVICE": device} | dict(setting.split("=", 1) for setting in options.set)
    if device not in ("", "cpu", "interp"):
        found = subprocess.run(
            [options.troika, "devices", device],
            env=environment_with(variables),
            capture_output=True,
            text=True,
            check=False,
        )
        if "missing:" in found.stdout:
            print(f"skipped: {found.stdout}{found.stderr}")
            return SKIPPED

    command = [options.program, *options.word]
    status = judge(options, command, {"TROIKA_CHECK": "1"} | variables)
    if status or options.status or "TROIKA_CHECK" in variables:
        return status

    # The check turns off delay and fusion, so only a run without it tests what users get.
    print("again with the defaults:")
    return judge(options, command, {"TROIKA_CHECK": ""} | variables, needs_lines=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["build", "run"])
    parser.add_argument("--troika", required=True)
    parser.add_argument("--program", required=True)
    parser.add_argument("--device", default="default")
    parser.add_argument("--word", action="append", default=[], help="for the compiler or program")
    parser.add_argument("--set", action="append", default=[], metavar="VARIABLE=VALUE")
    parser.add_argument("--status", type=int, default=0)
    parser.add_argument("--expect", metavar="FILE")
    parser.add_argument("--says", action="append", default=[], metavar="LINE")
    options = parser.parse_args()
    return build(options) if options.step == "build" else run(options)


if __name__ == "__main__":
    sys.exit(main())
