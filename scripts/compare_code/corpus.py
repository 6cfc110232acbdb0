"""Finds the programs of a source tree, with the flags and arguments that its own scripts use.

CTest gives those of the tests, and bench/run those of the benchmarks. Any other file that has a
main function and device code is built by itself.
"""

import hashlib
import json
import math
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

SOURCE_SUFFIXES = (".c", ".cpp", ".cu")
SHARED_MEMORY = re.compile(r"cudaMallocManaged|cudaHostAlloc|cudaHostRegister|__managed__")
DEVICE_CODE = re.compile(r"omp target|__global__|clCreate")

# These only choose a driver, or how a launch is checked or simulated.
IGNORED_SETTINGS = re.compile(r"OCL|RUSTICL|LD_PRELOAD|TROIKA_(CHECK|TOL|FPGA_(SEED|WATCHDOG))")

# What cannot be read from the Python tests that build these programs and run them.
SCRIPTED_ARGUMENTS = {
    "tests/boards/steps.c": ["300"],
    "tests/boards/window.c": ["0"],
    "tests/cuda/asserts.cu": ["synchronise"],
    "tests/cuda/races.cu": ["neighbours", "rows", "first", "loops", "asked", "none"],
    "tests/faults/trials.c": ["sum", "empty"],
    "tests/formats/sources/loops.c": ["product", "sweeps", "ramp"],
    "tests/threads/opencl.c": ["launch"],
    "tests/threads/openmp.c": ["overtake"],
    "tests/tuning/loops.c": ["obstacles", "unrepeatable", "sizes"],
    "tests/tuning/orders.cu": ["argument up", "stored up", "outside up", "sized down"],
    "tests/tuning/product.c": ["200"],
}
SCRIPTED_FLAGS = {
    "tests/linking/inline.cpp": "-std=c++17 inline_other.cpp",
    "tests/linking/symbols.c": "-fno-builtin symbols_other.c archived.c",
    "tests/threads/loader.c": "successor.c",
}

# Each launch of an .ir kernel has another size, so that its guard widens.
IR_SIZES = (1031, 64)
RANDOM_SEEDS = range(1, 17)


@dataclass(frozen=True)
class Run:
    arguments: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()  # each is VARIABLE=VALUE
    device: str = "cpu"  # or "cpu+cpu" or "interp"
    is_faulty: bool = False  # on purpose, so how it ends may be a matter of chance

    def __str__(self) -> str:
        where = [] if self.device == "cpu" else [f"on {self.device}"]
        return " ".join([*self.settings, *self.arguments, *where]) or "no arguments"


@dataclass
class Program:
    name: str
    folder: str  # within the tree; the program is built and run there
    words: list[str]  # for the compiler; or the one .ir file
    runs: list[Run] = field(default_factory=list)

    def add(self, run: Run) -> None:
        if str(run) not in map(str, self.runs):
            self.runs.append(run)

    def files(self, tree: Path) -> set[Path]:
        """Its sources, all that they include from the tree, and the OpenCL C beside them."""
        named = [(tree / self.folder / word).resolve() for word in self.words]
        waiting = [path for path in named if path.is_file()]
        if "-lOpenCL" in self.words:
            waiting += [kernel for path in waiting for kernel in path.parent.glob("*.cl")]
        found: set[Path] = set()
        while waiting:
            path = waiting.pop()
            if path not in found and path.is_file():
                found.add(path)
                included = re.findall(r'#\s*include "(.*?)"', path.read_text(errors="replace"))
                waiting += [(path.parent / name).resolve() for name in included]
        return found

    def digest(self, tree: Path) -> str:
        contents = [path.read_bytes() for path in sorted(self.files(tree))]
        return hashlib.sha256(repr((self, contents)).encode()).hexdigest()[:24]


def stand_in(device: str, tree: Path, program: Program) -> str:
    """The device that runs the program in place of the one that a test names.

    Where memory is not shared with the host, kernels are changed to translate the pointers that
    they load. The interpreter is such a device and the CPU is not.
    """
    texts = (path.read_text(errors="replace") for path in program.files(tree))
    if device == "interp" and any(map(SHARED_MEMORY.search, texts)):
        return device
    return "cpu+cpu" if "+" in device else "cpu"


