"""What release 0.1 stored is opened, found and run. README.md says how each sample was made."""

import ctypes
import json
import platform
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from typing import ClassVar

sys.path.append(str(Path(__file__).parents[1] / "tuning"))
from common import TROIKA, Case

HERE = Path(__file__).resolve().parent
STORED = HERE / "0.1"
SOURCES = HERE / "sources"
BUILD = Path(TROIKA).parents[1]
RIGHT = "right\n"


class Digest(ctypes.Structure):
    _fields_ = (("low", ctypes.c_uint64), ("high", ctypes.c_uint64))


def window_name(device: str) -> str:
    """The name that release 0.1 gives the window of `loops sweeps` on that device."""
    kernels = ["371fc83455456a18", "72f14859ddb5f9f4"] * 6
    buffers = ["1 16384", "2 16384", "2 16384", "1 16384"] * 6
    key = "".join(f"{part}\0" for part in [device, *kernels, *buffers]).encode()
    digest = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    digest.restype = Digest
    return f"{digest(key, ctypes.c_size_t(len(key))).high:016x}.window"


class Stored(Case):
    variables: ClassVar[dict[str, str]] = {
        "TROIKA_DEVICE": "cpu",
        "TROIKA_CACHE_DIR": str(BUILD / "test-cache"),
    }

    @classmethod
    def link(cls, sample: str) -> Path:
        """The host compiler alone makes the object, so that all in it is the release's."""
        name = Path(sample).stem
        words = ["cc", "-O1", "-fopenmp", "-c", str(STORED / sample), "-o", f"{name}.o"]
        subprocess.run(words, cwd=cls.built, check=True)
        return cls.build(name, cls.built / f"{name}.o")


class Programs(Stored):
    def check_runs(self, program: Path) -> None:
        for device in ("interp", "cpu"):
            for check in "01":
                done = self.call(
                    program, TROIKA_DEVICE=device, TROIKA_CHECK=check, TROIKA_STATS="stats"
                )
                self.assertEqual(done.stdout, RIGHT)
                self.assertNotRegex(done.stderr, "error|warning")
                kernels = json.loads((self.folder / "stats").read_text())["kernels"]
                self.assertEqual({kernel["device"] for kernel in kernels}, {device})

    def test_the_library_has_every_function_that_a_program_may_call(self) -> None:
        listing = self.call("nm", "-D", "--defined-only", BUILD / "lib/libtroika.so.1").stdout
        lost = set((STORED / "exports.txt").read_text().split()) - set(listing.split())
        self.assertEqual(lost, set())

    def test_openmp(self) -> None:
        self.check_runs(self.link("regions.i"))

    @unittest.skipIf(platform.machine() != "x86_64", "the sample is assembly for x86-64")
    def test_cuda(self) -> None:
        self.check_runs(self.link("kernels.s"))

    def test_an_opencl_binary(self) -> None:
        host = self.build("binary", HERE / "binary.c", "-lOpenCL")
        loader = {"OCL_ICD_VENDORS": f"{BUILD}/vendors/", "OCL_ICD_FILENAMES": ""}
        done = self.call("sh", "-c", '"$0" < "$1"', host, STORED / "blend.aocx", **loader)
        self.assertEqual(done.stdout, RIGHT)


class Tuned(Stored):
    """The files serve the program as the release built it, and as it is built today."""

    programs: ClassVar[list[Path]]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.programs = [cls.link("loops.i"), cls.build("rebuilt", SOURCES / "loops.c")]

    def explain(self, program: Path, choice: str) -> str:
        return self.call(TROIKA, "explain", "--", program, choice, TROIKA_SCHEDULES=".").stdout

    def test_a_schedule_is_found_and_its_steps_or_its_knobs_are_followed(self) -> None:
        text = (STORED / "product.schedule").read_text()
        text = re.sub("(?m)^device cpu.*", "device cpu", text)  # to cover this processor too
        knobs, steps = text.split("\nnest 1")
        for program in self.programs:
            (self.folder / "p.schedule").write_text(text)
            report = self.explain(program, "product")
            self.assertIn(f"from ./p.schedule:\nnest 1{steps}", report)
            (self.folder / "p.schedule").write_text(knobs.replace("registers = 6", "registers = 4"))
            self.assertRegex(self.explain(program, "product"), r"split i [\d ]*4\n")

    def test_a_window_is_found_and_its_depth_is_followed(self) -> None:
        tuned_on = "cpu, AMD EPYC, 2 threads, 256-bit vectors"
        self.assertEqual(window_name(tuned_on), "bd15309da8e5d971.window")
        [device, *_] = re.findall("device: (.*)", self.explain(self.programs[0], "sweeps"))
        text = (STORED / "sweeps.window").read_text()
        for depth in (3, 5):  # the cost model cannot choose both
            path = self.folder / window_name(" ".join(device.split()))
            path.write_text(text.replace('"depth": 0', f'"depth": {depth}'))
            for program in self.programs:
                done = self.call(program, "sweeps", TROIKA_SCHEDULES=".", TROIKA_TRACE="trace")
                self.assertEqual(done.stdout, RIGHT)
                events = json.loads((self.folder / "trace").read_text())
                launches = [event for event in events if event.get("cat") == "launch"]
                self.assertEqual(max(event["args"].get("fused", 1) for event in launches), depth)


class Hardware(Stored):
    def test_a_core_file(self) -> None:
        files = (SOURCES / "twice.c", SOURCES / "twice.v", STORED / "twice.core")
        self.assertEqual(self.call(self.build("twice", *files), TROIKA_DEVICE="fpga").stdout, RIGHT)

    def test_a_board_file(self) -> None:
        board = {"TROIKA_DEVICE": "fpga", "TROIKA_FPGA_BOARD": str(STORED / "ulx3s.json")}
        self.assertEqual(self.call(self.link("loops.i"), "ramp", **board).stdout, RIGHT)
        listing = self.call(TROIKA, "devices", "fpga", **board).stdout
        self.assertIn("4 multipliers, 64 KiB of RAM, 128-bit memory 4 cycles away", listing)


class Card(Stored):
    def test_a_folder_from_synth_runs_on_the_double_of_a_card(self) -> None:
        """The folder is found by a digest of the Verilog that troika generates for the kernel."""
        [design] = shutil.copytree(STORED / "vitis", self.folder / "out").glob("kernel_*")
        (design / "design.xclbin").write_text(str(design))
        (self.folder / "xrt").mkdir()
        (self.folder / "xrt/lib").symlink_to(f"/usr/lib/{platform.machine()}-linux-gnu")
        card = {
            "TROIKA_DEVICE": "fpga",
            "TROIKA_FPGA_HARDWARE": "out",
            "XILINX_XRT": "xrt",
            "LD_LIBRARY_PATH": str(BUILD / "tests/doubles"),
        }
        self.assertEqual(self.call(self.link("loops.i"), "ramp", **card).stdout, RIGHT)


if __name__ == "__main__":
    unittest.main()
