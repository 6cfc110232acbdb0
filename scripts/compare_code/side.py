"""One side of a comparison: builds troika from a tree, and has it generate each program's code.

A program runs on the CPU, which supplies the arguments of its launches, and TROIKA_EXPLAIN reports
the code for every device. Results are stored by a digest of all that they depend on, which includes
this file.
"""

import gzip
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from corpus import Program, Run

HERE = Path(__file__).resolve().parent
LANGUAGES = {"cpu": "C", "cuda": "CUDA C", "opencl": "OpenCL C", "fpga": "Verilog"}

# What troika and explain_ir are built from. A change elsewhere leaves the stored results valid.
PRODUCT = "CMakeLists.txt boards cmake include rtl src tests/compare/explain_ir.c".split()
TIMEOUT_SECONDS = 1200


@dataclass
class Result:
    """What one program gave for one device."""

    entries: list[str] = field(default_factory=list)  # of the reports, without repeats
    problems: list[str] = field(default_factory=list)  # a failed build, or runs that ended badly


def check_output(*command: str | Path, cwd: Path | None = None, **settings: str) -> str:
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | settings, capture_output=True, text=True, check=False
    )
    if done.returncode:
        print(f"{done.stdout[-4000:]}{done.stderr[-4000:]}", end="", file=sys.stderr)
        sys.exit(f"compare-code: failed: {' '.join(map(str, command))}")
    return done.stdout


def describe_machine() -> str:
    """The C follows the processor, and the front ends read the host compiler's headers."""
    facts = re.findall(
        r"^(?:model name|flags|cache size|Features|CPU part)\s*:.*",
        Path("/proc/cpuinfo").read_text(),
        re.MULTILINE,
    )
    return "\n".join([*sorted(set(facts)), check_output("cc", "--version")])


def split_report(report: str) -> dict[str, list[str]]:
    """The entries by their device. Those that name none are about the run, and so the CPU."""
    entries: dict[str, list[str]] = {device: [] for device in LANGUAGES}
    for entry in re.split(r"^(?=={4} )", report, flags=re.MULTILINE)[1:]:
        named = re.match(r"==== A graph .* on (\w+)|.*\ndevice: (\w+)", entry)
        entries[named[1] or named[2] if named else "cpu"].append(entry)
    return entries


