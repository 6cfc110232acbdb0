"""The Makefile's goals work in any order on a machine that lacks their packages."""

import itertools
import json
import os
import re
import shutil
import sys
import unittest
from pathlib import Path
from typing import ClassVar

sys.path.append(str(Path(__file__).parents[1] / "tuning"))
from common import TROIKA, Case

SOURCES = Path(__file__).resolve().parents[2]
BUILD = Path(TROIKA).parents[1]

# Stand-ins for what the Makefile runs. A package group is a file in `installed`, and configuring
# notes the groups that CMake would find.
STAND_INS = {
    "scripts/install-packages": 'touch "installed/$1"',
    "scripts/install-python-tools": 'mkdir -p "$1"',
    "bin/cmake": 'if [ "$1" = -S ]; then mkdir -p "$4"; ls installed > "$4/found"; '
    'touch "$4/build.ninja"; elif [ "$1" = --build ]; then cp "$2/found" "$2/built"; '
    'else test -f "$2/built"; fi',
    "bin/ctest": 'test -d build/venv && grep -x test "$2/built"',
    "bin/cpack": "grep -x deb built",
    "scripts/lint": 'test -d build/venv && { [ "$1" = --format ] || grep -x lint "$1/found"; }',
    "scripts/list-skipped": "",
    "examples/demo/run": "grep -x demo build/built",
    "bench/run": "grep -x bench build/built",
}
GOALS = ["all", "demo", "test", "test-long", "lint", "format", "bench", "install", "deb", "clean"]


class Make(Case):
    variables: ClassVar[dict[str, str]] = {"MAKEFLAGS": "", "CMAKE_FLAGS": ""}  # of our own make


class Orders(Make):
    def test_each_goal_sees_its_packages_whatever_came_before(self) -> None:
        shutil.copy(SOURCES / "Makefile", self.folder)
        for name, script in STAND_INS.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.folder / name).chmod(0o755)
        orders = [*itertools.permutations(GOALS, 2), ("lint", "clean", "test")]
        lines = [f"make {' '.join(order)}" for order in orders]
        lines += [f"make {first} && make test" for first in GOALS]
        for line in lines:
            with self.subTest(line):
                fresh = f"rm -rf build installed && mkdir installed && {line}"
                self.call("sh", "-c", fresh, PATH=f"{self.folder}/bin:{os.environ['PATH']}")


class LatePackages(Make):
    """The real CMake, which looks for headers and libraries only in a folder of the test's."""

    def configure(self, *flags: str) -> dict[str, str]:
        """The properties of each test, as text."""
        out = self.folder / "out"
        self.call("make", "-C", SOURCES, "configure", f"BUILD={out}", *flags)
        tests = json.loads(self.call("ctest", "--test-dir", out, "--show-only=json-v1").stdout)
        return {test["name"]: json.dumps(test.get("properties")) for test in tests["tests"]}

    def test_tests_say_what_they_lack_and_come_back_with_it(self) -> None:
        needy = ["boards/vitis", "devices/oclgrind", "devices/oclgrind-races"]
        cache = (BUILD / "CMakeCache.txt").read_text()
        flags = re.findall(r"(?m)^(?:LIBCLANG|LLVM)_\w+:\w+=.*", cache)
        flags += [f"CMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("INCLUDE", "LIBRARY")]
        flags += [f"CMAKE_FIND_ROOT_PATH={self.folder}/root"]
        self.configure("CMAKE_FLAGS=" + " ".join(f"-D{flag}" for flag in flags))
        self.call("ctest", "--test-dir", "out", "-R", "|".join(needy), "--output-junit", "results")
        self.assertRegex(
            self.call(SOURCES / "scripts/list-skipped", "out/results").stdout,
            "(?s)boards/vitis.* find libxrt-dev.*devices/oclgrind.*races.* find oclgrind",
        )

        for name in ("include/xrt/xrt_kernel.h", "lib/oclgrind/liboclgrind-rt-icd.so"):
            (self.folder / "root/usr" / name).parent.mkdir(parents=True)
            (self.folder / "root/usr" / name).touch()
        tests = self.configure()
        for name in needy:
            self.assertNotIn("DISABLED", tests[name])
            self.assertNotIn(f"{name}/missing", tests)
        self.assertIn("liboclgrind-rt-icd.so", tests["devices/oclgrind"])
        self.assertIn("xrt_double.c", (self.folder / "out/build.ninja").read_text())


if __name__ == "__main__":
    unittest.main()
