"""When the host waits for a GPU, and in which order the GPU works, seen through lazy_gpu.c."""

import itertools
import json
import os
import platform
import subprocess
import unittest
from pathlib import Path
from typing import ClassVar

from common import HERE, Case


def build_plain_library(source: Path, library: Path) -> None:
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)


class Overlap(Case):
    waits: ClassVar[Path]
    orders: ClassVar[Path]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        build_plain_library(HERE / "lazy_gpu.c", cls.built / "libcuda.so.1")
        for name in ("libnvrtc.so", "libnvidia-ml.so.1"):
            (cls.built / name).symlink_to("libcuda.so.1")
        (cls.built / "lib64").symlink_to(".")
        cls.variables = {
            "TROIKA_DEVICE": "cuda",
            "CUDA_HOME": str(cls.built),
            "LD_LIBRARY_PATH": str(cls.built),
            "TROIKA_FUSE": "0",
        }
        cls.waits = cls.build("waits", HERE / "waits.c")
        cls.orders = cls.build("orders", HERE / "orders.cu", driver="c++")

    def scene(self, *words: str | Path, **variables: str) -> str:
        output = self.call(*words, status=0, **variables).stdout
        return " ".join(output.partition("start")[2].split())

    def test_a_region_runs_on_until_the_exit(self) -> None:
        self.assertEqual(self.scene(self.waits, "once"), "returned end [kernel]")

    def test_the_first_launch_is_waited_for(self) -> None:
        self.assertIn("[kernel]\nreturned\nstart", self.call(self.waits, "once").stdout)

    def test_waiting_can_be_asked_for(self) -> None:
        self.assertEqual(self.scene(self.waits, "once", TROIKA_WAIT="1"), "[kernel] returned end")

    @unittest.skipIf(os.getenv("SANITIZED") == "ON", "the sanitiser's clocks replace the hooks")
    def test_every_clock_waits(self) -> None:
        program = self.build("clocks", HERE / "waits.c", "-DREADS_CLOCKS")
        self.assertEqual(self.scene(program, "clocks"), "returned [kernel] read 1 " * 8 + "end")

    def test_a_clock_waits_for_delayed_regions(self) -> None:
        program = self.build("delayed", HERE / "chrono.cpp", driver="c++")
        self.assertEqual(self.scene(program, TROIKA_FUSE="1").count("[kernel] read 1"), 2)

    def test_a_recurring_window_becomes_a_graph(self) -> None:
        self.assertIn("[graph]", self.scene(self.waits, "recurs", TROIKA_FUSE="1"))

    def test_the_clocks_of_cxx_wait(self) -> None:
        program = self.build("chrono", HERE / "chrono.cpp", "-Wl,--as-needed", driver="c++")
        self.assertEqual(self.scene(program), "returned [kernel] read 1 " * 2 + "end")

    def test_a_clock_without_a_hook_makes_all_regions_wait(self) -> None:
        source, library = self.folder / "timer.c", self.built / "libtimer.so"
        source.write_text("#include <time.h>\nlong now(void) { return time(0); }\n")
        build_plain_library(source, library)
        program = self.build("timed", HERE / "waits.c", "-Wl,--no-as-needed", library)
        scene = self.scene(program, "once", TROIKA_EXPLAIN="report")
        self.assertEqual(scene, "[kernel] returned end")
        self.assertIn("libtimer.so calls time", (self.folder / "report").read_text())

    def scene_beside(self, code: str) -> str:
        source, plain = self.folder / "beside.c", self.folder / "beside.o"
        source.write_text(f"long beside(long x) {{ {code}; return x; }}\n")
        subprocess.run(["cc", "-c", source, "-o", plain], check=True)
        return self.scene(self.build("beside", HERE / "waits.c", plain), "once")

    def test_a_cycle_counter_makes_all_regions_wait(self) -> None:
        readings = {
            "x86_64": ["rdtsc", "rdtscp", ".byte 0x0f, 0x33", "syscall"],
            "aarch64": ["mrs x3, cntvct_el0", "svc 0"],
        }
        for text in readings.get(platform.machine(), ["nop"]):
            with self.subTest(text):
                self.assertEqual(self.scene_beside(f'__asm__("{text}")'), "[kernel] returned end")

    def test_the_bytes_of_a_counter_within_a_constant_do_not(self) -> None:
        self.assertEqual(self.scene_beside("x ^= 0x050f310f"), "returned end [kernel]")

    def test_a_program_may_use_the_name_of_a_clock(self) -> None:
        (self.folder / "a.c").write_text("extern int time;\nint main(void) { return time; }\n")
        (self.folder / "b.c").write_text("int time = 7;\n")
        self.call(self.build("own", self.folder / "a.c", self.folder / "b.c"), status=7)

    def test_work_on_an_escaped_buffer_is_waited_for(self) -> None:
        self.assertEqual(
            self.scene(self.waits, "escapes"), "returned [kernel] escaped 1 [kernel] returned end"
        )

    def test_regions_that_print_or_assert_are_waited_for(self) -> None:
        log = "[alloc] "  # for what the kernels print
        self.assertEqual(self.scene(self.waits, "speaks"), log + "[kernel] returned " * 4 + "end")

    def test_an_upload_passes_only_kernels_that_do_not_use_its_buffer(self) -> None:
        self.assertEqual(
            self.scene(self.waits, "uploads"),
            "[alloc] returned [copy] other [kernel] [copy] own end",
        )

    def test_a_copy_follows_the_cuda_kernels_that_reach_its_buffer(self) -> None:
        for scene in itertools.product(("argument", "stored", "outside"), ("up", "down"), "01"):
            with self.subTest(scene):
                work = self.scene(self.orders, *scene[:2], TROIKA_FUSE=scene[2])
                self.assertEqual(work.replace("[alloc] ", ""), "[kernel] [copy]")

    def test_a_plain_cuda_upload_waits_for_all_kernels(self) -> None:
        work = self.scene(self.orders, "argument", "elsewhere", TROIKA_FUSE="1")
        self.assertRegex(work, r"^\[kernel\].* copied")

    def test_a_size_that_was_uploaded_is_not_read_back(self) -> None:
        work = self.scene(self.orders, "sized", "down", TROIKA_FUSE="1")
        self.assertEqual(work, "launched [kernel] [kernel] [copy]")

    def test_staged_copies_keep_their_data(self) -> None:
        self.assertIn("end", self.scene(self.waits, "round-trips"))

    def test_similar_lengths_share_memory(self) -> None:
        self.assertEqual(self.scene(self.waits, "lengths"), "[alloc] end")

    def test_a_late_fault_fails_the_program(self) -> None:
        done = self.call(self.waits, "once", status=1, LAZY_GPU_FAULT="2")
        self.assertRegex(done.stderr, r"waits.c:\d+:\d+: error: .*illegal memory access")
        self.assertNotIn("TROIKA_WAIT", done.stderr)

    def test_a_fault_among_several_regions_says_how_to_find_it(self) -> None:
        done = self.call(self.waits, "two-places", status=1, LAZY_GPU_FAULT="4")
        self.assertIn("TROIKA_WAIT=1", done.stderr)

    def test_energy_is_reported(self) -> None:
        done = self.call(self.waits, "two-places", TROIKA_STATS="stats", TROIKA_PROFILE="1")
        stats = json.loads((self.folder / "stats").read_text())
        self.assertEqual(stats["joules"], 5)
        self.assertTrue(0 < stats["kernels"][0]["joules"] < 5)
        self.assertIn("energy: 5.000 J", done.stderr)


if __name__ == "__main__":
    unittest.main()
