"""How compiling grows with the program: prints a table of processor seconds and peak memory.

scale.py TROIKA FOLDER [SHAPE...]"""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

HEAD = (
    "#include <stdio.h>\nenum { N = 256 };\nunsigned in[N + 64], out[N * 64], expected[N * 64];\n"
)
CHECK = """\
    for (int i = 0; i < N * 64; i++)
        if (out[i] != expected[i]) return puts("wrong"), 1;
}
"""
FILL = "int main(void)\n{\n    for (int i = 0; i < N + 64; i++) in[i] = i * 2654435761u;\n"
TARGET = "#pragma omp target teams distribute parallel for map(to: in) map(out)\n"


def regions(count: int) -> str:
    """Each in a function of its own, and no two alike."""
    loop = "    for (int i = 0; i < N; i++) {0}[i] = {0}[i] * 3 + in[i] % {1};\n"
    twice = (
        TARGET + loop.format("out", k + 2) + loop.format("expected", k + 2) for k in range(count)
    )
    functions = "".join(f"void step{k}(void)\n{{\n{loops}}}\n" for k, loops in enumerate(twice))
    return HEAD + functions + FILL + "".join(f"    step{k}();\n" for k in range(count)) + CHECK


def body(lines: int, result: str) -> str:
    """Declarations, loads, branches, short loops and stores, in turn."""
    forms = (
        "unsigned v{k} = x * {k} + in[i + {near}];",
        "x ^= v{first} >> 3;",
        "if (x % 7 < 3) y += v{first}; else y ^= x;",
        "for (int j = 0; j < 3; j++) x += in[i + j] * y;",
        result + "[i * 64 + {near}] += x + y;",
    )
    steps = (forms[k % 5].format(k=k, first=k - k % 5, near=k % 64) for k in range(lines))
    return "unsigned x = i, y = 1;\n" + "\n".join(steps) + "\n"


def on_host(lines: int) -> str:
    return f"for (int i = 0; i < N; i++) {{\n{body(lines, 'expected')}}}\n"


def region(lines: int) -> str:
    loop = f"{TARGET}for (int i = 0; i < N; i++) {{\n{body(lines, 'out')}}}\n"
    return HEAD + FILL + loop + on_host(lines) + CHECK


def cuda_kernel(lines: int) -> str:
    head = "__global__ void k(unsigned *in, unsigned *out)"
    kernel = f"{head}\n{{\nint i = threadIdx.x;\n{body(lines, 'out')}}}\n"
    launch = (
        "unsigned *a, *b;\ncudaMalloc(&a, sizeof in);\ncudaMalloc(&b, sizeof out);\n"
        "cudaMemcpy(a, in, sizeof in, cudaMemcpyHostToDevice);\ncudaMemset(b, 0, sizeof out);\n"
        "k<<<1, N>>>(a, b);\ncudaMemcpy(out, b, sizeof out, cudaMemcpyDeviceToHost);\n"
    )
    return HEAD + kernel + FILL + launch + on_host(lines) + CHECK


SHAPES: dict[str, tuple[Callable[[int], str], str, int]] = {
    "regions in a file": (regions, "regions.c", 100),
    "lines in a region": (region, "region.c", 500),
    "lines in a CUDA kernel": (cuda_kernel, "kernel.cu", 500),
}


def measure(*words: str | Path, **variables: str) -> str:
    """Children count too."""
    process = subprocess.Popen(words, env={**os.environ, **variables})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {words}")
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss >> 10} MiB"


def main(troika: str, folder: Path, wanted: list[str]) -> None:
    print("| program | `troika cc` | first run | second run |\n|---|--:|--:|--:|")
    for name, (write, file, small) in SHAPES.items():
        for size in (small, 10 * small) if not wanted or Path(file).stem in wanted else ():
            (folder / file).write_text(write(size))
            shutil.rmtree(folder / "scale-cache", ignore_errors=True)
            figures = [measure(troika, "cc", folder / file, "-o", folder / "scale")]
            figures += [
                measure(folder / "scale", TROIKA_CACHE_DIR=f"{folder}/scale-cache")
                for _ in range(2)
            ]
            print(f"| {size:,} {name} | {' | '.join(figures)} |", flush=True)


main(sys.argv[1], Path(sys.argv[2]).resolve(), sys.argv[3:])
