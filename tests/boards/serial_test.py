"""The open flow: to a bitstream, and the real serial driver against the chip behind a terminal."""

import contextlib
import json
import os
import pty
import shutil
import subprocess
import sys
import tty
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

sys.path.append(str(Path(__file__).parents[1] / "tuning"))
from common import TROIKA, Case, Done

HERE = Path(__file__).resolve().parent
RIGHT = "0 wrong, total right\n"


def quietly(*words: str | Path, folder: Path) -> None:
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


class OpenFlow(Case):
    """A board's designs for a program, and a simulation of each chip."""

    variables: ClassVar[dict[str, str]] = {"TROIKA_FPGA_PATIENCE": "1"}
    program: ClassVar[Path]
    hardware: ClassVar[Path]
    designs: ClassVar[list[Path]]

    @classmethod
    def synthesise(cls, board: str, *arguments: str) -> None:
        cls.hardware = cls.built / "my $board"
        synth = (TROIKA, "synth", "--board", board, "-o", cls.hardware, "--")
        quietly(*synth, cls.program, *arguments, folder=cls.built)
        cls.designs = sorted(path.parent for path in cls.hardware.glob("*/design.bit"))

    @classmethod
    def build_chip(cls, *words: str) -> None:
        folder = shutil.copytree(cls.designs[0], cls.built / "chip")  # make takes only plain paths
        shutil.copy(HERE / "chip.cpp", folder)
        options = "--cc --exe --build -j 2 --prefix Vchip -Wno-fatal -Wno-lint --no-timing"
        quietly(
            "verilator",
            *options.split(),
            "-MAKEFLAGS",
            "OPT_FAST=-O1",
            *words,
            "chip.cpp",
            folder=folder,
        )

    @contextlib.contextmanager
    def chip(self, one_in: int = 0) -> Iterator[str]:
        board = json.loads((self.hardware / "board.json").read_text())
        words = ["obj_dir/Vchip", str(board["clock_hz"] // board["baud"]), str(one_in)]
        master, slave = pty.openpty()
        tty.setraw(slave)
        with subprocess.Popen(
            words, cwd=self.built / "chip", stdin=master, stdout=subprocess.PIPE, text=True
        ) as process:
            os.close(master)
            try:
                yield os.ttyname(slave)
            finally:
                os.close(slave)
                self.damage = [int(count) for count in process.communicate()[0].split()]

    def on_board(self, port: str, *arguments: str, status: int | str = 0, **variables: str) -> Done:
        variables = {
            "TROIKA_FPGA_HARDWARE": str(self.hardware),
            "TROIKA_FPGA_LINK": port,
            **variables,
        }
        return self.call(self.program, *arguments, status=status, **variables)

    def check_bitstream(self, preamble: bytes, mhz: int) -> None:
        [chip] = json.loads((self.designs[0] / "design.json").read_text())["parts"]

        self.assertGreaterEqual(chip["mhz"], mhz)
        self.assertIn(preamble, (self.designs[0] / "design.bit").read_bytes()[:200])


class Ice40(OpenFlow):
    """The chip is the netlist that was placed and routed, with Yosys's models of the cells."""

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.program = cls.build("steps", HERE / "steps.c")
        cls.synthesise("ice40-hx8k-breakout", "300", "one")
        script = (
            "read_json ice40-netlist.json; delete =A:blackbox =A:whitebox; "
            "read_verilog -defer -DNO_ICE40_DEFAULT_ASSIGNMENTS +/ice40/cells_sim.v; "
            "hierarchy -top troika_board; proc; flatten; opt; opt_mem; setundef -zero; "
            "clean -purge; write_verilog -noattr chip.v"
        )
        quietly("yosys", "-q", "-p", script, folder=cls.designs[0])
        cls.build_chip("chip.v")

    def loader(self) -> dict[str, str]:
        """Variables under which openFPGALoader only writes down its arguments."""
        fake = self.folder / "openFPGALoader"
        fake.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > loaded\n')
        fake.chmod(0o755)
        return {"PATH": f"{self.folder}:{os.environ['PATH']}"}

    def test_the_bitstream_meets_timing(self) -> None:
        self.check_bitstream(bytes.fromhex("7eaa997e"), 12)

    def test_programs_run_one_after_another_and_are_checked(self) -> None:
        with self.chip() as port:
            self.assertEqual(self.on_board(port, "300", "one").stdout, RIGHT)
            done = self.on_board(port, "300", "one", TROIKA_CHECK="1", TROIKA_STATS="stats")
        self.assertEqual(done.stdout, RIGHT)
        [kernel] = json.loads((self.folder / "stats").read_text())["kernels"]
        self.assertEqual((kernel["device"], kernel["launches"]), ("fpga", 2))
        self.assertGreater(kernel["cycles"], 600)

    def test_changed_lost_and_added_bytes_are_survived(self) -> None:
        with self.chip(one_in=80) as port:
            done = self.on_board(port, "300", "one", TROIKA_FPGA_PATIENCE="0.15", **self.loader())
        self.assertEqual(done.stdout, RIGHT)
        self.assertGreater(min(self.damage), 3)

    def test_a_launch_that_was_cut_off_does_not_harm_the_next(self) -> None:
        with self.chip() as port:
            self.on_board(port, "300", "one", status=1, TROIKA_FPGA_WATCHDOG="1")
            self.assertEqual(self.on_board(port, "300", "one").stdout, RIGHT)

    def test_a_design_for_other_sizes_is_refused_before_and_after_loading(self) -> None:
        with self.chip() as port:
            said = self.on_board(port, "200", "one", status=1).stderr
            self.assertRegex(said, "steps.c:19:.* there is no .* run `troika synth --board` again")
            missing = Path(said.split("there is no ")[1].split(";")[0])
            shutil.copytree(self.designs[0], missing)
            said = self.on_board(port, "200", "one", status=1, **self.loader()).stderr
        self.assertRegex(said, "it needs design [0-9a-f]{16}, and the FPGA holds [0-9a-f]{16}")
        self.assertEqual(
            (self.folder / "loaded").read_text().splitlines(),
            ["--board", "ice40_generic", "--bitstream", f"{missing}/design.bit"],
        )

    def test_a_dead_or_missing_line_is_reported(self) -> None:
        with self.chip(one_in=1) as port:
            said = self.on_board(
                port, "300", "one", status=1, TROIKA_FPGA_PATIENCE="0.01", **self.loader()
            )
        self.assertIn("does not answer", said.stderr)
        self.assertIn("connect it", self.on_board("absent", "300", status=1).stderr)
        self.assertIn("is no serial port", self.on_board("loaded", "300", status=1).stderr)

    def test_data_that_does_not_fit_is_refused_by_the_simulator_too(self) -> None:
        said = self.call(
            self.program,
            "5000",
            status=1,
            TROIKA_DEVICE="fpga",
            TROIKA_CHECK="1",
            TROIKA_FPGA_BOARD="ice40-hx8k-breakout",
        )
        self.assertIn("the board's 8192 bytes have no room", said.stderr)


class Ulx3s(OpenFlow):
    """A user's core. Yosys has no model of the ECP5's RAM, so the chip is its Verilog."""

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.program = cls.build("core", HERE / "core.c", HERE / "lookup.v")
        cls.synthesise("ulx3s")
        name = json.loads((cls.designs[0] / "design.json").read_text())["mounted"]
        sizes = ("-GBEAT_BYTES=64", "-GMEMORY_BYTES=262144", "-GBIT_CYCLES=25")
        cls.build_chip(f"-DTROIKA_TOP={name}", *sizes, "troika_board.v")

    def test_the_bitstream_meets_timing(self) -> None:
        self.check_bitstream(bytes.fromhex("ffffbdb3"), 25)

    def test_the_lines_to_the_esp32_are_pulled_up(self) -> None:
        pins = (self.designs[0] / "ecp5-pins.txt").read_text()
        self.assertRegex(pins, r'(?s)"pulled_up\[0]" SITE "L2".*"pulled_up\[1]" SITE "F1"')
        routed = (self.designs[0] / "ecp5-routed.txt").read_text()
        self.assertEqual(routed.count("PULLMODE UP"), 2)

    def test_the_core_runs_and_is_checked(self) -> None:
        with self.chip(one_in=200) as port:
            done = self.on_board(port, TROIKA_FPGA_PATIENCE="0.3")
        self.assertEqual(done.stdout, "0 wrong\n")
        self.assertIn("checking core 'lookup' on the board", done.stderr)


if __name__ == "__main__":
    unittest.main()
