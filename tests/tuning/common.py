"""What the tests that drive whole programs share. TROIKA names the command under test."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import ClassVar

HERE = Path(__file__).parent
TROIKA = os.environ.get("TROIKA", "troika")

Done = subprocess.CompletedProcess[str]


class Case(unittest.TestCase):
    """Tests with one folder for the programs that they build, and one each for what they write."""

    built: ClassVar[Path]
    variables: ClassVar[dict[str, str]] = {"TROIKA_DEVICE": "cpu"}

    @classmethod
    def setUpClass(cls) -> None:
        cls.built = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    @classmethod
    def build(cls, name: str, *words: str | Path, driver: str = "cc") -> Path:
        subprocess.run([TROIKA, driver, "-O1", *words, "-o", cls.built / name], check=True)
        return cls.built / name

    def environment(self, **variables: str) -> dict[str, str]:
        return {
            **os.environ,
            "ASAN_OPTIONS": "detect_leaks=0",
            "TROIKA_CACHE_DIR": str(self.built / "cache"),
            **self.variables,
            **variables,
        }

    def call(self, *words: str | Path, status: int | str = 0, **variables: str) -> Done:
        """To mypy, a dictionary of variables might hold the status too."""
        environment = self.environment(**variables)
        done = subprocess.run(
            words, env=environment, cwd=self.folder, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done
