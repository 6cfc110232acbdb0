"""Shows how the code that troika generates differs between two commits: `make compare-code`.

The status is 0 only if nothing differs. docs/optimiser.md says what is covered.
"""

import argparse
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import corpus
from corpus import Program
from report import Report
from side import HERE, LANGUAGES, Side, check_output


def tree_of(commit: str, scratch: Path) -> str:
    """Git's name for the tree of a commit, or for the working tree with its untracked files."""
    if commit:
        return check_output("git", "rev-parse", "--verify", f"{commit}^{{tree}}").strip()
    index = str(scratch / "index")
    check_output("git", "read-tree", "HEAD", GIT_INDEX_FILE=index)
    check_output("git", "add", "--all", GIT_INDEX_FILE=index)
    return check_output("git", "write-tree", GIT_INDEX_FILE=index).strip()


def fill_store(
    side: Side, programs: dict[str, Program], sources: Path, devices: list[str], jobs: int
) -> None:
    def missing(digest: str) -> list[str]:
        return [device for device in devices if not side.path_of(digest, device).exists()]

    def generate(digest: str) -> tuple[float, str]:
        began = time.monotonic()
        if wanted := missing(digest):
            for device, result in side.generate(programs[digest], sources, wanted).items():
                side.save(digest, device, result)
        return time.monotonic() - began, programs[digest].name

    waiting = [digest for digest in programs if missing(digest)]
    print(f"{side.tree.name}: {len(programs) - len(waiting)} programs stored, {len(waiting)} to do")
    if not waiting:
        return
    began = time.monotonic()
    side.compile(jobs)
    print(f"  troika was built in {time.monotonic() - began:.0f} s")
    with ThreadPoolExecutor(jobs) as pool:
        slowest = sorted(pool.map(generate, waiting), reverse=True)[:3]
    times = ", ".join(f"{name} {seconds:.0f} s" for seconds, name in slowest)
    print(f"  done after {time.monotonic() - began:.0f} s; the slowest were {times}")


def compare(options: argparse.Namespace, devices: list[str], scratch: Path) -> Report:
    base, new = (
        Side(tree_of(commit, scratch), scratch / name, options.store, shlex.split(options.cmake))
        for name, commit in (("old", options.base), ("new", options.new))
    )
    new.configure()
    programs = {
        program.digest(new.tree): program
        for program in corpus.find(new.tree, new.build)
        if any(re.search(options.only, text) for text in (program.name, program.folder))
    }
    if not programs:
        sys.exit(f"compare-code: no program's name or folder matches '{options.only}'")
    if base.results == new.results:
        print("Both sides have the same troika, so they share their results.")
    for side in new, base:
        fill_store(side, programs, new.tree, devices, options.jobs)

    shutil.rmtree(options.build / "code-diffs", ignore_errors=True)
    report = Report(options.build / "code-diffs")
    for digest, program in programs.items():
        results = [{each: side.load(digest, each) for each in devices} for side in (base, new)]
        report.add(program, *results)
    return report


def main() -> int:
    def absolute(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(prog="compare-code", description=__doc__)
    parser.add_argument("--base", default="HEAD", metavar="COMMIT")
    parser.add_argument("--new", default="", metavar="COMMIT", help="or else the working tree")
    parser.add_argument("--only", default="", metavar="REGEX", help="for names and folders")
    parser.add_argument("--devices", default="", help=f"some of {','.join(LANGUAGES)}")
    parser.add_argument("--build", type=absolute, default="build", help="gets code-diffs/")
    parser.add_argument("--store", type=absolute, default="build/code-store")
    parser.add_argument("--cmake", default="", metavar="FLAGS")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    devices = options.devices.replace(",", " ").split() or list(LANGUAGES)
    if not set(devices) <= set(LANGUAGES):
        parser.error(f"the devices are {', '.join(LANGUAGES)}")
    try:
        re.compile(options.only)
    except re.error as error:
        parser.error(f"'{options.only}' is no regular expression: {error}")

    os.chdir(HERE.parent.parent)
    with tempfile.TemporaryDirectory(prefix="compare-code-") as scratch:
        try:
            report = compare(options, devices, Path(scratch).resolve())
        except (subprocess.TimeoutExpired, InterruptedError) as error:
            sys.exit(f"compare-code: {error}")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # as when the output goes to `head`
    report.print()
    return 1 if report.diffs else 0


if __name__ == "__main__":
    sys.exit(main())
