"""`troika explain`, and how many variants changing sizes get."""

import json
import os
import unittest
from pathlib import Path
from typing import ClassVar

from common import HERE, TROIKA, Case


class Explain(Case):
    loops: ClassVar[Path]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.loops = cls.build("loops", HERE / "loops.c")

    def explain(self, *words: str | Path) -> str:
        return self.call(TROIKA, "explain", *words).stdout

    def test_each_line_says_what_was_done_or_what_stood_in_the_way(self) -> None:
        report = self.explain("--", self.loops, "obstacles")
        self.assertRegex(report, r"loops.c:16: for .*a chain \*/\n +not done: .*in order: .*'x'")
        self.assertRegex(report, r"a sum \*/\n.*\n +not done: .*-ffast-math")
        self.assertRegex(report, r"independent \*/\n +done: +loop 'i' is proved to be parallel")
        self.assertNotIn("generated code", report)

    def test_a_source_file_is_built_with_its_flags(self) -> None:
        report = self.explain(HERE / "loops.c", "-ffast-math", "--", "obstacles")
        self.assertRegex(report, r"a sum \*/\n.*\n +done: +loop 'i' is proved to be parallel")

    def test_the_code_is_printed_on_request(self) -> None:
        report = self.explain("--code", self.loops, "obstacles")
        self.assertRegex(report, r"(?s)generated code:.*void kernel_0\(")

    def test_a_gpu_is_explained_even_if_it_is_absent(self) -> None:
        report = self.explain("--device", "cuda", "--code", HERE / "product.c", "--", "200")
        self.assertRegex(report, r"(?s)device: cuda.*__global__")
        self.assertRegex(report, r"\n +done: +the nest is tiled for shared memory and registers")
        self.assertRegex(report, r"stage \w+ around k\.1 local prefetch")

    @unittest.skipIf(os.getenv("SANITIZED") == "ON", "the sanitiser reads clocks, so nothing fuses")
    def test_several_devices_are_explained_in_one_run_with_their_fused_kernels(self) -> None:
        image = self.build("image", HERE.parents[1] / "bench/image.c")
        settings = {"TROIKA_EXPLAIN": "report", "TROIKA_EXPLAIN_CODE": "1"}
        self.call(image, "256", TROIKA_EXPLAIN_FOR="cpu,cuda,opencl,fpga", **settings)
        entries = (self.folder / "report").read_text().split("\n==== ")
        marks = {"cpu": "void kernel_0", "cuda": "__global__", "opencl": "get_group_id"}
        for device, mark in (marks | {"fpga": "endmodule"}).items():
            for name in ("sharpen", "(fused)"):
                with self.subTest(device=device, name=name):
                    own = [entry for entry in entries if f": {name}\ndevice: {device}," in entry]
                    self.assertTrue(own and all(mark in entry for entry in own))

        said = self.call(image, "256", status=1, TROIKA_EXPLAIN_FOR="cuda,abacus", **settings)
        self.assertIn("cannot stand in for the device 'abacus'", said.stderr)

    def test_a_gpu_keeps_what_the_author_did_for_it(self) -> None:
        report = self.explain("--device", "cuda", "--code", HERE.parent / "cuda/habits.cu")
        _, rows, turn, ones, halvings = report.split("====")
        self.assertRegex(rows, r"f32 \*\)__builtin_assume_aligned\(out_.*, 16\)\)\[0\] =")
        self.assertIn("sincosf(", turn)
        self.assertIn("neighbouring items take neighbouring elements", ones)
        self.assertIn("the grid keeps its groups, since its loops follow the data", halvings)

    def test_switched_off_rewrites_are_named(self) -> None:
        done = self.call(TROIKA, "explain", self.loops, "obstacles", TROIKA_OPT="0")
        self.assertIn("TROIKA_OPT=0 has turned the loop rewrites off", done.stdout)

    def test_a_thousand_sizes_get_a_few_variants(self) -> None:
        done = self.call(TROIKA, "explain", self.loops, "sizes", TROIKA_STATS="stats")
        firsts = [line for line in done.stdout.splitlines() if line.startswith("launch:")]
        self.assertEqual(len(firsts), 4)  # 1, 2, and each time that the size has outgrown one
        self.assertIn("columns=517 in 1..", firsts[-1])
        self.assertLessEqual(json.loads((self.folder / "stats").read_text())["compiles"], 4)


if __name__ == "__main__":
    unittest.main()
