"""Packages for vendors' tools, and the drivers of XRT and UIO against simulating doubles."""

import json
import os
import platform
import re
import sys
import unittest
import xml.etree.ElementTree as ET
from pathlib import Path
from typing import Any, ClassVar
from unittest import mock

sys.path.append(str(Path(__file__).parents[1] / "tuning"))
from common import TROIKA, Case

HERE = Path(__file__).resolve().parent
DOUBLES = Path(TROIKA).parents[1] / "tests/doubles"
RIGHT = "0 wrong, total right\n"

# Runs a script with every command that Tcl does not know printed in place of being run.
RECORDER = "proc unknown args {puts $args}; proc package args {}; source [lindex $argv 0]"


def described(design: Path) -> Any:
    return json.loads((design / "design.json").read_text())


class Packaged(Case):
    variables: ClassVar[dict[str, str]] = {
        "TROIKA_FPGA_HARDWARE": "out",
        "XILINX_XRT": "xrt",
        "TROIKA_CACHE_DIR": str(Path(TROIKA).parents[1] / "test-cache"),
    }
    steps: ClassVar[Path]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.steps = cls.build("steps", HERE / "steps.c")

    def synthesise(self, *words: str | Path) -> list[Path]:
        self.call(TROIKA, "synth", "-o", "out", *words)
        return sorted(path.parent for path in self.folder.glob("out/*/design.json"))

    def commands_of(self, script: Path) -> str:
        (self.folder / "recorder.tcl").write_text(RECORDER)
        return self.call("tclsh", "recorder.tcl", script).stdout

    def check_lists_all_sources(self, design: Path, files: list[str]) -> None:
        top = described(design)["mounted"]
        paths = [design / file for file in files]
        self.call("verilator", "--lint-only", "--top-module", top, *paths)


class Vitis(Packaged):
    double: ClassVar[dict[str, str]] = {"LD_LIBRARY_PATH": str(DOUBLES)}

    def link(self, *words: str | Path) -> list[Path]:
        (self.folder / "xrt").mkdir()
        (self.folder / "xrt/lib").symlink_to(f"/usr/lib/{platform.machine()}-linux-gnu")
        designs = self.synthesise("--vitis", *words)
        for design in designs:
            (design / "design.xclbin").write_text(str(design))
        return designs

    def test_the_kernel_is_described_as_it_is_built(self) -> None:
        [design] = self.link("--", self.steps, "300", "one")
        commands = self.commands_of(design / "package.tcl")
        self.check_lists_all_sources(design, re.findall(r"add_files -norecurse (\S+)", commands))
        kernel = ET.parse(design / "kernel.xml").getroot()[0]
        self.assertIn(f"-kernel_name {kernel.get('name')} ", commands)
        verilog = (design / f"{described(design)['top']}.v").read_text()
        registers = re.findall(r"assign the_(\w+) = .*// register (\w+)", verilog)
        self.assertEqual(
            [(arg.get("name"), int(arg.get("offset", ""), 16)) for arg in kernel.iter("arg")],
            [("troika_window", 0xF18)] + [(name, int(at, 16)) for name, at in registers],
        )
        planned = self.call("make", "-Bn", "-C", design, "PLATFORM=card").stdout
        self.assertIn("v++ --link --target hw --platform card -o design.xclbin design.xo", planned)

    def test_a_long_name_leaves_room_for_that_of_the_compute_unit(self) -> None:
        program = self.build("loops", HERE.parent / "formats/sources/loops.c")
        [design] = self.link("--", program, "ramp")
        name = ET.parse(design / "kernel.xml").getroot()[0].get("name")
        self.assertGreater(len(described(design)["name"]), 30)
        self.assertLess(len(f"{name}:{name}_1"), 64)
        self.assertEqual(self.call(program, "ramp", **self.double).stdout, "right\n")

    def test_data_survives_a_change_of_xclbin_and_a_second_synthesis_keeps_them(self) -> None:
        self.assertEqual(len(self.link("--", self.steps, "300")), 2)
        self.synthesise("--vitis", "--", self.steps, "300")
        for check in "01":
            self.assertEqual(
                self.call(self.steps, "300", TROIKA_CHECK=check, **self.double).stdout, RIGHT
            )

    def test_a_wrong_missing_or_broken_xclbin_is_refused(self) -> None:
        first, second = self.link("--", self.steps, "300")
        for text, complaint in ((str(second), "has no kernel"), ("rubbish", "XRT cannot load")):
            (first / "design.xclbin").write_text(text)
            self.assertIn(complaint, self.call(self.steps, "300", status=1, **self.double).stderr)
        (first / "design.xclbin").unlink()
        said = self.call(self.steps, "300", status=1, **self.double).stderr
        self.assertIn("design.xclbin is missing", said)

    def test_the_real_library_has_all_that_is_called(self) -> None:
        self.link("--", self.steps, "300", "one")
        said = self.call(self.steps, "300", status=1, TROIKA_FPGA_LINK="99").stderr
        self.assertIn("XRT has no card 99", said)
        said = self.call(self.steps, "300", status=1, XILINX_XRT="").stderr
        self.assertIn("source XRT's setup.sh", said)

    def test_the_window_grows_and_keeps_the_design_inside(self) -> None:
        program = self.build("window", HERE / "window.c")
        self.link("--any-size", "--", program, "0")
        self.assertEqual(self.call(program, "0", **self.double).stdout, "2 2\n")
        said = self.call(program, str(1 << 28), status=1, **self.double).stderr
        self.assertIn("or went outside it", said)

    def test_cuda_and_opencl_hosts_reach_the_card(self) -> None:
        basics = HERE.parents[1] / "examples/basics"
        cuda = self.build("cuda", basics / "square_cuda.cu", "-w")
        opencl = self.build("opencl", basics / "square_opencl.c", "-lOpenCL")
        vendors = f"{Path(TROIKA).parents[1]}/vendors/"
        self.enterContext(
            mock.patch.dict(os.environ, OCL_ICD_VENDORS=vendors, OCL_ICD_FILENAMES="")
        )
        self.link("--", "sh", "-c", '"$0" && "$1"', cuda, opencl)
        for program in (cuda, opencl):
            self.call(program, TROIKA_DEVICE="fpga", TROIKA_STATS="stats", **self.double)
            self.assertIn("cycles", (self.folder / "stats").read_text())

    def test_a_core_is_checked_on_the_card(self) -> None:
        program = self.build("core", HERE / "core.c", HERE / "lookup.v")
        self.link("--", program)
        self.assertEqual(self.call(program, **self.double).stdout, "0 wrong\n")
        self.assertIn("out[17]", self.call(program, "differ", status=1, **self.double).stderr)