def of_tests(tree: Path, build: Path) -> Iterator[Program]:
    """The programs of add_program_test."""
    listing = subprocess.check_output(["ctest", "--show-only=json-v1"], cwd=build)
    programs: dict[str, Program] = {}
    for test in json.loads(listing)["tests"]:
        command = test.get("command", [])
        if not any(word.endswith("/harness.py") for word in command):
            continue
        options: dict[str, list[str]] = {"word": [], "set": [], "status": []}
        for word in command:
            key, _, value = word.removeprefix("--").partition("=")
            options.setdefault(key, []).append(value)
        properties = {each["name"]: each["value"] for each in test["properties"]}
        folder, path = Path(properties["WORKING_DIRECTORY"]), options["program"][0]
        if command[-1] == "build":
            words = [
                os.path.relpath(word, folder) if word.startswith(str(tree)) else word
                for word in options["word"]
            ]
            name = test["name"].removesuffix("/build")
            programs[path] = Program(name, str(folder.relative_to(tree)), words)
        elif "long" not in properties.get("LABELS", []):
            device = stand_in(options["device"][0], tree, programs[path])
            settings = tuple(each for each in options["set"] if not IGNORED_SETTINGS.match(each))
            programs[path].add(
                Run(tuple(options["word"]), settings, device, bool(options["status"]))
            )
    yield from programs.values()


def matches(pattern: str, path: Path) -> list[str]:
    """What the pattern's one group finds in a script."""
    found = re.findall(pattern, path.read_text(), re.MULTILINE)
    if not found:
        sys.exit(f"compare-code: nothing in {path} matches {pattern}; update {__file__}")
    return found


def of_benchmarks(tree: Path) -> Iterator[Program]:
    def workloads(array: str) -> list[Run]:
        [words] = matches(rf"^{array}=\(([^)]*)\)", tree / "bench/run")
        expanded = subprocess.check_output(
            ["bash", "-c", f"a=({words}); echo ${{a[@]}}"], text=True
        )
        return [Run((word,)) for word in expanded.split()]

    # A program for each workload, since each takes seconds and ONLY may want just one.
    for name, array in ("workloads", "cpu_workloads"), ("more_workloads", "cpu_more"):
        for run in workloads(array):
            yield Program(f"bench/{run}", "bench", ["-O3", f"{name}.c"], [run])
    fast_math = ["-O3", "-ffast-math", "workloads.c"]
    yield Program("bench/fast-math", "bench", fast_math, [Run(("spmv=65536", "matvec=1024"))])
    yield Program("bench/image", "bench", ["-O3", "image.c"], [Run(("4096",))])

    fpga = Program("bench/fpga", "bench/fpga", ["-ffp-contract=off", "workloads.c"])
    for row in matches(r"^ +row (.*)", tree / "bench/fpga/run"):
        name, size, _, *settings = row.split()
        fpga.add(Run((name, size), tuple(settings)))
    for row in matches(r"^ +route (.*)", tree / "bench/fpga/run"):
        name, size, _, board = row.split()
        fpga.add(Run((name, size), (f"TROIKA_FPGA_BOARD=../../boards/{board}.json",)))
    yield fpga


def of_demo() -> Program:
    stb = subprocess.run(
        ["pkg-config", "--cflags", "--libs", "stb"], capture_output=True, text=True, check=False
    )
    # The demo compares each kernel with a plain copy. Here the kernel stands in for its copy.
    copies = ["-Dplain_sobel=sobel", "-Dplain_matmul=matmul"]
    words = ["demo.c", "picture.c", "sobel.c", "matmul.c", *copies, *stb.stdout.split(), "-lm"]
    lines = ["picture in.png", "sobel 1 16777216 in.png", "matmul 1 512", "matmul 1 64"]
    return Program("demo", "examples/demo", words, [Run(tuple(line.split())) for line in lines])


