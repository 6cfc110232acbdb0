"""What is fused, copied and shared out, as the reports tell it."""

import json
import os
import re
import sys
import unittest
from pathlib import Path
from typing import Any, ClassVar

sys.path.append(str(Path(__file__).parents[1] / "tuning"))
from common import TROIKA, Case

HERE = Path(__file__).parent
ARRAY_BYTES = 256 * 256 * 4
SANITIZED = os.getenv("SANITIZED") == "ON"


class Across(Case):
    cases: ClassVar[Path]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.cases = cls.build("cases", HERE / "cases.c")

    def explain(self, mode: str, **variables: str) -> str:
        return self.call(TROIKA, "explain", "--", self.cases, mode, status=0, **variables).stdout

    def report(self, name: str, mode: str, **variables: str) -> Any:
        self.call(self.cases, mode, status=0, **{name: "report"}, **variables)
        return json.loads((self.folder / "report").read_text())

    def launches(self, mode: str, **variables: str) -> list[Any]:
        events = self.report("TROIKA_TRACE", mode, **variables)
        return [event for event in events if event.get("cat") == "launch"]


class OneDevice(Across):
    def test_a_chain_loses_its_temporary(self) -> None:
        self.assertIn("1 to 2, fused; never stored: out of 1\n", self.explain("chain"))

    def test_a_result_that_nothing_reads_is_stored(self) -> None:
        self.assertIn("1 to 2, fused\n", self.explain("unread"))

    def test_a_repeated_launch_is_done_each_time(self) -> None:
        for device in ("cpu", "opencl"):
            for mode in ("overwriting_repeats", "adding_repeats"):
                launches = self.launches(mode, TROIKA_DEVICE=device)
                self.assertEqual([event["args"].get("fused") for event in launches], [None] * 8)
                self.assertTrue(all(event["dur"] > 0 for event in launches))

    def test_a_repeated_chain_is_fused_round_by_round(self) -> None:
        self.assertEqual(
            [event["args"].get("fused") for event in self.launches("repeated_chain")], [2] * 16
        )

    def test_launches_that_nothing_waits_for_run_before_the_exit(self) -> None:
        done = self.call(self.cases, "unawaited_fault", status=1)
        self.assertIn("this kernel faulted", done.stderr)

    def test_a_child_process_waits_for_its_regions(self) -> None:
        self.assertIn("this kernel faulted", self.call(self.cases, "fault_in_a_child").stderr)

    @unittest.skipIf(SANITIZED, "the sanitiser needs terabytes of addresses")
    def test_a_tight_limit_on_memory_never_ends_in_a_signal(self) -> None:
        self.call(self.cases, "sweeps")
        for kib in range(12_000, 40_000, 2_000):
            script = f'ulimit -v {kib}; "$0" sweeps; echo $?'
            done = self.call("sh", "-c", script, self.cases)
            self.assertIn(done.stdout.strip(), ("0", "1", "127"), done.stderr)

    @unittest.skipIf(SANITIZED, "the sanitiser needs terabytes of addresses")
    def test_launches_run_apart_where_fusing_could_exhaust_memory(self) -> None:
        script = 'ulimit -v 300000; exec "$0" chain'
        self.call("sh", "-c", script, self.cases, TROIKA_THREADS="1", TROIKA_EXPLAIN="report")
        self.assertIn("near its limit of memory", (self.folder / "report").read_text())

    def test_a_sliding_window_is_fused_by_one_kernel(self) -> None:
        compiles = [
            self.report("TROIKA_STATS", mode, TROIKA_CACHE_DIR=str(self.folder / mode))["compiles"]
            for mode in ("two_slides", "many_slides")
        ]
        self.assertEqual(compiles, [1, 1])

    def test_fusing_can_be_turned_off(self) -> None:
        fused = [event["args"].get("fused") for event in self.launches("chain")]
        self.assertEqual(fused, [2, 2])
        fused = [event["args"].get("fused") for event in self.launches("chain", TROIKA_FUSE="0")]
        self.assertEqual(fused, [None] * 2)

    def test_a_later_run_skips_only_the_kernels_that_are_no_sweeps(self) -> None:
        cache = self.folder / "cache"
        for _ in range(2):
            launches = self.launches("chain", TROIKA_CACHE_DIR=str(cache))
            self.assertEqual([event["args"].get("fused") for event in launches], [2, 2])
        self.assertEqual(list(cache.glob("*.apart")), [])
        self.launches("independent", TROIKA_CACHE_DIR=str(cache))
        [verdict] = cache.glob("*.apart")
        written = verdict.stat().st_ino
        self.launches("independent", TROIKA_CACHE_DIR=str(cache))
        self.assertEqual(verdict.stat().st_ino, written)

    def test_an_obstacle_is_named(self) -> None:
        self.assertRegex(self.explain("obstacle"), "not fused .*not just near the element")

    def test_sweeps_are_blocked_in_time(self) -> None:
        self.assertRegex(self.explain("sweeps", TROIKA_DEVICE="opencl"), r"fused in tiles of")

    def test_a_tuned_depth_is_stored_and_followed(self) -> None:
        self.call(TROIKA, "tune", "--seconds", "0.5", "-o", "tuned", "--", self.cases, "sweeps")
        (window,) = (self.folder / "tuned").glob("*.window")
        window.write_text(json.dumps(json.loads(window.read_text()) | {"depth": 3}))
        launches = self.launches("sweeps", TROIKA_SCHEDULES="tuned")
        self.assertEqual(max(event["args"].get("fused", 1) for event in launches), 3)
        window.write_text("{")
        done = self.call(self.cases, "sweeps", status=1, TROIKA_SCHEDULES="tuned")
        self.assertIn(window.name, done.stderr)

    def test_on_the_fpga_fusing_saves_cycles(self) -> None:
        fused, apart = (
            sum(kernel["cycles"] for kernel in stats["kernels"])
            for fuse in "10"
            for stats in [
                self.report("TROIKA_STATS", "chain", TROIKA_DEVICE="fpga", TROIKA_FUSE=fuse)
            ]
        )
        self.assertLess(2 * fused, apart)

    def test_a_repeated_upload_is_made_each_time(self) -> None:
        for device in ("cpu", "opencl"):
            stats = self.report("TROIKA_STATS", "repeated_copies", TROIKA_DEVICE=device)
            self.assertEqual(stats["bytes_to_device"], 10 * ARRAY_BYTES)
            self.call(self.cases, "changed_on_the_device", TROIKA_DEVICE=device)

    def test_a_region_without_a_loop_makes_all_its_copies(self) -> None:
        stats = self.report("TROIKA_STATS", "only_copies", TROIKA_DEVICE="opencl")
        moved = stats["bytes_to_device"], stats["bytes_from_device"]
        self.assertEqual(moved, (2 * ARRAY_BYTES, 2 * ARRAY_BYTES))

    def test_only_touched_ranges_are_copied(self) -> None:
        stats = self.report("TROIKA_STATS", "touched_ranges", TROIKA_DEVICE="opencl")
        self.assertEqual((stats["bytes_to_device"], stats["bytes_from_device"]), (8000, 4000))

    @unittest.skipIf(SANITIZED, "the sanitiser holds on to freed memory")
    def test_memory_stays_flat(self) -> None:
        self.call(self.cases, "million")

    def test_a_large_problem_streams_or_is_refused(self) -> None:
        for device in ("cpu", "opencl"):
            small = {"TROIKA_DEVICE": device, "TROIKA_MEMORY_LIMIT": "200000"}
            self.call(self.cases, "sweeps", status=0, **small)
        self.call(self.cases, "sum", status=0, **small)
        done = self.call(self.cases, "scattered", status=1, **small)
        self.assertRegex(done.stderr, r"cases.c:\d+.*out of memory.*cannot stream")


