"""Compares the time of `troika cc -c` with the host compiler's, and prints a table.

The target is twice the host compiler's time and 0.2 s, for real programs and however large a
function grows. Each time is the least of three runs, in processor seconds with the children.

build_time.py TROIKA FOLDER [SHAPE | FILE]..."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = (
    "examples/basics/vector_add_openmp.c",
    "tests/cxx/templates.cpp",
    "tests/cxx/library.cpp",
    "tests/cxx/containers.cpp",
)
LOOP = (
    "#pragma omp target teams distribute parallel for map(a[:n + 64], out[:n])\n"
    "for (int i = 0; i < n; i++)"
)


def function(body: str, name: str = "run") -> str:
    return f"void {name}(unsigned *a, unsigned *out, int n)\n{{\n{LOOP} {{\n{body}\n}}\n}}\n"


def headers(count: int) -> str:
    names = ("iostream", "vector", "algorithm", "complex")[:count]
    return (
        "".join(f"#include <{name}>\n" for name in names)
        + function("out[i] = std::max(a[i], 7u);")
        + "void show(unsigned x) { std::cout << x << std::endl; }\n"
    )


def terms(count: int) -> str:
    return function("out[i] = " + "\n+ ".join(f"a[i + {k % 64}] * {k}" for k in range(count)) + ";")


def branches(count: int) -> str:
    return function(
        "\nelse ".join(f"if (a[i] % {k + 2} == 1) out[i] += {k};" for k in range(count))
    )


def cases(count: int) -> str:
    arms = "".join(f"case {k}: out[i] += {k * k}; break;\n" for k in range(count))
    return function(f"switch (a[i]) {{\n{arms}}}")


def statements(count: int) -> str:
    steps = "".join(f"x = x * {2 * k + 1} + (a[i + {k % 64}] ^ x >> 3);\n" for k in range(count))
    return function(f"unsigned x = i;\n{steps}out[i] = x;")


def regions(count: int) -> str:
    return "".join(function(f"out[i] += a[i] % {k + 2};", f"run{k}") for k in range(count))


def templates(depth: int) -> str:
    return (
        "template <int N> unsigned step(unsigned x) { return step<N - 1>(x * N + (x >> 3)); }\n"
        "template <> unsigned step<0>(unsigned x) { return x; }\n"
    ) + function(f"out[i] = step<{depth}>(a[i]);")


SHAPES: dict[str, tuple[Callable[[int], str], str, int]] = {
    "of the C++ library's headers": (headers, "headers.cpp", 1),
    "terms in a sum": (terms, "terms.c", 4000),
    "branches in an `else if` chain": (branches, "branches.c", 200),
    "cases in a `switch`": (cases, "cases.c", 400),
    "statements in a region": (statements, "statements.c", 500),
    "regions in a file": (regions, "regions.c", 50),
    "nested instances of a template": (templates, "templates.cpp", 200),
}


def measure(*words: str | Path) -> tuple[float, float]:
    """Returns processor and wall seconds."""
    start = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen(words).pid, 0)
    if status:
        sys.exit(f"failed: {words}")
    return usage.ru_utime + usage.ru_stime, time.monotonic() - start


def compare(troika: str, name: str, source: Path, folder: Path) -> None:
    host, command = ("gcc", "cc") if source.suffix == ".c" else ("g++", "c++")
    rest = ("-O2", "-w", "-c", source, "-o", folder / "build_time.o")
    theirs = min(measure(host, "-fopenmp", "-foffload=disable", *rest) for _ in range(3))
    ours = min(measure(troika, command, *rest) for _ in range(3))
    times = " | ".join(f"{processor:.2f} ({wall:.2f})" for processor, wall in (theirs, ours))
    share = ours[0] / (2 * theirs[0] + 0.2)
    print(f"| {name} | {times} | {ours[0] / theirs[0]:.1f} | {share:.0%} |", flush=True)


def main(troika: str, folder: Path, wanted: list[str]) -> None:
    print("| program | gcc, s (wall) | troika, s (wall) | ratio | of the target |")
    print("|---|--:|--:|--:|--:|")
    for path in [word for word in wanted if Path(word).suffix] if wanted else PROGRAMS:
        compare(troika, path, ROOT / path, folder)
    for name, (write, file, small) in SHAPES.items():
        for size in (small, 4 * small) if not wanted or Path(file).stem in wanted else ():
            (folder / file).write_text(write(size))
            compare(troika, f"{size:,} {name}", folder / file, folder)


main(sys.argv[1], Path(sys.argv[2]).resolve(), sys.argv[3:])
