"""Device code links as host code does. The programs run on cpu, and on a GPU if there is one."""

import functools
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from typing import ClassVar

sys.path.append(str(Path(__file__).parents[1] / "tuning"))
from common import TROIKA, Case

HERE = Path(__file__).resolve().parent
SANITIZER = os.environ.get("SANITIZER", "")
LIBRARY = ("-shared", "-fPIC")
WARNINGS = ("-Wall", "-Wpedantic", "-Werror", "-Wno-unused-value")


@functools.cache
def is_present(device: str) -> bool:
    found = subprocess.run([TROIKA, "devices", device], capture_output=True, text=True, check=False)
    return "missing:" not in found.stdout


class Linked(Case):
    variables: ClassVar[dict[str, str]] = {
        "TROIKA_CACHE_DIR": str(Path(TROIKA).parents[1] / "test-cache"),
        "TROIKA_DEVICE": "cpu",
        "LD_PRELOAD": SANITIZER,  # where troika has not linked it
    }

    def made(self, name: str, *words: str | Path, host: str = "") -> Path:
        """Words that name a file of this folder stand for it."""
        found = [HERE / word if (HERE / word).is_file() else word for word in words]
        driver = "c++" if any(str(word).endswith((".cpp", ".cu")) for word in words) else "cc"
        chosen = ["--host-compiler", host] if host else []
        subprocess.run(
            [TROIKA, driver, *chosen, "-O1", *found, "-o", self.folder / name], check=True
        )
        return self.folder / name

    def archive(self, *members: Path) -> Path:
        subprocess.run(["ar", "rc", self.folder / "libmembers.a", *members], check=True)
        return self.folder / "libmembers.a"

    def check_runs(self, *words: str | Path) -> None:
        for device in ["cpu", "cuda"] if is_present("cuda") else ["cpu"]:
            for check in "01":
                done = self.call(*words, TROIKA_DEVICE=device, TROIKA_CHECK=check)
                self.assertNotRegex(done.stderr, "error|warning")


class Openmp(Linked):
    def test_structs_are_passed_between_files(self) -> None:
        other = self.made("other.o", "-c", "-DDEFINITIONS", "structs.cpp")
        self.check_runs(self.made("structs", "structs.cpp", other))

    def check_symbols(self, *flags: str, host: str = "") -> None:
        made = functools.partial(self.made, host=host)
        flags = (*flags, *WARNINGS, "-fno-builtin")
        members = self.archive(
            made("unwanted.o", *flags, "-c", "-DUNWANTED", "archived.c"),
            made("wanted.o", *flags, "-c", "archived.c"),
        )
        self.check_runs(made("symbols", *flags, "symbols.c", "symbols_other.c", members))

    def test_weak_symbols_aliases_archives_and_names_of_builtins(self) -> None:
        self.check_symbols()

    def test_the_same_with_link_time_optimisation(self) -> None:
        self.check_symbols("-O2", "-flto")

    @unittest.skipUnless(shutil.which("clang-19"), "clang-19 is missing")
    def test_the_same_with_clang(self) -> None:
        self.check_symbols("-fopenmp=libgomp", host="clang-19")

    @unittest.skipIf(SANITIZER, "the sanitiser displaces the library's sincos with its own")
    def test_a_program_at_a_fixed_address_calls_into_a_library(self) -> None:
        flags = ("-fno-builtin",)
        library = self.made("libother.so", *flags, *LIBRARY, "symbols_other.c", "archived.c")
        fixed = ("-fno-pie", "-no-pie", "-DOTHER_IS_A_LIBRARY")
        self.check_runs(self.made("symbols", *flags, *fixed, "symbols.c", library))

    def test_a_wrapper_runs_on_the_device_or_is_refused(self) -> None:
        sources = ("symbols.c", "symbols_other.c", "archived.c")
        objects = [self.made(f"{name}.o", "-fno-builtin", "-c", name) for name in sources]
        words: list[str | Path] = [*objects, "wrapper.c", "-Wl,--wrap=from_archive"]
        self.check_runs(self.made("wrapped", *words))
        said = self.call(self.made("refused", "-DHOST_ONLY", *words), status=1).stderr
        self.assertRegex(
            said, "a 'from_archive' of the program that has no device code.*\n.*--wrap"
        )

    def test_inline_functions_have_one_set_of_statics(self) -> None:
        self.check_runs(self.made("inline", "-std=c++17", "inline.cpp", "inline_other.cpp"))

    def test_a_library_shares_those_statics_with_the_program(self) -> None:
        library = self.made("libother.so", "-std=c++17", *LIBRARY, "inline_other.cpp")
        self.check_runs(
            self.made("inline", "-std=c++17", "-DOTHER_IS_A_LIBRARY", "inline.cpp", library)
        )

    def test_a_definition_for_the_host_alone_is_refused(self) -> None:
        host = self.made("host.o", "-c", "-DHOST_ONLY", "displaced.c")
        said = self.call(self.made("displaced", "displaced.c", host), status=1).stderr
        self.assertRegex(
            said, "displaced.c:19:.*the host calls a 'hook' of the program that has no"
        )