def of_random_tests(tree: Path) -> Iterator[Program]:
    """Writes the first programs of tests/random into the tree."""
    script = """if True:
        import pathlib, sys, program
        first, end, folder = int(sys.argv[1]), int(sys.argv[2]), pathlib.Path(sys.argv[3])
        folder.mkdir()
        for name, text in program.program(range(first, end), True, True, False).items():
            (folder / name).write_text(text)
            print(folder / name)
    """
    for first in RANDOM_SEEDS[::8]:
        command = [sys.executable, "-B", "-c", script, str(first), str(first + 8), f"seed{first}"]
        files = subprocess.check_output(command, cwd=tree / "tests/random", text=True).split()
        words = [*files, "main.c", "-ffp-contract=off", "-w", "-I.", "-lm"]
        yield Program(f"random/seed{first}", "tests/random", words, [Run()])


def ir_launch(text: str, size: int) -> str:
    """The arguments for explain_ir. tests/devices/devices_test.c describes the comments."""
    if largest := re.search(r"^# largest: (\d+)", text, re.MULTILINE):
        size = min(size, int(largest[1]))
    if comment := re.search(r"^# arguments:(.*)", text, re.MULTILINE):
        words = comment[1].split()
    else:
        types = re.findall(r": (ptr<)?(\w+)", re.findall(r"kernel \w+\((.*?)\)", text, re.S)[0])
        words = [f"{scalar}*n*n" if is_pointer else "n" for is_pointer, scalar in types]

    def pointer(position: int, offset: int) -> str:
        scalar, *factors = words[position].split("*")
        element_bytes = int(re.sub(r"\D", "", scalar) or 8) // 8
        count = math.prod(size if factor == "n" else int(factor) for factor in factors)
        return f"{position}:{count * element_bytes}:{offset * element_bytes}"

    def argument(position: int, word: str) -> str:
        if "*" in word:
            return pointer(position, 0)
        if "+" in word:
            return pointer(*map(int, word.split("+")))
        return str(size) if word == "n" else word

    return " ".join(argument(position, word) for position, word in enumerate(words))


def of_ir_files(tree: Path) -> Iterator[Program]:
    for path in sorted([*tree.glob("tests/devices/*.ir"), *tree.glob("tests/hls/kernels/*.ir")]):
        run = Run(tuple(ir_launch(path.read_text(), size) for size in IR_SIZES))
        name = path.relative_to(tree)
        yield Program(str(name), str(name.parent), [name.name], [run])


def of_other_files(tree: Path, known: list[Program]) -> Iterator[Program]:
    """Programs of one file each. A file without a main function gets no run, but is listed."""
    paths = [path for top in ("bench", "examples", "tests") for path in (tree / top).rglob("*")]
    others = []
    for path in sorted(paths):
        text = path.read_text(errors="replace") if path.suffix in SOURCE_SUFFIXES else ""
        if not DEVICE_CODE.search(text):
            continue
        name = path.relative_to(tree)
        words = [name.name, *SCRIPTED_FLAGS.get(str(name), "").split(), "-lm", "-pthread"]
        program = Program(str(name), str(name.parent), words + ["-lOpenCL"] * ("clCreate" in text))
        if re.search(r"\bmain\(", text):
            modes = re.findall(r"^ +MODE\((\w+)\)", text, re.MULTILINE)
            for line in SCRIPTED_ARGUMENTS.get(str(name), modes or [""]):
                program.add(Run(tuple(line.split())))
        others.append(program)

    used = {path for program in known for path in program.files(tree)}
    used |= {path for each in others for path in each.files(tree) - {tree / each.name}}
    return (program for program in others if tree / program.name not in used)


def find(tree: Path, build: Path) -> list[Program]:
    """`tree` is a copy that may be written to, and `build` a folder configured for it."""
    known = [*of_benchmarks(tree), *of_tests(tree, build), of_demo(), *of_random_tests(tree)]
    return [*known, *of_other_files(tree, known), *of_ir_files(tree)]
