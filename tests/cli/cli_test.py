"""Uses the troika command, and the programs that it builds, as people do."""

import json
import os
import re
import shutil
import string
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["TROIKA_BUILD"])
TROIKA = str(BUILD / "bin/troika")
CC = str(BUILD / "bin/troika-cc")
CXX = str(BUILD / "bin/troika-c++")
SCALE = (HERE / "scale.c").read_text()
NVCC = str(BUILD / "lib/troika/cuda/bin/nvcc")
LIBRARY = ["poly_eval.c", "poly_fill.c"]


class Case(unittest.TestCase):
    """Each test works in a folder of its own, whose name is an awkward one."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name) / "a b é"
        shutil.copytree(HERE.parent / "openmp/cases/static-library", self.folder)
        self.write("scale.c", SCALE)

    def write(self, name: str, text: str) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    def read(self, name: str) -> str:
        return (self.folder / name).read_text()

    def need(self, program: str) -> None:
        if not shutil.which(program):
            self.skipTest(f"{program} is not installed")

    def call(self, *command: str, status: int = 0, stdin: str = "", **variables: str) -> str:
        """Returns what the command printed, on both streams."""
        usual = {"TROIKA_DEVICE": "interp", "ASAN_OPTIONS": "detect_leaks=0"}
        done = subprocess.run(
            command,
            cwd=self.folder,
            env={**os.environ, **usual, **variables},
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout


class Driver(Case):
    def test_help_and_version(self) -> None:
        self.assertIn("TROIKA_DEVICE", self.call(TROIKA, "--help"))
        self.assertRegex(self.call(TROIKA, "--version"), r"^troika \d")
        self.assertIn("TROIKA_CC", self.call(CC, "--help"))
        self.assertIn(self.call("cc", "--version"), self.call(CC, "--version"))
        self.assertIn("no command 'ccc'", self.call(TROIKA, "ccc", status=2))

    def test_devices(self) -> None:
        listing = self.call(TROIKA, "devices")
        for name in ("cpu", "cuda", "fpga", "interp"):
            self.assertRegex(listing, rf"(?m)^{name} +\w")
        for absent in ("cuda:999", "cuda:998+cuda:999"):
            row = self.call(TROIKA, "devices", absent, status=1)
            self.assertEqual(row.split()[:2], [absent, "missing:"])

    def test_separate_steps_and_dependencies(self) -> None:
        self.write("inc/factor.h", "#define FACTOR 3\n")
        self.write("out/flags", "-I 'inc' -include factor.h\n")
        strict = ["-std=c99", "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror"]
        self.assertEqual(
            self.call(CC, "@out/flags", *strict, "-MMD", "-c", "scale.c", "-oout/s.o"), ""
        )
        self.assertRegex(self.read("out/s.d"), r"(?s)^out/s.o: scale.c .* inc/factor.h\n$")
        self.call(CC, "out/s.o")
        self.assertEqual(self.call("./a.out"), "device 150\n")
        self.call(CC, "-MD", "-MF", "deps", "-MT", "goal", "-S", "scale.c")
        self.assertRegex(self.read("deps"), "^goal: scale.c")
        self.assertIn("troika_target", self.read("scale.s"))

    def test_preprocessed_text_and_standard_input(self) -> None:
        self.call(CC, "-E", "-DFACTOR=4", "scale.c", "-o", "scale.i")
        self.assertIn("#pragma omp target", self.read("scale.i"))
        self.call(CC, "scale.i")
        self.assertEqual(self.call("./a.out"), "device 200\n")
        self.call(
            CC, "-x", "c", "-", "-D", "FACTOR=5", "-foffload=nvptx-none", stdin="\ufeff" + SCALE
        )
        self.assertEqual(self.call("./a.out"), "device 250\n")

    def test_plain_files_pass_through(self) -> None:
        self.write("plain.c", "#warning hello\nint main(void) { return 7; }\n")
        self.assertEqual(self.call(CC, "plain.c").count("warning: #warning hello"), 1)
        self.call("./a.out", status=7)
        self.assertNotIn("libtroika", self.call("readelf", "-d", "a.out"))

    def test_files_as_people_save_them(self) -> None:
        text = SCALE.replace("target map(from", "target \\\n map(from")
        text = text.replace("#pragma omp target data map(a)", "DATA(a)")
        macros = "#define PRAGMA(x) _Pragma(#x)\n#define DATA(v) PRAGMA(omp target data map(v))\n"
        name = 'größe "1".c'
        self.write(name, "\ufeff" + (macros + text).replace("\n", "\r\n"))
        self.call(CC, "-g", name, "-o", "my app")
        self.assertEqual(self.call("./my app", TROIKA_STATS="stats"), "device 100\n")
        self.assertEqual(json.loads(self.read("stats"))["kernels"][0]["file"], name)
        self.assertIn(name, self.call("readelf", "--debug-dump=decodedline", "-W", "my app"))

    def test_a_cores_files_as_people_save_them(self) -> None:
        formats = HERE.parent / "formats"
        for path in ("sources/twice.c", "sources/twice.v", "0.1/twice.core"):
            self.write(
                Path(path).name, "\ufeff" + (formats / path).read_text().replace("\n", "\r\n")
            )
        self.write("flags", "\ufefftwice.c\r\ntwice.v\r\n")
        self.call(CC, "@flags")
        self.assertEqual(self.call("./a.out", TROIKA_DEVICE="fpga"), "right\n")
        (self.folder / "twice.core").write_text("troika-core 1\n", encoding="utf-16")
        self.assertRegex(self.call(CC, "@flags", status=1), "twice.core .* save it as UTF-8")

    def test_a_table_needs_no_final_newline(self) -> None:
        boards = HERE.parent / "boards"
        shutil.copy(boards / "lookup.v", self.folder)
        self.write("lookup.hex", "\ufeff" + (boards / "lookup.hex").read_text().rstrip())
        self.call(CC, str(boards / "core.c"), "lookup.v")
        self.assertIn("0 wrong\n", self.call("./a.out", TROIKA_DEVICE="fpga"))

    def test_errors(self) -> None:
        self.write("bad.c", SCALE.replace("printf(", "nonsense = printf("))
        self.assertRegex(self.call(CC, "bad.c", status=1), "bad.c:23:5: error: .*nonsense")
        self.assertIn("absent.c", self.call(CC, "absent.c", status=1))
        self.assertIn("TROIKA_CC", self.call(CC, "scale.c", status=1, TROIKA_CC="no-such-cc"))
        self.assertIn("troika itself", self.call(CC, "scale.c", status=1, TROIKA_CC=CC))
        self.assertIn("leave out -static", self.call(CC, "-static", "scale.c", status=1))
        self.assertIn("needs a value", self.call(CC, "scale.c", "-o", status=1))

    def test_target_around_target(self) -> None:
        self.write("nested.c", SCALE.replace("target data", "target device(0)"))
        self.assertRegex(self.call(CC, "nested.c"), "nested.c:15:1: warning: .*`target data`")
        self.assertEqual(self.call("./a.out", TROIKA_CHECK="1"), "device 100\n")

    def test_what_stays_on_the_host_is_reported(self) -> None:
        loop = "for (int i = 0; i < 2; i++);"
        self.write("a.c", f"int main(void) {{\n\n  # pragma  acc parallel loop\n{loop} }}\n")
        self.write("b.cpp", f'#define ON _Pragma("acc kernels")\nvoid f() {{ ON {loop} }}\n')
        self.write("c.cu", f"void g() {{\n#pragma acc kernels\n{loop} }}\n")
        self.write("d.F90", "subroutine s\n!$omp target\n!$omp end target\nend\n")
        self.need("gfortran")
        self.call("cc", "-fopenmp", "-c", "scale.c", "-o", "other.o")
        for words, warning in [
            ("a.c", "a.c:3:1: warning: .*OpenACC.* on the host"),
            ("-fopenacc a.c", "a.c:3:1: warning: .*OpenACC"),
            ("-c b.cpp", "b.cpp:2:1: warning: .*OpenACC"),
            ("-c c.cu", "c.cu:2:1: warning: .*OpenACC"),
            ("-c d.F90", "d.F90: warning: .*Fortran.* on the host"),
            ("-c -x f95 d.F90", "d.F90: warning: .*Fortran"),
            ("other.o", "other.o: warning: another compiler has built its regions"),
        ]:
            with self.subTest(words):
                self.assertRegex(self.call(CC, *words.split()), f"^{warning}.*\n$")
        self.write("e.c", '#pragma accurate\n#if 0\n#pragma acc\n#endif\nchar *s = "#pragma acc";')
        self.assertEqual(self.call(CC, "-c", "e.c"), "")

    def test_a_core_depends_on_the_files_that_it_brings(self) -> None:
        self.write("my core.v", '`include "width.vh"\nmodule m; endmodule\n')
        self.write("inc/width.vh", "")
        self.call(CC, "-MMD", "-MP", "-Iinc", "-c", "my core.v", "-o", "m.o")
        self.assertEqual(self.read("m.d"), "m.o: my\\ core.v inc/width.vh\ninc/width.vh:\n")

    def test_short_macros_are_the_users_own(self) -> None:
        macros = [f"-D{letter}=1" for letter in string.ascii_uppercase]
        self.call(CXX, *macros, "-c", "scale.c")
        macros.remove("-DT=1")  # which NVIDIA's headers cannot bear either
        self.write("a.cu", "#include <cuda_fp16.h>\n#include <cuComplex.h>\n")
        self.call(CXX, *macros, "-c", "a.cu")

    def test_leaves_no_scratch_files(self) -> None:
        (self.folder / "tmp").mkdir()
        self.call(CC, "-c", "scale.c", TMPDIR=str(self.folder / "tmp"))
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_clang_as_host(self) -> None:
        self.need("clang-19")
        if not list(Path("/usr/lib/llvm-19/lib").glob("libomp.so*")):
            self.skipTest("libomp-19-dev is not installed")
        said = self.call(CC, "-Wall", "-Werror", "-MD", "scale.c", TROIKA_CC="clang-19")
        self.assertEqual(said, "")
        self.assertEqual(self.call("./a.out", TROIKA_CHECK="1"), "device 100\n")


class Nvcc(Case):
    """nvcc 13 reads these options in the same way."""

    def compiles(self, condition: str, *options: str) -> None:
        self.write("a.cu", f'static_assert({condition}, "");\n')
        self.assertEqual(self.call(NVCC, *options, "-c", "a.cu"), "")

    def test_lists(self) -> None:
        self.write("i/one.h", "#define ONE 1\n")
        self.write("j k/two.h", "#define TWO 2\n")
        self.write("options", '-I"j k",i --pre-include one.h,two.h\n-DA=1,B=2,C -U C,D\n')
        self.compiles(
            "ONE + TWO + A + B == 6 && (PAIR) == 4 && sizeof TEXT == 4 && sizeof ESCAPED == 2",
            *("--options-file", "options", r"-DPAIR=3\,4", '-DTEXT="a,b"', r"-DESCAPED=\"x\""),
        )
        self.compiles(
            "A + B + C + (D) + (E) == 15",
            *("-Xcompiler", "-DA=1 -DB=2,-DC=3", r"-Xcompiler=-DD=0\,4", '-Xcompiler="-DE=0,5"'),
        )

    def test_gccs_macros_with_commas_stay_whole(self) -> None:
        self.compiles("ADD(1, 2) == 3 && (LAST) == 6", "-DADD(a,b)=a+b", "-DLAST=5,6")

    def test_linking(self) -> None:
        self.write("a.cu", "#include <zlib.h>\nint main() { return !zlibVersion(); }\n")
        self.call(NVCC, "a.cu", "-lcudart,z", "-Xlinker", "-rpath /one,-rpath,/two", "-ccbin=gcc")
        self.assertIn("[/one:/two:", self.call("readelf", "-d", "a.out"))

    def test_kernels_link_with_objects_for_link_time_optimisation(self) -> None:
        self.write("three.cpp", "int three() { return 3; }\n")
        self.write(
            "a.cu",
            "int three();\n__managed__ int x;\nstatic __global__ void set(int n) { x = n; }\n"
            "int main() { set<<<1, 1>>>(three()); cudaDeviceSynchronize(); return x; }\n",
        )
        self.call(CXX, "-O2", "-flto", "-c", "three.cpp")
        for option in ("-flto=auto", "-g"):
            self.call(CXX, "-O2", option, "a.cu", "three.o")
            self.call("./a.out", status=3)

    def test_options_that_are_honoured(self) -> None:
        self.compiles(
            "__cplusplus == 201402 && __OPTIMIZE__ && __CUDACC_DEBUG__ && __CUDACC_RDC__ && "
            "CUDA_API_PER_THREAD_DEFAULT_STREAM && A == 1",
            *"--std c++14 -O 2 -G -dlto --default-stream per-thread --define-macro A=1".split(),
            *"-t0 --threads 2 -m 64 --Werror cross-execution-space-call,reorder".split(),
        )
        self.assertRegex(self.call(NVCC, "-V", "a.cu"), r"\ntroika \d")
        self.compiles("__clang__", "-ccbin", "clang++-19")
        self.write("old.cu", "[[deprecated]] int f();\nint g() { return f(); }\n")
        for option in ("-Werror=all-warnings", "--Werror=deprecated-declarations", "-Werror"):
            self.assertIn("is deprecated", self.call(NVCC, option, "-c", "old.cu", status=1))
        self.write("out/.keep", "")
        self.call(NVCC, "--compile", "old.cu", "-odir", "out")
        self.assertTrue((self.folder / "out/old.o").exists())

    def test_the_rules_of_floating_point(self) -> None:
        self.write("k.cu", "__global__ void k(float *x) { *x = *x / 3; }\n")
        for options, rules in [
            ("-Xcompiler -ffast-math", ["contract"]),
            ("-fmad=false", []),
            ("-fmad=false -fmad=true --use_fast_math", ["contract", "approximate"]),
            ("--use_fast_math -prec-div=true", ["contract"]),
        ]:
            self.call(NVCC, *options.split(), "-c", "k.cu")
            text = (self.folder / "k.o").read_bytes().decode("latin-1")
            self.assertEqual(re.findall("allow ([a-z]+)", text), rules, options)
        self.assertIn("keep denormal numbers", self.call(NVCC, "-ftz=true", "-c", "k.cu"))

    def test_refusals(self) -> None:
        self.write("loop", "-optf loop")
        for option, reason in [
            ("-ptx", "troika explain"),
            ("--sanitize=memcheck", "TROIKA_CHECK=1"),
            ("-fmad=no", "takes true or false"),
            ("-optf=absent", "cannot read 'absent'"),
            ("-optf=loop", "includes itself"),
            ("-ccbin", "needs a value"),
        ]:
            self.assertIn(reason, self.call(NVCC, "a.cu", option, status=1))

    def test_dependencies_have_the_headers_of_both_passes(self) -> None:
        self.write("host.h", "")
        self.write("device.h", "")
        self.write(
            "a.cu", '#ifdef __CUDA_ARCH__\n#include "device.h"\n#else\n#include "host.h"\n#endif\n'
        )
        self.write("Makefile", "include a.d\na.o:; @echo stale\n")
        for options in ("-MMD -MP -c", "-MD -MF a.d -c", "-MM -o a.d", "-M -MF a.d"):
            self.call(NVCC, *options.split(), "a.cu")
            self.write("a.o", "")
            self.assertEqual(self.read("a.d").count("a.o:"), 1)  # CMake reads only one rule
            self.assertNotIn("stale", self.call("make", "a.o"))
            for header in ("host.h", "device.h"):
                self.assertIn("stale", self.call("make", "-W", header, "a.o"), options)
            (self.folder / "a.d").unlink()
        self.assertRegex(self.call(NVCC, "-MM", "a.cu"), "(?s)host.h.*device.h")


class Libraries(Case):
    def test_archive(self) -> None:
        self.call(CC, "-c", *LIBRARY, "main.c")
        self.call("ar", "rcs", "libpoly.a", "poly_eval.o", "poly_fill.o")
        self.call(CC, "main.o", "-L.", "-lpoly")
        for device in ("cpu", "interp"):
            self.assertEqual(self.call("./a.out", TROIKA_DEVICE=device, TROIKA_CHECK="1"), "ok\n")

    def test_shared_library(self) -> None:
        self.call(CC, "-shared", "-fPIC", *LIBRARY, "-o", "libpoly.so")
        self.call(CC, "main.c", "-L.", "-lpoly", "-Wl,-rpath,$ORIGIN")
        self.assertEqual(self.call("./a.out", TROIKA_CHECK="1"), "ok\n")

    def test_plug_in_loaded_twice(self) -> None:
        self.write(
            "plugin.c",
            "int n = 5;\n#pragma omp declare target to(n)\n"
            "int next(void) { int r;\n#pragma omp target map(from: r)\nr = ++n;\nreturn r; }\n",
        )
        self.write(
            "loader.c",
            "#include <dlfcn.h>\n#include <stdio.h>\n"
            "int main(void) { for (int i = 0; i < 2; i++) {\n"
            'void *p = dlopen("./plugin.so", RTLD_NOW); int (*next)(void) = dlsym(p, "next");\n'
            'next(); printf("%d ", next()); dlclose(p); } }\n',
        )
        self.call(CC, "-shared", "-fPIC", "plugin.c", "-o", "plugin.so")
        self.call(CC, "loader.c")
        self.assertEqual(self.call("./a.out", TROIKA_STATS="stats", TROIKA_CHECK="1"), "7 7 ")
        self.assertEqual(json.loads(self.read("stats"))["kernels"][0]["launches"], 4)

    def test_installed_copy(self) -> None:
        prefix = self.folder / "prefix"
        self.call("cmake", "--install", str(BUILD), "--prefix", str(prefix))
        self.call(str(prefix / "bin/troika-cc"), "scale.c")
        self.assertIn(str(prefix / "lib/libtroika"), self.call("ldd", "a.out"))
        prefix.rename(self.folder / "moved")
        self.assertEqual(self.call("./a.out", LD_LIBRARY_PATH="moved/lib"), "device 100\n")


class BuildSystems(Case):
    def test_make(self) -> None:
        self.write("Makefile", "main: poly_eval.o poly_fill.o\n")
        self.call("make", f"CC={CC}")
        self.assertEqual(self.call("./main"), "ok\n")

    def test_cmake(self) -> None:
        self.write("scale.cpp", SCALE)
        self.write(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\nfind_package(OpenMP REQUIRED)\n"
            "add_executable(scale scale.cpp)\ntarget_link_libraries(scale OpenMP::OpenMP_CXX)\n",
        )
        self.call("cmake", "-G", "Ninja", "-B", "out", CXX=CXX)
        self.call("ninja", "-C", "out")
        self.assertEqual(self.call("out/scale"), "device 100\n")
        self.assertIn("no work to do", self.call("ninja", "-C", "out"))

    def test_link_time_optimisation(self) -> None:
        self.write(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(p C)\n"
            "include(CheckIPOSupported)\ncheck_ipo_supported()\n"
            "set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)\n"
            f"add_library(poly STATIC {' '.join(LIBRARY)})\n"
            "add_executable(main main.c)\ntarget_link_libraries(main poly)\n",
        )
        for host in ("gcc", "clang-19"):
            self.need(host)
            variables = {"CC": CC, "CFLAGS": "-O2", "TROIKA_CC": host}
            self.call(
                "sh", "-c", 'cmake -G Ninja -B "$0" && ninja -C "$0"', host, status=0, **variables
            )
            self.assertIn("-flto", self.read(f"{host}/build.ninja"))
            self.assertEqual(self.call(f"{host}/main", TROIKA_CHECK="1"), "ok\n")

    def test_meson(self) -> None:
        self.need("meson")
        self.write(
            "meson.build",
            "project('p', 'c')\nomp = dependency('openmp')\n"
            f"poly = static_library('poly', {LIBRARY}, dependencies: omp)\n"
            "executable('main', 'main.c', link_with: poly, dependencies: omp)\n",
        )
        self.call("meson", "setup", "out", CC=CC)
        self.call("ninja", "-C", "out")
        self.assertEqual(self.call("out/main"), "ok\n")


class Running(Case):
    def setUp(self) -> None:
        super().setUp()
        self.call(CC, "scale.c")

    def test_optimised_code_is_kept_and_may_be_damaged(self) -> None:
        settings = {"TROIKA_DEVICE": "cpu", "TROIKA_STATS": "s", "TROIKA_CACHE_DIR": "cache"}
        expected = self.call("./a.out", status=0, **settings)
        kept = sorted((self.folder / "cache").glob("*.ir"))
        self.assertIn("kernel", kept[0].read_text())
        for damage in (False, True):
            if damage:
                kept[0].write_text(kept[0].read_text()[:200])
            self.assertEqual(self.call("./a.out", status=0, **settings), expected)
            self.assertEqual(json.loads(self.read("s"))["compiles"], 0)
            self.assertEqual(sorted((self.folder / "cache").glob("*.ir")), kept)

    def test_statistics_and_the_cache(self) -> None:
        compiles = []
        for _ in range(2):
            self.call("./a.out", TROIKA_DEVICE="cpu", TROIKA_STATS="s", TROIKA_CACHE_DIR="cache")
            stats = json.loads(self.read("s"))
            compiles.append(stats["compiles"])
        self.assertEqual([compiles[0] > 0, compiles[1]], [True, 0])
        self.assertEqual([stats["bytes_to_device"], stats["bytes_from_device"]], [400, 412])
        (kernel,) = stats["kernels"]
        self.assertGreater(kernel.pop("seconds"), 0)
        self.assertEqual(
            kernel, {"name": "main", "file": "scale.c", "line": 17, "device": "cpu", "launches": 3}
        )

    def test_profile_and_trace(self) -> None:
        said = self.call("./a.out", TROIKA_PROFILE="1", TROIKA_TRACE="trace")
        self.assertRegex(said, r"interp +3 .* 0 +12 +scale.c:17 main")
        self.assertRegex(said, r"interp +0 .* 400 +400 +scale.c:15")
        kinds = [event.get("cat") for event in json.loads(self.read("trace"))]
        self.assertEqual(kinds.count("launch"), 3)

    def test_the_host_only_when_asked_for(self) -> None:
        self.assertEqual(self.call("./a.out", OMP_TARGET_OFFLOAD="DISABLED"), "host 100\n")
        self.assertEqual(self.call("./a.out", OMP_DEFAULT_DEVICE="1"), "host 100\n")
        self.assertEqual(self.call("./a.out", OMP_TARGET_OFFLOAD="mandatory"), "device 100\n")

    def test_mandatory_offloading_with_a_host_library_that_has_no_device(self) -> None:
        """gcc 13's library then gives omp_invalid_device as its default."""
        self.write("gomp.c", "int omp_get_default_device(void) { return -4; }\n")
        self.call("cc", "-shared", "-fPIC", "gomp.c", "-o", "libnewer.so")
        newer = ("-Wl,--no-as-needed", "./libnewer.so")
        self.call(CC, "scale.c", *newer, "-o", "newer")
        self.assertEqual(self.call("./newer", OMP_TARGET_OFFLOAD="mandatory"), "device 100\n")

    def test_openmps_variables_may_have_blanks_and_any_case(self) -> None:
        self.assertEqual(self.call("./a.out", OMP_TARGET_OFFLOAD=" Disabled\t"), "host 100\n")
        self.assertEqual(self.call("./a.out", OMP_DEFAULT_DEVICE=" 1 "), "host 100\n")
        for threads in (" 3 ", "3,2", " 3 , 2"):
            self.assertIn("3 threads", self.call(TROIKA, "devices", "cpu", OMP_NUM_THREADS=threads))

    def test_device_one_is_the_host_only_if_the_program_asked(self) -> None:
        for number, where in [("1", "device"), ("omp_get_initial_device()", "host")]:
            self.write("one.c", SCALE.replace(" map(", f" device({number}) map("))
            self.call(CC, "one.c")
            self.assertEqual(self.call("./a.out"), f"{where} 100\n")

    def test_bad_settings(self) -> None:
        for variable, value, wanted in [
            ("TROIKA_DEVICE", "gpu", "no device 'gpu'"),
            ("TROIKA_DEVICE", "cuda:999", "troika devices"),
            ("TROIKA_DEVICE", "cpu+gpu", "no device 'gpu'"),
            ("TROIKA_CHECK", "maybe", "set it to 0 or 1"),
            ("TROIKA_TOLERANCE", "-1", "from 0 to 1"),
            ("TROIKA_STATS", "absent/file", "cannot write 'absent/file'"),
            ("OMP_TARGET_OFFLOAD", "sometimes", "mandatory, disabled or default"),
        ]:
            said = self.call("./a.out", status=1, stdin="", **{variable: value})
            self.assertIn(wanted, said)
            self.assertNotIn(" 100", said)


if __name__ == "__main__":
    unittest.main()