class Cuda(Linked):
    def test_variables_are_private_without_rdc(self) -> None:
        other = self.made("other.o", "-c", "-DNUMBER=2", "private.cu")
        self.check_runs(self.made("private", "-DNUMBER=1", "private.cu", other))

    def test_weak_symbols_archives_and_statics_with_rdc(self) -> None:
        flags = ("-std=c++17", "-rdc=true", "relocatable_other.cu")
        members = self.archive(*(self.made(f"{n}.o", "-c", f"-DMEMBER={n}", *flags) for n in "12"))
        self.check_runs(self.made("relocatable", "relocatable.cu", *flags, members))

    def test_structs_are_passed_between_files(self) -> None:
        other = self.made("other.o", "-c", "-rdc=true", "-DDEFINITIONS", "structs.cu")
        self.check_runs(self.made("structs", "-rdc=true", "structs.cu", other))


class Names(Linked):
    def check_names(self, device: str, *flags: str) -> None:
        """The cache is empty, so that troika has files to write and programs to run."""
        if SANITIZER:
            self.skipTest("the sanitiser itself would call the program's mmap")
        if not is_present(device):
            self.skipTest(f"there is no {device} device")
        program = self.made("own_names", "-std=c11", *flags, "own_names.c")
        cache = str(self.folder / "cache")
        self.call(program, TROIKA_DEVICE=device, TROIKA_CACHE_DIR=cache, TROIKA_STATS="stats")
        self.call(program, TROIKA_DEVICE=device, TROIKA_CACHE_DIR=cache, TROIKA_CHECK="1")

    def test_cpu(self) -> None:
        self.check_names("cpu")

    def test_cuda(self) -> None:
        self.check_names("cuda")

    def test_opencl(self) -> None:
        self.check_names("opencl")

    def test_fpga(self) -> None:
        self.check_names("fpga", "-DONLY_INTEGERS")

    @unittest.skipIf(SANITIZER, "the sanitiser has an allocator of its own")
    def test_an_allocator_and_a_preloaded_library_still_stand_in(self) -> None:
        double = self.folder / "double.so"
        subprocess.run(["cc", *LIBRARY, HERE / "stand_ins.c", "-o", double], check=True)
        program = self.made("own_names", "-std=c11", "-DALLOCATOR", "own_names.c", "stand_ins.c")
        cache = str(self.folder / "cache")
        said = self.call(
            program, TROIKA_DEVICE="cpu", TROIKA_CACHE_DIR=cache, LD_PRELOAD=str(double)
        ).stderr
        self.assertIn(f"mkdir of {cache}", said)
        self.assertRegex(said, "calloc for .*libtroika")


class Plugins(Linked):
    def check_plugins(self, modes: list[str], *sources: str) -> None:
        loader = self.folder / "loader"
        subprocess.run(["cc", HERE / "loader.c", "-pthread", "-o", loader], check=True)
        plugins = [self.made(f"{n}.so", *LIBRARY, f"-DNUMBER={n}", *sources) for n in "23"]
        for mode in modes:
            with self.subTest(mode):
                self.check_runs(loader, mode, *plugins)

    def test_openmp(self) -> None:
        self.check_plugins(["local", "global", "reload", "threads"], "plugin.c", "plugin_other.c")

    def test_cuda(self) -> None:
        self.check_plugins(["local", "reload", "threads"], "plugin.cu")


if __name__ == "__main__":
    unittest.main()
