"""The races that a GPU wins are won on other devices too, and the user hears of each once."""

import re
import sys
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tuning"))
from common import Case

HERE = Path(__file__).resolve().parent

# The lines of the load and of the store.
RACES = {
    "neighbours": (13, 12),
    "rows": (19, 19),
    "first": (25, 24),
    "loops": (34, 32),
    "asked": (72, 71),
}


class Races(Case):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.build("races", HERE / "races.cu", driver="c++")

    def said(self, kernel: str, **variables: str) -> str:
        return self.call(self.built / "races", kernel, **variables).stderr

    def test_each_race_is_told_once_with_its_lines(self) -> None:
        self.said("none")  # some of its kernels differ from the others only by an argument
        for kernel, (load, store) in RACES.items():
            for cache in ("cold", "warm"):
                with self.subTest(kernel=kernel, cache=cache):
                    [note] = self.said(kernel).splitlines()
                    self.assertRegex(note, f"races.cu:{load}: note: data race.*races.cu:{store};")

    def test_the_check_tells_of_it_once_too(self) -> None:
        self.assertEqual(self.said("neighbours", TROIKA_CHECK="1").count("data race"), 1)

    def test_only_threads_that_race_are_left_out(self) -> None:
        dump = self.said("rows", TROIKA_DUMP="races") + self.said("none", TROIKA_DUMP="races")
        found = re.findall(r"(?s)kernel (rows\w*)\.grid.*?item for item_y in 0 \.\. (\d+)", dump)
        self.assertEqual(
            set(found), {("rows", "1"), ("rows_that_agree", "4"), ("rows_that_count", "4")}
        )

    def test_nothing_is_said_of_kernels_without_a_race(self) -> None:
        self.said("asked")
        for variables in ({}, {"TROIKA_CHECK": "1"}, {"TROIKA_DEVICE": "interp"}):
            self.assertEqual(self.said("none", **variables), "")


if __name__ == "__main__":
    unittest.main()
