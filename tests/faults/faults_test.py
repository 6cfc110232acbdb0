"""What goes wrong around a program gives a clear message or a recovery, never a wrong result."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

sys.path.append(str(Path(__file__).parents[1] / "tuning"))
from common import TROIKA, Case, Done

HERE = Path(__file__).resolve().parent
RIGHT = "right\n"
TO_OUTPUT = 'while [ "$1" != -o ]; do shift; done'


class Trials(Case):
    variables: ClassVar[dict[str, str]] = {
        "TROIKA_DEVICE": "cpu",
        "TROIKA_CACHE_DIR": "cache",
        "TROIKA_STATS": "stats",
        "TMPDIR": ".",
    }
    trials: ClassVar[Path]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.trials = cls.build("trials", HERE / "trials.c", "-pthread")

    def works(self, trial: str = "sum", **variables: str) -> Done:
        done = self.call(self.trials, trial, **variables)
        self.assertEqual(done.stdout, RIGHT)
        return done

    def fails(self, trial: str = "sum", **variables: str) -> str:
        done = self.call(self.trials, trial, status=1, **variables)
        self.assertNotIn(RIGHT, done.stdout)
        return done.stderr

    def compiles(self, **variables: str) -> int:
        self.works(**variables)
        return int(json.loads((self.folder / "stats").read_text())["compiles"])

    def start(self, *words: str | Path, **variables: str) -> "subprocess.Popen[str]":
        """In a process group of its own, as a shell would start it."""
        process = subprocess.Popen(
            words,
            env=self.environment(**variables),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        return self.enterContext(process)

    def wait_until(self, holds: Callable[[], object]) -> None:
        while not holds():
            time.sleep(0.01)

    def script(self, name: str, body: str) -> str:
        """A tool that tells its version truly, and otherwise does `body`."""
        (self.folder / name).write_text(
            f'#!/bin/sh\n[ "$1" = --version ] && exec cc "$1"\n{body}\n'
        )
        (self.folder / name).chmod(0o755)
        return str(self.folder / name)

    def entries(self) -> list[Path]:
        return sorted(path for path in (self.folder / "cache").iterdir() if path.is_file())


class Cache(Trials):
    def test_any_damage_is_noticed_and_mended(self) -> None:
        first, dice = self.compiles(), random.Random(1)
        self.assertEqual(self.compiles(), 0)

        def flip(data: bytes) -> bytes:
            at = dice.randrange(len(data))
            return data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]

        damages: list[Callable[[bytes], bytes]] = [
            flip,
            flip,
            lambda data: data[: len(data) // 2],
            lambda data: b"",
        ]
        for damage in damages:
            for entry in self.entries():
                entry.write_bytes(damage(entry.read_bytes()))
            self.assertEqual((self.compiles(), self.compiles()), (first, 0))

    def test_whole_code_under_another_name_is_not_taken(self) -> None:
        self.works()
        [code] = (self.folder / "cache").glob("*.so")
        self.works("empty")
        for other in set((self.folder / "cache").glob("*.so")) - {code}:
            shutil.copy(code, other)
        self.works("empty")

    def test_it_is_private_and_refused_if_others_can_write(self) -> None:
        self.works()
        self.assertEqual((self.folder / "cache").stat().st_mode & 0o777, 0o700)
        for entry in self.entries():
            entry.chmod(0o666)
        self.assertEqual(self.compiles(), 1)
        for mode in (0o770, 0o1777):
            (self.folder / "cache").chmod(mode)
            self.assertRegex(self.fails(), "others can write to it; run `chmod go-w`")
            self.assertRegex(self.call(TROIKA, "devices", status=1).stdout, "cache +broken: ")

    @unittest.skipIf(os.geteuid(), "only root can give a folder away")
    def test_another_users_is_refused(self) -> None:
        self.works()
        os.chown(self.folder / "cache", 4321, -1)
        self.assertIn("belongs to another user", self.fails())

    def test_one_that_cannot_exist_costs_only_time(self) -> None:
        done = self.works("empty", TROIKA_CACHE_DIR="/dev/null/cache")
        self.assertEqual(done.stderr.count("the cache takes no new code"), 1)
        self.assertIn(
            "no home folder", self.works(TROIKA_CACHE_DIR="", HOME="", XDG_CACHE_HOME="").stderr
        )

    def test_a_full_or_read_only_one_costs_only_time(self) -> None:
        if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
            self.skipTest("mounting a file system needs user namespaces")
        (self.folder / "cache").mkdir()
        for options, cause in (("size=4k", "No space left"), ("ro", "Read-only")):
            mount = f"mount -t tmpfs -o mode=700,{options} none cache"
            steps = f'{mount} && "$0" sum && "$0" sum && ls cache'
            done = self.call("unshare", "-rm", "sh", "-c", steps, self.trials)
            self.assertTrue(done.stdout.startswith(2 * RIGHT))
            self.assertNotIn("draft", done.stdout)
            self.assertIn(cause, done.stderr)

    def test_processes_share_it_while_it_is_cleared(self) -> None:
        runs = [self.start(self.trials, "empty", TROIKA_STATS="") for _ in range(6)]
        while any(run.poll() is None for run in runs):
            self.call(TROIKA, "cache", "clear")
            time.sleep(0.2)
        for run in runs:
            self.assertEqual((run.communicate()[0][-len(RIGHT) :], run.returncode), (RIGHT, 0))

    def test_it_keeps_to_its_limit_and_touches_nothing_else(self) -> None:
        self.works("empty")
        others = [self.folder / "cache" / name for name in ("notes.so", 32 * "a" + ".png")]
        for other in others:
            other.write_text("mine")
        self.works(TROIKA_CACHE_LIMIT="40000")
        self.assertLessEqual(sum(entry.stat().st_size for entry in self.entries()), 40000)
        self.assertEqual(self.compiles(), 0)
        self.assertRegex(
            self.call(TROIKA, "cache").stdout, f"code +{len(self.entries()) - 2} files"
        )
        self.call(TROIKA, "cache", "clear")
        self.assertCountEqual(self.entries(), others)
        self.works(TROIKA_CACHE_LIMIT="0")
        self.assertIn("TROIKA_CACHE_LIMIT is '1G'", self.fails(TROIKA_CACHE_LIMIT="1G"))

    def test_a_filled_one_needs_no_compiler(self) -> None:
        self.assertRegex(self.fails(PATH="/nowhere"), "(?s)cannot run 'cc'.*install gcc or clang")
        self.works()
        self.assertEqual(self.compiles(PATH="/nowhere"), 0)
        self.assertIn("not in the cache", self.fails("empty", PATH="/nowhere"))


class Tools(Trials):
    def test_a_compiler_that_crashes_or_lies_is_named(self) -> None:
        output = f'{TO_OUTPUT}; echo rubbish > "$2"'
        for body, complaint in (
            ("kill -SEGV $$", "was ended by a signal: Segmentation fault"),
            ("echo no; exit 3", "failed with status 3:\nno"),
            ("exit 0", "cannot read"),
            (output, "cannot load a compiled kernel"),
        ):
            self.assertIn(complaint, self.fails(TROIKA_CC=self.script("bad", body)))
        self.works(TROIKA_CC=self.script("bad", 'exec cc "$@"'))

    def test_the_command_names_a_crashing_compiler(self) -> None:
        bad = self.script("bad", "kill -SEGV $$")
        done = self.call(TROIKA, "cc", HERE / "trials.c", status=1, TROIKA_CC=bad)
        self.assertIn("was ended by a signal", done.stderr)
        self.assertRegex(
            self.call(TROIKA, "devices", status=1, TROIKA_CC=bad).stdout, "\ncc +broken: "
        )

    def test_a_missing_or_crashing_simulator_is_named(self) -> None:
        said = self.fails(TROIKA_DEVICE="fpga", TROIKA_VERILATOR="absent")
        self.assertIn("install the package verilator", said)
        said = self.fails(
            TROIKA_DEVICE="fpga", TROIKA_VERILATOR=self.script("bad", "kill -ABRT $$")
        )
        self.assertIn("was ended by a signal: Aborted", said)

    def test_a_kill_while_compiling_leaves_nothing_wrong(self) -> None:
        half = f'cc "$@"; {TO_OUTPUT}; truncate -s 999 "$2"; touch began; sleep 600'
        run = self.start(self.trials, "sum", TROIKA_CC=self.script("cc1", half))
        self.wait_until((self.folder / "began").exists)
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        [left] = self.folder.glob("troika-build-*")
        os.utime(left, (0, 0))
        self.works(TROIKA_CC=self.script("cc1", 'exec cc "$@"'))
        self.assertFalse(left.exists())

    def test_a_kill_while_tuning_leaves_nothing_wrong(self) -> None:
        product = self.build("product", HERE.parent / "tuning/product.c")
        run = self.start(TROIKA, "tune", "--", product, "200")
        self.wait_until(
            lambda: len(list(self.folder.glob("cache/*.so"))) > 2 or run.poll() is not None
        )
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        self.call(product, "200", TROIKA_CHECK="1")

    def test_ctrl_c_ends_a_kernel_and_a_command_clears_up(self) -> None:
        run = self.start(self.trials, "endless")
        assert run.stdout
        self.assertEqual(run.stdout.readline(), "running\n")
        self.wait_until(lambda: len(list(self.folder.glob("cache/*.so"))) == 2)
        self.wait_until(lambda: not list(self.folder.glob("troika-build-*")))
        os.killpg(run.pid, signal.SIGINT)
        self.assertEqual(run.wait(), -signal.SIGINT)

        slow = self.script("slow", ": > began; exec sleep 600")
        for words in (("cc", str(HERE / "trials.c")), ("synth", "--", slow), ("tune", "--", slow)):
            run = self.start(TROIKA, *words, TROIKA_CC=slow)
            self.wait_until((self.folder / "began").exists)
            os.killpg(run.pid, signal.SIGINT)
            self.assertNotEqual(run.wait(), 0)
            (self.folder / "began").unlink()
        self.assertEqual([path.name for path in self.folder.rglob("troika-*")], ["troika-synth"])


class Devices(Trials):
    def test_empty_loops_change_nothing(self) -> None:
        shared = str(Path(TROIKA).parents[1] / "test-cache")
        for device in ("cpu", "interp", "opencl", "fpga", "cpu+cpu"):
            with self.subTest(device):
                self.works("empty", TROIKA_DEVICE=device, TROIKA_CHECK="1", TROIKA_CACHE_DIR=shared)

    def test_exhausted_memory_is_reported(self) -> None:
        for device in ("cpu", "opencl", "fpga"):
            with self.subTest(device):
                done = self.call(
                    self.trials,
                    "exhaustion",
                    status=1,
                    TROIKA_DEVICE=device,
                    ASAN_OPTIONS="allocator_may_return_null=1",
                )
                self.assertEqual(done.stdout, "went on\n")
                self.assertIn("out of memory", done.stderr)

    def test_a_fault_in_a_kernel_has_its_line_and_the_programs_own_is_its_own(self) -> None:
        for trial in ("wild_pointer", "endless_recursion"):
            self.assertRegex(
                self.fails(trial), r"trials.c:\d+:.* this kernel faulted at the address"
            )
        self.call(self.trials, "own_fault", status=-signal.SIGSEGV, ASAN_OPTIONS="handle_segv=0")
        self.call(self.trials, "own_handler", status=42)

    def test_a_child_uses_the_cpu_and_is_refused_a_driver(self) -> None:
        self.works("forks", TROIKA_STATS="")
        said = self.works("fork_from_a_driver", TROIKA_DEVICE="opencl").stderr
        self.assertEqual(said.count("forked after its parent had used opencl"), 1)

    def test_odd_names_stay_text(self) -> None:
        name = "a \"b\" 'c' $(touch x) `touch x` <i> %s%n\\ é;.c"
        shutil.copy(HERE / "trials.c", self.folder / name)
        self.call(TROIKA, "cc", name, "-o", "odd")
        variables = {"TROIKA_CACHE_DIR": name + "ache", "TROIKA_TRACE": "trace"}
        self.assertEqual(self.call("./odd", "sum", **variables).stdout, RIGHT)
        self.assertEqual(
            json.loads((self.folder / "stats").read_text())["kernels"][0]["file"], name
        )
        self.assertIn("touch x", json.dumps(json.loads((self.folder / "trace").read_text())))
        self.call(
            TROIKA,
            "synth",
            "--vitis",
            "-o",
            name + "out",
            "--",
            "./odd",
            "sum",
            TROIKA_CACHE_DIR=str(self.built / "cache"),
        )
        page = (self.folder / f"{name}out/report.html").read_text()
        self.assertIn("&#60;i&#62;", page)
        self.assertNotIn("<i>", page)
        self.assertEqual(list(self.folder.rglob("x")), [])


class Gpu(Trials):
    """The driver is a stand-in whose kernels compute nothing."""

    def gpu(self, *, has_nvrtc: bool) -> dict[str, str]:
        folder = self.folder / str(has_nvrtc)
        folder.mkdir()
        self.call(
            "cc",
            "-shared",
            "-fPIC",
            "-w",
            HERE.parent / "tuning/lazy_gpu.c",
            "-o",
            folder / "libcuda.so.1",
        )
        for version in ("", ".13", ".12", ".11.2"):
            (folder / f"libnvrtc.so{version}").symlink_to(
                "libcuda.so.1" if has_nvrtc else HERE / "trials.c"
            )
        return {"TROIKA_DEVICE": "cuda", "LD_LIBRARY_PATH": str(folder), "CUDA_HOME": "/nowhere"}

    def test_a_filled_cache_needs_no_nvrtc(self) -> None:
        bare = self.gpu(has_nvrtc=False)
        self.assertIn("NVRTC, CUDA's run-time compiler, is missing", self.fails(**bare))
        for variables in (self.gpu(has_nvrtc=True), bare):
            self.assertIn("[kernel]", self.call(self.trials, "launch", **variables).stdout)
        self.assertRegex(self.fails("empty", **bare), "(?s)NVRTC.*not in the cache")

    def test_the_nvrtc_in_cuda_home_comes_first(self) -> None:
        variables = self.gpu(has_nvrtc=True)
        library = self.folder / "toolkit/lib64/libnvrtc.so.12"
        library.parent.mkdir(parents=True)
        self.call("cc", "-shared", "-xc", "/dev/null", "-o", library)
        said = self.fails("empty", **variables | {"CUDA_HOME": str(library.parents[1])})
        self.assertIn(f"{library}: undefined symbol", said)

    def test_a_child_is_refused_the_driver(self) -> None:
        said = self.call(self.trials, "fork_from_a_driver", **self.gpu(has_nvrtc=True)).stderr
        self.assertEqual(said.count("forked after its parent had used cuda"), 1)


class Sizes(Trials):
    def test_loops_of_more_than_2_to_the_31_iterations(self) -> None:
        self.works("long_loop")

    def test_buffers_of_more_than_4_gib(self) -> None:
        if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") < 12 << 30:
            self.skipTest("it needs 12 GiB of memory")
        self.works("large_buffer")


if __name__ == "__main__":
    unittest.main()
