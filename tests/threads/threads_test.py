"""No thread waits for another's compiler. gated_cc holds compilers up, so nothing is timed."""

import json
import sys
import unittest
from pathlib import Path
from typing import ClassVar

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tuning"))

from common import TROIKA, Case  # noqa: E402


class Threads(Case):
    programs: ClassVar[dict[str, Path]]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.programs = {
            "openmp": cls.build("openmp", HERE / "openmp.c", "-pthread"),
            "loader": cls.build("loader", HERE / "loader.c", HERE / "successor.c", "-pthread"),
            "cuda": cls.build("cuda", HERE / "cuda.cu", "-pthread", driver="c++"),
            "opencl": cls.build("opencl", HERE / "opencl.c", "-pthread", "-lOpenCL"),
        }

    def scene(self, program: str, *words: str, **variables: str) -> None:
        self.call(
            self.programs[program],
            *words,
            TROIKA_CC=str(HERE / "gated_cc"),
            TROIKA_CACHE_DIR=str(self.folder / "cache"),
            OCL_ICD_VENDORS=str(Path(TROIKA).parent.parent / "vendors"),
            **variables,
        )
        self.assertTrue(list(self.folder.glob("waiting.*")), "no compiler came to the gate")
        self.assertFalse((self.folder / "timed-out").exists(), "a thread waited for the compiler")

    def test_a_region_overtakes_a_compile(self) -> None:
        self.scene("openmp", "overtake")

    def test_a_region_overtakes_the_compile_of_one_that_is_not_delayed(self) -> None:
        self.scene("openmp", "overtake-sum")

    def test_a_thread_that_has_never_called_overtakes_a_compile(self) -> None:
        self.scene("openmp", "newcomer")

    def test_under_the_check(self) -> None:
        self.scene("openmp", "overtake", TROIKA_CHECK="1")

    def test_on_several_devices(self) -> None:
        self.scene("openmp", "overtake-serial", TROIKA_DEVICE="cpu+cpu")

    def test_two_kernels_compile_at_once(self) -> None:
        self.scene("openmp", "two-compilers")

    def test_two_threads_share_one_compile(self) -> None:
        self.scene("openmp", "same-kernel")

    def test_data_that_a_paused_region_has_mapped_is_waited_for(self) -> None:
        self.scene("openmp", "same-data")

    def test_resident_data_is_not(self) -> None:
        self.scene("openmp", "resident-data")

    def test_a_fused_kernel_is_compiled_after_its_window_and_then_used(self) -> None:
        self.scene("openmp", "fused", TROIKA_TRACE="trace.json")
        events = json.loads((self.folder / "trace.json").read_text())
        self.assertEqual(sum(event.get("args", {}).get("fused") == 2 for event in events), 2)

    def test_a_paused_region_s_mapping_is_not_present(self) -> None:
        self.scene("openmp", "present")

    def test_a_paused_region_s_mapping_does_not_settle_the_default_device(self) -> None:
        self.scene("openmp", "device-1")

    def test_regions_that_fit_one_by_one_take_turns(self) -> None:
        self.scene("openmp", "memory", TROIKA_MEMORY_LIMIT="600000")

    def test_an_exit_during_a_compile_writes_the_reports(self) -> None:
        self.scene("openmp", "interrupted", TROIKA_STATS="stats.json")
        self.assertIn("compiles", json.loads((self.folder / "stats.json").read_text()))

    def test_a_library_is_reloaded_during_a_compile(self) -> None:
        plugin = self.build("plugin.so", HERE / "plugin.cu", "-shared", "-fPIC", driver="c++")
        self.scene("cuda", "reload", str(plugin))

    def test_two_threads_build_one_opencl_program(self) -> None:
        self.scene("opencl", "build-twice")

    def test_builds_that_never_stop_do_not_hold_up_the_exit(self) -> None:
        self.scene("opencl", "exit")

    def test_a_slow_compile_is_no_deadlock(self) -> None:
        self.scene("opencl", "channel")

    def test_a_pointer_that_a_paused_region_has_attached_stays_so(self) -> None:
        self.scene("openmp", "attached")

    def test_what_always_has_copied_is_what_the_kernel_reads(self) -> None:
        self.scene("openmp", "always")

    def test_a_constructor_compiles_while_another_thread_links(self) -> None:
        plugin = self.build("constructor.so", HERE / "constructor.c", "-shared", "-fPIC")
        self.scene("loader", PLUGIN=str(plugin))

    def test_a_fork_waits_for_the_compile(self) -> None:
        self.scene("openmp", "forked")

    def test_cuda(self) -> None:
        self.scene("cuda")

    def test_cuda_with_managed_memory(self) -> None:
        self.scene("cuda", "managed")

    def test_opencl_launch(self) -> None:
        self.scene("opencl", "launch")

    def test_opencl_build(self) -> None:
        self.scene("opencl", "build")

    def test_opencl_keeps_a_queue_in_order(self) -> None:
        self.scene("opencl", "order")


if __name__ == "__main__":
    unittest.main()
