"""Compares the IR that each small input becomes with the file beside it.

After a wanted change, run this with WRITE=1 and read the difference in git.
"""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent


def ir_of(source):
    """The IR that the object holds, without the columns, which vary with LLVM's version."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "input.o"
        command = [os.environ["TROIKA"], "cc", "-c", "-o", output, source.name]
        subprocess.run(command, cwd=HERE, check=True)
        data = output.read_bytes()
    start = data.index(b"troika-ir 1")
    text = data[start : data.index(b"\0", start)].decode()
    if source.suffix == ".cu":
        text, _ = json.JSONDecoder().raw_decode('"' + text)
    text = re.sub(r"if \(([^()]*)\)@\d+:\d+ at", r"if \1 at", text)
    return re.sub(r"(at (?:\S+:)?\d+):\d+", r"\1", re.sub(r"@\d+:\d+", "", text))


class Import(unittest.TestCase):
    maxDiff = None

    def test_inputs(self):
        sources = [path for path in HERE.iterdir() if path.suffix in (".c", ".cpp", ".cu")]
        self.assertTrue(sources)
        for source in sorted(sources):
            with self.subTest(source.name):
                found, expected = ir_of(source), source.with_suffix(".ir")
                if os.environ.get("WRITE"):
                    expected.write_text(found)
                self.assertEqual(found, expected.read_text())


if __name__ == "__main__":
    unittest.main()
