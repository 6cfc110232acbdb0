"""How `make compare-code` reads reports and judges them. Nothing is built or run."""

import contextlib
import io
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "scripts/compare_code"))
from corpus import Program, Run, ir_launch, of_benchmarks
from report import Report
from side import Result, split_report

KERNEL = "==== a.c:3: add\ndevice: cuda, absent\nlaunch: n=4\n\nx[i] += 1;\n"
FUSED = "==== a.c:3: (fused)\ndevice: cuda, absent\n\nx[i] += 2;\n"
REFUSED = "==== a.c:9: walk\ndevice: cuda, absent\nrefused: recursion\n"
GRAPH = "==== A graph of 2 launches on fpga\nbefore:\n"
SHARES = "==== a.c:3: is shared: 50% on cpu, 50% on cpu\n"


class Compare(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.program = Program("sums/a", ".", ["a.c"], [Run()])

    def compare(self, base: Result, new: Result) -> str:
        report = Report(self.folder / "diffs")
        report.add(self.program, {"cuda": base}, {"cuda": new})
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            report.print()
        self.assertEqual(bool(report.diffs), "Nothing differs" not in printed.getvalue())
        return printed.getvalue()

    def test_each_entry_goes_to_its_device(self) -> None:
        self.assertEqual(
            split_report(KERNEL + GRAPH + SHARES + REFUSED),
            {"cpu": [SHARES], "cuda": [KERNEL, REFUSED], "opencl": [], "fpga": [GRAPH]},
        )

    def test_refusals_and_derived_kernels_are_counted_apart(self) -> None:
        same = Result([KERNEL, KERNEL.replace("n=4", "n=8"), FUSED, REFUSED])
        self.assertRegex(self.compare(same, same), r"(?s)CUDA C +1 +1 +2 +1 +1 .*Nothing differs")

    def test_a_changed_line_is_shown(self) -> None:
        said = self.compare(Result([KERNEL, FUSED]), Result([KERNEL.replace("+=", "-="), FUSED]))
        self.assertIn("sums/a, CUDA C: -1 +1 in a.c:3: add\n", said)
        self.assertIn("\n-x[i] += 1;\n+x[i] -= 1;\n", said)

    def test_a_build_that_fails_on_one_side_is_a_difference(self) -> None:
        broken = Result([], ["does not build: no such type"])
        self.assertIn("DIFFERS", self.compare(Result(), broken))
        self.assertIn("DIFFERS", self.compare(broken, Result()))
        self.assertRegex(self.compare(broken, broken), "no code.*\n  sums/a: does not build")

    def test_stored_results_are_not_used_after_a_header_has_changed(self) -> None:
        (self.folder / "a.c").write_text('#include "a.h"\n')
        (self.folder / "a.h").write_text('#include "b.h"\n')
        digests: list[str] = []
        for name in "b.h", "unused.h", "b.h":
            (self.folder / name).write_text(f"enum {{ N = {len(digests)} }};\n")
            digests.append(self.program.digest(self.folder))
        self.assertEqual(digests[0], digests[1])
        self.assertNotEqual(digests[1], digests[2])

    def test_arguments_are_read_from_where_they_stand(self) -> None:
        text = "# largest: 10\n# arguments: n 1.5 f32*n*2 2+1\n"
        self.assertEqual(ir_launch(text, 64), "10 1.5 2:80:0 2:80:4")
        self.assertEqual(ir_launch("kernel k(n: i64, x: ptr<i16>) {}", 4), "4 1:32:0")
        runs = [str(run) for each in of_benchmarks(Path(__file__).parents[2]) for run in each.runs]
        self.assertTrue(any(run.startswith("sgemm=") for run in runs))
        self.assertFalse([run for run in runs if "{" in run])


if __name__ == "__main__":
    unittest.main()