@unittest.skipIf(platform.machine() != "x86_64", "the double of UIO steps x86-64 instructions")
class OneChip(Packaged):
    def chip(self, *designs: Path) -> dict[str, str]:
        for number, design in enumerate(designs):
            (self.folder / f"uio{number}").write_text(str(design))
        return {
            "LD_PRELOAD": f"{os.environ.get('SANITIZER', '')} {DOUBLES}/libuio_double.so",
            "TROIKA_FPGA_LINK": ",".join(f"uio{number}" for number in range(len(designs))),
        }

    def test_designs_for_any_size_share_a_zynq(self) -> None:
        designs = self.synthesise("--board", "zynq", "--any-size", "--", self.steps, "300")
        commands = self.commands_of(designs[0] / "package.tcl")
        self.check_lists_all_sources(
            designs[0], re.findall(r"add_files -norecurse (\S+)", commands)
        )
        self.assertIn("ipx::save_core", commands)
        for count, check in (("300", "0"), ("5", "1"), ("4099", "1")):
            self.assertEqual(
                self.call(self.steps, count, TROIKA_CHECK=check, **self.chip(*designs)).stdout,
                RIGHT,
            )
        said = self.call(self.steps, "300", status=1, **self.chip(designs[0])).stderr
        self.assertIn(f"and the FPGA holds {described(designs[0])['identity']}", said)
        said = self.call(self.steps, "600000", status=1, **self.chip(*designs)).stderr
        self.assertIn("and the board gives 1048576", said)

    def test_the_component_of_a_cyclone_has_every_port_and_runs(self) -> None:
        [design] = self.synthesise("--board", "cyclone-v-soc", "--", self.steps, "300", "one")
        commands = self.commands_of(design / "design_hw.tcl")
        self.check_lists_all_sources(design, re.findall(r"VERILOG PATH (\S+)", commands))
        verilog = (design / f"{described(design)['mounted']}.v").read_text()
        ports = re.findall(r"(input|output) +wire (?:\[(\d+):0\])? +(\w+)", verilog)
        self.assertCountEqual(
            re.findall(r"add_interface_port \w+ (\w+) \w+ (\w+) (\d+)", commands),
            [(name, way.title(), str(int(high or 0) + 1)) for way, high, name in ports],
        )
        self.assertEqual(self.call(self.steps, "300", "one", **self.chip(design)).stdout, RIGHT)

    def test_a_board_that_cannot_be_built_for_is_refused_with_the_choices(self) -> None:
        for board in ("ecp5-85f", "nothing"):
            said = self.call(TROIKA, "synth", "--board", board, "--", self.steps, status=1).stderr
            self.assertIn("ulx3s, vitis, zynq", said)


class DeviceTree(Case):
    """The manual's example, under the rules of Linux's drivers/of and of its binding."""

    def numbers(self, node: str, name: str) -> list[int]:
        return [int(word) for word in self.call("fdtget", "-tu", "dtb", node, name).stdout.split()]

    def test_the_memory_of_the_design_is_reserved(self) -> None:
        manual = (HERE.parents[1] / "docs/boards.md").read_text()
        [example] = re.findall(r"```dts\n(.*?)```", manual, re.DOTALL)
        (self.folder / "dts").write_text(f"/dts-v1/;\n{example}")
        self.assertEqual(self.call("dtc", "-I", "dts", "-O", "dtb", "-o", "dtb", "dts").stderr, "")

        for cells in ("#address-cells", "#size-cells"):
            self.assertEqual(self.numbers("/reserved-memory", cells), self.numbers("/", cells))
        self.assertEqual(self.numbers("/reserved-memory", "ranges"), [])
        self.assertEqual(self.numbers("/reserved-memory/buffers", "no-map"), [])
        second_map = self.numbers("/design", "reg")[2:]
        self.assertEqual(self.numbers("/reserved-memory/buffers", "reg"), second_map)


if __name__ == "__main__":
    unittest.main()
