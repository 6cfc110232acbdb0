"""Large and deep programs work up to the limits in docs/limits.md, and are refused beyond."""

import sys
import unittest
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tuning"))
from common import TROIKA, Case

Shape = Callable[[int], tuple[str, str]]  # what comes before main, and a statement that sets x

# Each sets x to 7 from one == 1.
SHAPES: dict[str, tuple[Shape, int, int]] = {
    "brackets": (lambda n: ("", f"x = {'(' * n}7 * one{')' * n};"), 200, 50000),
    "blocks": (lambda n: ("", f"{'if (one) {' * n} x = 7; {'}' * n}"), 100, 50000),
    "terms": (lambda n: ("", f"x = 7{' + one - one' * (n // 2)};"), 1500, 200000),
    "signs": (lambda n: ("", f"x = {'~' * n}(7 * one);"), 500, 200000),
    "else-if": (
        lambda n: ("", "".join(f"if (one == {k + 2}) x = {k}; else " for k in range(n)) + "x = 7;"),
        500,
        50000,
    ),
    "choices": (lambda n: ("", f"x = {'!one ? 1 : ' * n}7;"), 500, 50000),
    "loops": (
        lambda n: (
            "",
            "".join(f"for (int i{k} = 0; i{k} < one; i{k}++) " for k in range(n)) + "x += 7;",
        ),
        40,
        50000,
    ),
    "calls": (
        lambda n: (
            "int f0(int v) { return 7 * v; }\n"
            + "".join(f"int f{k + 1}(int v) {{ return f{k}(v); }}\n" for k in range(n)),
            f"x = f{n}(one);",
        ),
        200,
        1100,
    ),
    "call trees": (
        lambda n: (
            "int f0(int v) { return v; }\n"
            + "".join(
                f"int f{k + 1}(int v) {{ return v > 5 ? f{k}(v) + f{k}(v - 1) : 7; }}\n"
                for k in range(n)
            ),
            f"x = f{n}(one);",
        ),
        8,
        60,
    ),
}


class Limits(Case):
    def write(self, shape: Shape, size: int) -> None:
        before, statement = shape(size)
        (self.folder / "app.c").write_text(
            f"{before}int main(int one, char **words)\n{{\n    int x = 0;\n"
            f"#pragma omp target map(x)\n    {{ {statement} }}\n    return x;\n}}\n"
        )

    def test_what_people_bring_runs(self) -> None:
        for name, (shape, usual, _) in SHAPES.items():
            with self.subTest(name):
                self.write(shape, usual)
                self.call(TROIKA, "cc", "app.c")
                self.call("./a.out", status=7)

    def test_more_is_refused_with_its_place(self) -> None:
        for name, (shape, _, excess) in SHAPES.items():
            with self.subTest(name):
                self.write(shape, excess)
                is_at_launch = name.startswith("call")
                done = self.call(TROIKA, "cc", "app.c", status=0 if is_at_launch else 1)
                said = self.call("./a.out", status=1).stderr if is_at_launch else done.stderr
                self.assertRegex(said, r"^app.c:\d+:(\d+:)? error: .*(more than|maximum of) \d+")
                self.assertNotIn("fault in troika", said)

    def test_an_overflow_of_the_parsers_stack_is_reported(self) -> None:
        self.write(lambda n: ("", f"x = {'(int)' * n}7;"), 1000000)
        self.assertIn("nested too deeply", self.call(TROIKA, "cc", "app.c", status=1).stderr)

    def test_a_value_wider_than_the_fpgas_port_is_refused(self) -> None:
        self.write(lambda _: ("long long wide[] = {0, 7};\n", "x = wide[one];"), 0)
        self.call(TROIKA, "cc", "app.c")
        said = self.call("./a.out", status=1, TROIKA_DEVICE="fpga", TROIKA_FPGA_PORT_BITS="32")
        self.assertRegex(said.stderr, r"^app.c:6:.*64 bits is wider than the FPGA's memory port")

    def test_a_file_without_end_is_refused(self) -> None:
        said = self.call(TROIKA, "devices", "fpga", status=1, TROIKA_FPGA_BOARD="/dev/zero").stdout
        self.assertIn("more than 64 MiB", said)


if __name__ == "__main__":
    unittest.main()