class SeveralDevices(Across):
    variables: ClassVar[dict[str, str]] = {"TROIKA_DEVICE": "cpu+cpu"}

    def test_a_reduction_is_split(self) -> None:
        self.assertIn("is shared: 50% on cpu, 50% on cpu", self.explain("sum"))
        self.assertEqual({event["tid"] for event in self.launches("sum")}, {1, 2})

    def test_tuned_shares_are_stored_and_followed(self) -> None:
        self.call(TROIKA, "tune", "--seconds", "0.5", "-o", "tuned", "--", self.cases, "sum")
        (window,) = (self.folder / "tuned").glob("*.window")
        window.write_text(json.dumps(json.loads(window.read_text()) | {"shares": [[1, 3]]}))
        self.assertIn("25% on cpu, 75% on cpu", self.explain("sum", TROIKA_SCHEDULES="tuned"))

    def test_both_kinds_of_device_are_in_the_statistics(self) -> None:
        stats = self.report("TROIKA_STATS", "touched_ranges", TROIKA_DEVICE="cpu+fpga")
        self.assertEqual({kernel["device"] for kernel in stats["kernels"]}, {"cpu", "fpga"})

    def test_scattered_stores_stay_on_one(self) -> None:
        self.assertRegex(self.explain("scattered"), "runs on cpu alone: slices .* would write")

    def test_independent_kernels_go_to_different_devices(self) -> None:
        self.assertEqual([event["tid"] for event in self.launches("independent")], [1, 2, 1, 2])

    def test_pointers_in_memory_need_a_cpu(self) -> None:
        self.call(self.cases, "linked")
        done = self.call(self.cases, "linked", status=1, TROIKA_DEVICE="opencl+opencl")
        self.assertIn("add +cpu", done.stderr)

    def test_a_missing_member_is_an_error(self) -> None:
        done = self.call(self.cases, "sum", status=1, TROIKA_DEVICE="cpu+")
        self.assertIn("there is no device ''", done.stderr)


class SeveralRanks(Case):
    def test_the_heat_solver_gives_one_answer(self) -> None:
        source = HERE.parents[1] / "examples/mpi/heat.c"
        self.call("mpicc", "-O2", source, "-o", "heat", OMPI_CC=f"{TROIKA}-cc")
        launcher = [
            "mpirun",
            "--allow-run-as-root",
            "--oversubscribe",
            "--mca",
            "btl",
            "self,vader",
            "-n",
        ]
        answers = set()
        for ranks in (4, 2, 1):  # the first fills an empty cache from four processes
            done = self.call(*launcher, str(ranks), "./heat", TROIKA_STATS="stats.json")
            answers |= set(re.findall("checksum .*", done.stdout))
        self.assertEqual(len(answers), 1)
        for name in ("stats.json", "stats.0.json", "stats.3.json"):
            self.assertEqual(
                json.loads((self.folder / name).read_text())["kernels"][0]["launches"], 100
            )


if __name__ == "__main__":
    unittest.main()
