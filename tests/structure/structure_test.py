"""Holds the source to the rules that docs/architecture.md states."""

import os
import re
import subprocess
import unittest
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "src"
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()
FILES = sorted(path for path in SOURCE.rglob("*") if path.suffix in (".c", ".h", ".cpp"))

MOST_FILES = 30

# Below src/api, these are the only files with mutable statics, each for a fact about the process.
PROCESS_WIDE = {
    "arena.c": "each thread's innermost attempt",
    "cache.c": "the one warning about a cache that cannot be written",
    "cache_eviction.c": "when the shared cache was last tidied",
    "faults.c": "signal handlers",
    "imports.c": "how the dynamic loader has bound the program",
    "lock_loan.c": "the dynamic loader has one lock",
    "process.c": "a signal handler",
    "api.c": "the OpenCL loader's functions",
    "sandbox.c": "set only in the check's child process",
    "opt_cache.c": "the identity of libtroika's file, set when it is loaded",
}


def allowed_includes() -> dict[str, list[str]]:
    """Each part's row in the table of parts, which is the one with three columns."""
    rows = re.findall(r"^\| `src/(\w+)` \|[^|\n]*\|([^|\n]*)\|$", ARCHITECTURE, re.MULTILINE)
    return {part: [part, *re.findall(r"`([^`]+)`", uses)] for part, uses in rows}


def includes(path: Path) -> list[PurePosixPath]:
    """Of headers in src; the others are the public ones, or a simulator's."""
    names = re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE)
    return [PurePosixPath(name) for name in names if (SOURCE / name).exists()]


def is_allowed(header: PurePosixPath, patterns: list[str]) -> bool:
    return any(header.parts[0] == p or ("/" / header).match("/" + p) for p in patterns)


class Layout(unittest.TestCase):
    def test_every_part_has_a_row(self) -> None:
        self.assertEqual(set(allowed_includes()), {path.name for path in SOURCE.iterdir()})

    def test_includes_follow_the_table(self) -> None:
        table = allowed_includes()
        faults = [
            f"{path.relative_to(ROOT)} includes {header}"
            for path in FILES
            for header in includes(path)
            if not is_allowed(header, table[path.relative_to(SOURCE).parts[0]])
        ]
        self.assertEqual(faults, [])

    def test_the_table_has_no_cycle(self) -> None:
        above: set[str] = set()
        for part, patterns in allowed_includes().items():
            above.add(part)
            self.assertLessEqual({p.split("/")[0] for p in patterns}, above, part)

    def test_a_device_s_own_header_is_refused_to_the_runtime(self) -> None:
        patterns = allowed_includes()["runtime"]
        self.assertTrue(is_allowed(PurePosixPath("device/device.h"), patterns))
        self.assertFalse(is_allowed(PurePosixPath("device/fpga/core.h"), patterns))

    def test_no_folder_is_crowded(self) -> None:
        folders = [path.parent for path in FILES]
        crowded = {str(folder) for folder in folders if folders.count(folder) > MOST_FILES}
        self.assertEqual(crowded, set())

    def test_the_folders_of_the_large_parts_have_rows(self) -> None:
        for part in ("opt", "runtime"):
            for folder in filter(Path.is_dir, (SOURCE / part).iterdir()):
                self.assertIn(f"| `src/{part}/{folder.name}` |", ARCHITECTURE)

    def test_the_files_that_the_manual_names_exist(self) -> None:
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
            for name in re.findall(r"`((?:src|tests|scripts)/[\w/.-]+)`", page.read_text()):
                self.assertTrue((ROOT / name).exists(), f"{page.name} names {name}")

    def test_no_device_is_known_by_name_above_the_devices(self) -> None:
        kinds = "(cpu|cuda|opencl|fpga|interp)"
        named = re.compile(rf'(name, |dev_\w+\(|queue_of\([^;]*)"{kinds}"|\bdev_{kinds}\b')
        parts = ("opt", "runtime", "api")
        files = [path for path in FILES if path.relative_to(SOURCE).parts[0] in parts]
        self.assertEqual([str(path) for path in files if named.search(path.read_text())], [])

    def test_nothing_searches_an_error_s_message(self) -> None:
        search = re.compile(r"str(str|n?cmp)\([^;]*(err(->|\.)message|error_cause)")
        files = [path for path in FILES if path != SOURCE / "base/error.c"]
        self.assertEqual([str(path) for path in files if search.search(path.read_text())], [])


class Library(unittest.TestCase):
    """Looks at the symbols of libtroika_core.a, which has all of libtroika but src/api."""

    def members_with(self, symbol: str) -> set[str]:
        archive = Path(os.environ["TROIKA"]).parents[1] / "libtroika_core.a"
        table = subprocess.run(
            ["objdump", "-t", archive], capture_output=True, text=True, check=True
        )
        members = re.split(r"^(\S+)\.o: +file format.*$", table.stdout, flags=re.MULTILINE)[1:]
        self.assertGreater(len(members), 100)
        pairs = zip(members[::2], members[1::2], strict=True)
        return {name for name, symbols in pairs if re.search(symbol, symbols, re.MULTILINE)}

    def test_only_facts_about_the_process_are_static(self) -> None:
        writable = r" \.t?(bss|data|data\.rel|data\.rel\.local)\t0*[1-9a-f]"
        self.assertEqual(self.members_with(writable), set(PROCESS_WIDE))

    def test_only_the_check_s_child_process_exits(self) -> None:
        ending = r"\*UND\*.* (exit|_exit|_Exit|quick_exit|abort)$"
        self.assertEqual(self.members_with(ending), {"sandbox.c"})


if __name__ == "__main__":
    unittest.main()