class Side:
    def __init__(self, tree_id: str, folder: Path, store: Path, cmake_flags: list[str]) -> None:
        self.tree_id, self.tree, self.build = tree_id, folder, folder / "build"
        self.store, self.cmake_flags = store, cmake_flags
        parts = [check_output("git", "ls-tree", tree_id, "--", *PRODUCT), describe_machine()]
        parts += [(HERE / name).read_text() for name in ("side.py", "repeatable.c")]
        self.results = store / hashlib.sha256(repr(parts).encode()).hexdigest()[:24]

    def configure(self) -> None:
        if self.tree.exists():
            return
        self.tree.mkdir()
        archive = self.tree.with_suffix(".tar")
        check_output("git", "archive", "-o", archive, self.tree_id)
        check_output("tar", "-xmf", archive, "-C", self.tree)
        if not (self.tree / PRODUCT[-1]).exists():
            sys.exit(f"compare-code: a commit without {PRODUCT[-1]} is too old to be compared")
        launcher = ["-DCMAKE_C_COMPILER_LAUNCHER=ccache"] if shutil.which("ccache") else []
        check_output("cmake", "-GNinja", "-Bbuild", *launcher, *self.cmake_flags, cwd=self.tree)

    def compile(self, jobs: int) -> None:
        self.configure()
        ninja = ["ninja", f"-j{jobs}", "troika", "explain_ir"]
        check_output(*ninja, cwd=self.build, CCACHE_BASEDIR=str(self.tree), CCACHE_NOHASHDIR="1")
        for name, flags in ("repeatable.so", []), ("timeless.so", ["-DSTOP_TIME"]):
            check_output(
                "cc", "-shared", "-fPIC", *flags, HERE / "repeatable.c", "-o", self.build / name
            )

    # ---- The store ----

    def path_of(self, digest: str, device: str) -> Path:
        return self.results / f"{digest}.{device}.json.gz"

    def load(self, digest: str, device: str) -> Result:
        return Result(**json.loads(gzip.decompress(self.path_of(digest, device).read_bytes())))

    def save(self, digest: str, device: str, result: Result) -> None:
        """Another comparison may be using the same store, so a file appears only when complete."""
        self.results.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.results, delete=False) as file:
            file.write(gzip.compress(json.dumps(asdict(result)).encode(), compresslevel=3))
        os.replace(file.name, self.path_of(digest, device))

    # ---- Generating ----

    def call(self, command: list[str], folder: Path, settings: dict[str, str]) -> tuple[int, str]:
        """The exit status, and the first error that was printed.

        It raises where the outcome says nothing about troika, so that this is never stored.
        """
        inherited = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        done = subprocess.run(
            command,
            cwd=folder,
            env=inherited | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        if done.returncode in (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT):
            raise InterruptedError(f"{command[0]} was killed in {folder}; memory may have run out")
        lines = done.stderr.splitlines() or [""]
        errors = [line for line in lines if re.search("error|undefined ref|Assertion", line)]
        message = self.without_own_paths((errors or lines)[0], folder)
        return done.returncode, re.sub(r"0x[0-9a-f]{6,}", "ADDRESS", message)

    def without_own_paths(self, text: str, folder: Path) -> str:
        return text.replace(f"{self.tree}/", "").replace(f"{folder}/", "")

    def settings_for(self, run: Run, devices: list[str], report: Path) -> dict[str, str]:
        return {
            "TROIKA_DEVICE": run.device,
            "TROIKA_THREADS": "2",
            "TROIKA_TUNE": "off",
            "TROIKA_CACHE_DIR": str(self.store / "cache"),
            "TROIKA_EXPLAIN": str(report),
            "TROIKA_EXPLAIN_CODE": "1",
            "TROIKA_EXPLAIN_FOR": ",".join(devices),
            "OCL_ICD_VENDORS": f"{self.build}/vendors/",
            "OMP_MAX_ACTIVE_LEVELS": "0",  # host threads would launch in any order
            "LD_PRELOAD": str(
                self.build / ("timeless.so" if "+" in run.device else "repeatable.so")
            ),
        } | dict(setting.split("=", 1) for setting in run.settings)

    def generate(self, program: Program, sources: Path, devices: list[str]) -> dict[str, Result]:
        """`sources` is the tree that holds the program, which may be the other side's."""
        folder = sources / program.folder
        entries: dict[str, list[str]] = {device: [] for device in LANGUAGES}
        problems = []
        with tempfile.TemporaryDirectory(dir=self.build) as scratch:
            command, status = [f"{scratch}/program"], 0
            if program.words[0].endswith(".ir"):
                command = [f"{self.build}/tests/explain_ir", *program.words]
            elif program.runs:
                driver = "c++" if any(word.endswith(".cpp") for word in program.words) else "cc"
                compiler = [f"{self.build}/bin/troika", driver, "-O1", *program.words]
                status, error = self.call([*compiler, "-o", *command], folder, {})
            if status:
                return {device: Result([], [f"does not build: {error}"]) for device in devices}
            for number, run in enumerate(program.runs):
                # A CPU cannot be imagined, so only the runs on it give C.
                wanted = [each for each in devices if each != "cpu" or run.device != "interp"]
                report = Path(scratch, f"report{number}")
                report.touch()
                settings = self.settings_for(run, wanted or ["cuda"], report)
                status, error = self.call([*command, *run.arguments], folder, settings)
                if status and not run.is_faulty:
                    error = error.replace(command[0], "program")
                    problems.append(f"with {run}, ends with status {status}: {error}")
                text = self.without_own_paths(report.read_text(errors="replace"), folder)
                for device, more in split_report(text).items():
                    entries[device] += more
        return {each: Result(sorted(set(entries[each])), problems) for each in devices}
