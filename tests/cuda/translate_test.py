"""Translates CUDA programs, builds them without troika, and runs them on PoCL."""

import os
import re
import sys
import unittest
from pathlib import Path
from typing import ClassVar

sys.path.append(str(Path(__file__).parents[1] / "tuning"))
from common import TROIKA, Case

HERE = Path(__file__).resolve().parent
BUILD = Path(TROIKA).parents[1]
SANITIZER_FIRST = {"LD_PRELOAD": os.environ.get("SANITIZER", "")}  # where troika has not linked it
os.environ.pop("OCL_ICD_FILENAMES", None)

SCALE = """\
// Scales a vector.
#include "lib/sizes.cuh"
#include <stdio.h>

/* Each thread takes one element. */
__global__ void scale(float *values, float by)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < COUNT) values[i] *= by; // in place
}

extern "C" int report(float last);

int main()
{
    float values[COUNT], *copy;
    for (int i = 0; i < COUNT; i++) values[i] = i;
    cudaMalloc(&copy, sizeof values);
    cudaMemcpy(copy, values, sizeof values, cudaMemcpyHostToDevice);
    scale<<<1, 64>>>(copy, FACTOR);
    cudaMemcpy(values, copy, sizeof values, cudaMemcpyDeviceToHost);
    return report(values[COUNT - 1]);
}
"""

REPORT = """\
#include <stdio.h>
int report(float new) { return printf("%s %g\\n", LABEL, new) < 0; }
"""

ROWS = """\
#include <stdio.h>
__device__ int row() { return threadIdx.y; }
__global__ void repeated(int *p) { p[threadIdx.x] += 1; }
__global__ void apart(int *p) { p[row()] += row(); }
__global__ void counted(int *p) { int t[1] = {}; t[0] += 1; atomicAdd(p, t[0]); }
int main()
{
    int *p, got[16];
    cudaMalloc(&p, sizeof got);
    cudaMemset(p, 0, sizeof got);
    repeated<<<1, dim3(1, 8)>>>(p);
    apart<<<1, dim3(1, 8)>>>(p);
    counted<<<1, dim3(1, 8)>>>(p + 8);
    cudaMemcpy(got, p, sizeof got, cudaMemcpyDeviceToHost);
    printf("%d %d %d", got[0], got[7], got[8]);
}
"""

OWN_SYMBOLS = """\
#include "common.cuh"
__device__ int tens = 10 * FILE_NUMBER, hundreds = 100 * FILE_NUMBER;
static __global__ void add(int *p) { *p += tens + hundreds; }
int NAME()
{
    int *p, got = FILE_NUMBER;
    cudaMalloc(&p, sizeof got);
    cudaMemcpyToSymbol(ones, &got, sizeof got);
    set<<<1, 1>>>(p);
    add<<<1, 1>>>(p);
    cudaMemcpy(&got, p, sizeof got, cudaMemcpyDeviceToHost);
    return got;
}
"""

SLABS = """\
#include <stdio.h>
__global__ void fill(int *all, int first) { if (first) all[first + threadIdx.x] = first; }
int main(int argc, char **)
{
    int *slab, got = 0, first = 1 << 28;
    cudaMalloc(&slab, 4 * sizeof got);
    fill<<<1, 4>>>(slab - first, argc > 1 ? 0 : first);
    if (argc == 1) cudaMemcpy(&got, slab + 3, sizeof got, cudaMemcpyDeviceToHost);
    printf("%x", got);
    return cudaGetLastError();
}
"""

TWO_TYPES = """\
#include <stdio.h>
struct Views { float *reals; int *words; };
__global__ void apart(float *reals, int *words) { *reals = 1, *words = 0, reals[1] = *reals + 2; }
__global__ void packed(Views v) { *v.reals = 1, *v.words = 0, v.reals[2] = *v.reals + 3; }
int main()
{
    void *scratch;
    float got[3];
    cudaMalloc(&scratch, sizeof got);
    apart<<<1, 1>>>((float *)scratch, (int *)scratch);
    packed<<<1, 1>>>(Views{(float *)scratch, (int *)scratch});
    cudaMemcpy(got, scratch, sizeof got, cudaMemcpyDeviceToHost);
    printf("%g %g", got[1], got[2]);
}
"""

UNTRANSLATABLE = """\
__device__ int depth(int n) { return n ? depth(n - 1) + 1 : 0; }
__device__ int unused(int n) { return n; }
__global__ void kernel(int *out, int choice)
{
    __shared__ int room[32];
    out[0] = __shfl_down_sync(~0u, choice, 1);
    asm("exit;");
    out[1] = depth(choice);
}
int main() { cudaGraph_t graph; }
"""

UNBUILDABLE = """\
#include <functional>
__device__ int helper()
{
    return 1;
}
__global__ void kernel(int *out) { *out = helper(); }
int main()
{
    std::function<void(int *)> wrapped = kernel;
}
"""

COPIES = """\
struct Counted {
    int copies;
    __device__ Counted(const Counted &other) : copies(other.copies + 1) {}
};
struct Holder { Counted counted; };
__global__ void kernel(Holder *holder, int *out)
{
    Holder copy = *holder;
    *out = copy.counted.copies;
}
"""

STEPS = """\
__global__ void kernel(int *x)
{
    __shared__ int room[33];
    room[threadIdx.x] = x[threadIdx.x];
    x[threadIdx.x] = room[threadIdx.x + 1];
}
"""

FMAD = """\
#include <stdio.h>
__global__ void kernel(float *x) { x[0] = x[0] * x[0] - x[1]; }
int main()
{
    float x[2] = {1 + 0x1p-12f, 1 + 0x1p-11f}, *copy;
    cudaMalloc(&copy, sizeof x);
    cudaMemcpy(copy, x, sizeof x, cudaMemcpyHostToDevice);
    kernel<<<1, 1>>>(copy);
    cudaMemcpy(x, copy, sizeof x, cudaMemcpyDeviceToHost);
    printf("%g", x[0]);
}
"""


class Translating(Case):
    variables: ClassVar[dict[str, str]] = {"OCL_DEVICE": "Portable", "TROIKA_DEVICE": "cpu"}
    support_objects: ClassVar[dict[str, bytes]] = {}

    def write_project(self, newline: str = "\n") -> list[str]:
        (self.folder / "lib").mkdir()
        (self.folder / "lib/sizes.cuh").write_text("#define COUNT 10\n", newline=newline)
        (self.folder / "my app.cu").write_text(SCALE, newline=newline)
        (self.folder / "report.c").write_text(REPORT)
        return ["my app.cu", "report.c", "-DFACTOR=3", "-D", 'LABEL="it\'s $HOME #"']

    def make(self, status: int = 0) -> None:
        """The support library takes longest to compile, and is the same in every translation."""
        out = self.folder / "out"
        text = "".join(path.read_text() for path in sorted(out.glob("ocl*.[ch]*")))
        known = self.support_objects.get(text)
        if known:
            (out / "ocl.o").write_bytes(known)
        kept = ["--old-file=ocl.o"] if known else []
        self.call("make", "-C", "out", "CFLAGS=-O0", *kept, status=status)
        if not status:
            self.support_objects[text] = (out / "ocl.o").read_bytes()

    def test_the_tests_of_the_language_pass_when_translated(self) -> None:
        names = ("language", "constructs", "textures", "pointers", "translated")
        for name in (*names, "../compilers/clamps", "../compilers/punning", "../numerics/rounded"):
            with self.subTest(name):
                self.call(TROIKA, "translate", HERE / f"{name}.cu", "-o", "out")
                self.make()
                self.call(f"out/{Path(name).name}")

    def test_a_project_keeps_its_text_and_needs_nothing_of_troika(self) -> None:
        self.call(TROIKA, "translate", *self.write_project("\r\n"), "-o", "out")
        kernels = (self.folder / "out/my_app.cl").read_text()
        self.assertIn(
            "/* Each thread takes one element. */\n"
            "__kernel void scale(__global float *values, float by)\n{\n"
            "    int i = get_global_id(0);\n"
            "    if (i < COUNT) values[i] *= by; // in place\n}\n",
            kernels,
        )
        self.make()
        self.assertNotIn("troika", self.call("ldd", "out/my_app").stdout)
        self.assertEqual(self.call("out/my_app").stdout, "it's $HOME # 27\n")

        # The kernels follow the host's sizes, and run on a device without shared virtual memory.
        (self.folder / "out/sizes.hpp").write_text("#define COUNT 20\n")
        self.make()
        done = self.call(
            "out/my_app",
            OCL_DEVICE="troika",
            OCL_ICD_VENDORS=f"{BUILD}/vendors/",
            **SANITIZER_FIRST,
        )
        self.assertEqual(done.stdout, "it's $HOME # 57\n")

    def test_rows_of_threads_that_race_give_what_a_gpu_gives(self) -> None:
        (self.folder / "rows.cu").write_text(ROWS)
        self.call(TROIKA, "translate", "rows.cu", "-o", "out")
        self.make()
        self.call(TROIKA, "c++", "rows.cu", "-o", "rows")
        for program in ("out/rows", "./rows"):
            done = self.call(program)
            self.assertEqual(done.stdout, "1 7 8")
            [note] = done.stderr.splitlines()
            self.assertRegex(note, "rows.cu:3: note: data race")
        self.assertIn("note: data race", self.call("./rows", TROIKA_CHECK="1", status=1).stderr)

    def test_variables_of_one_name_and_the_templates_that_use_them_stay_apart(self) -> None:
        (self.folder / "common.cuh").write_text(
            "__constant__ int ones;\ntemplate <class T> __global__ void set(T *p) { *p = ones; }\n"
        )
        for number, name in enumerate(("first", "second"), 1):
            text = OWN_SYMBOLS.replace("FILE_NUMBER", str(number)).replace("NAME", name)
            (self.folder / f"{name}.cu").write_text(text)
        (self.folder / "app.cpp").write_text(
            "#include <stdio.h>\nint first(), second();\n"
            'int main() { printf("%d %d", first(), second()); }\n'
        )
        self.call(TROIKA, "translate", "app.cpp", "first.cu", "second.cu", "-o", "out")
        self.make()
        self.assertEqual(self.call("out/app").stdout, "111 222")

    def test_what_two_files_define_for_the_host_is_listed(self) -> None:
        for name in ("one.cu", "two.cu"):
            (self.folder / name).write_text("\nint twice() { return 2; }\n")
        said = self.call(TROIKA, "translate", "one.cu", "two.cu", "-o", "out", status=1).stderr
        self.assertRegex(said, r"^(one|two).cu:2: error: .*multiple definition of `twice")

    def test_a_pointer_may_lie_outside_the_allocation_that_it_leads_to(self) -> None:
        (self.folder / "slabs.cu").write_text(SLABS)
        self.call(TROIKA, "translate", "slabs.cu", "-o", "out")
        self.make()
        self.assertEqual(self.call("out/slabs").stdout, "10000000")
        done = self.call(
            "out/slabs",
            "unused",
            OCL_DEVICE="troika",
            OCL_ICD_VENDORS=f"{BUILD}/vendors/",
            **SANITIZER_FIRST,
        )
        self.assertIn("argument 1 of a kernel points outside all allocations", done.stderr)

    def test_the_host_may_pass_one_buffer_as_two_types(self) -> None:
        (self.folder / "two.cu").write_text(TWO_TYPES)
        self.call(TROIKA, "translate", "two.cu", "-o", "out")
        self.make()
        self.assertEqual(self.call("out/two").stdout, "2 3")

    def test_extern_shared_arrays_of_two_types_may_alias(self) -> None:
        (self.folder / "two.cu").write_text(
            "extern __shared__ float reals[];\n__global__ void kernel(float *out, int i)\n{\n"
            "    extern __shared__ int words[];\n"
            "    reals[0] = 1, words[i] = 0, *out = reals[0];\n}\n"
        )
        self.call(TROIKA, "translate", "two.cu", "-o", "out")
        self.assertIn("float __attribute__((may_alias))", (self.folder / "out/two.cl").read_text())

    def test_forced_includes_are_the_users_the_systems_or_cudas(self) -> None:
        self.write_project()
        (self.folder / "bare.cu").write_text('int main() { printf("%d", COUNT + !getpid()); }\n')
        forced = ["-includesizes.cuh", "-include", "unistd.h", "-includecuda.h", "-includestdio.h"]
        self.call(TROIKA, "translate", "bare.cu", *forced, "-Ilib", "-o", "out")
        self.make()
        self.assertEqual(self.call("out/bare").stdout, "10")

    def test_a_failed_assert_is_the_error_of_the_next_wait(self) -> None:
        for flags, count in ([], 1), (["-DNDEBUG"], 0):
            self.call(TROIKA, "translate", HERE / "asserts.cu", *flags, "-o", "out")
            self.make()
            for wait in "copy", "free", "synchronize":
                self.assertEqual(self.call("out/asserts", wait).stdout.count("failed"), count)

    def test_what_a_person_changed_is_not_overwritten(self) -> None:
        words = self.write_project()
        self.call(TROIKA, "translate", *words, "-o", "out")
        self.call(TROIKA, "translate", *words, "-DMORE", "-o", "out")
        (self.folder / "out/my_app.cl").write_text("mine")
        done = self.call(TROIKA, "translate", *words, "-o", "out", status=1)
        self.assertIn("out/my_app.cl is not as a translation left it", done.stderr)
        self.assertEqual((self.folder / "out/my_app.cl").read_text(), "mine")

    def test_what_cannot_be_translated_is_listed_and_does_not_build(self) -> None:
        (self.folder / "bad.cu").write_text(UNTRANSLATABLE)
        said = self.call(TROIKA, "translate", "bad.cu", "-o", "out", status=1).stderr
        for finding in (
            r"1: error: 'depth' calls itself",
            r"2: note: 'unused' is left out",
            r"6: error: .*__shfl_down_sync",
            r"7: error: .*inline PTX",
            r"10: error: .*cudaGraph_t",
        ):
            self.assertRegex(said, f"bad.cu:{finding}")
        self.assertIn((self.folder / "out/findings.txt").read_text(), said)
        self.make(status=2)

    def test_host_code_that_would_not_build_is_listed(self) -> None:
        (self.folder / "host.cu").write_text(UNBUILDABLE)
        said = self.call(TROIKA, "translate", "host.cu", "-o", "out", status=1).stderr
        self.assertRegex(said, "^host.cu:9: error: .*does not build")
        (self.folder / "alone.cu").write_text(
            "__global__ void elsewhere();\nint main()\n{\n    elsewhere<<<1, 1>>>();\n}\n"
        )
        said = self.call(TROIKA, "translate", "alone.cu", "-o", "out", status=1).stderr
        self.assertRegex(said, "^alone.cu:4: error: .*undefined reference to `elsewhere")

    def test_kernels_that_would_compute_something_else_are_listed(self) -> None:
        (self.folder / "copies.cu").write_text(COPIES)
        said = self.call(TROIKA, "translate", "copies.cu", "-o", "out", status=1).stderr
        self.assertRegex(said, "copies.cu:8: error: .*copy the field 'counted'")
        (self.folder / "steps.cu").write_text(STEPS)
        said = self.call(TROIKA, "translate", "steps.cu", "-o", "out", status=1).stderr
        self.assertRegex(said, "steps.cu:5: error: data race.* at line 4")

    def test_a_return_that_would_miss_a_barrier_is_listed(self) -> None:
        (self.folder / "early.cu").write_text(
            "__device__ void wait() { __syncthreads(); }\n__global__ void kernel(int n)\n{\n"
            "    int t = threadIdx.x;\n    if (t >= n) return;\n    wait();\n}\n"
            "__global__ void whole(int n) { if (blockIdx.x >= n) return; wait(); }\n"
        )
        self.call(TROIKA, "translate", "early.cu", "-o", "out", status=1)
        [finding] = (self.folder / "out/findings.txt").read_text().splitlines()
        self.assertRegex(finding, "early.cu:5: error: a barrier follows this return")

    def test_a_kernel_keeps_restrict_only_if_all_its_pointers_have_it(self) -> None:
        (self.folder / "alias.cu").write_text(
            "#define ALONE __restrict__\n"
            "__global__ void some(int *p, int *a, int *ALONE b) { p[1] = 77, b[0] = a[1]; }\n"
            "__global__ void all(int *__restrict__ a, int n, int *__restrict__ b) { *a = b[n]; }\n"
        )
        self.call(TROIKA, "translate", "alias.cu", "-o", "out")
        kernels = (self.folder / "out/alias.cl").read_text()
        self.assertIn("some(__global int *p, __global int *a, __global int *b)", kernels)
        self.assertIn("(__global int *restrict a, int n, __global int *restrict b)", kernels)

    def test_products_are_rounded_without_fmad(self) -> None:
        (self.folder / "fmad.cu").write_text(FMAD)
        self.call(TROIKA, "translate", "--fmad=false", "fmad.cu", "-o", "out")
        self.make()
        self.assertEqual(self.call("out/fmad").stdout, "0")

    def test_a_pointer_into_either_memory_is_listed(self) -> None:
        (self.folder / "either.cu").write_text(
            "__global__ void kernel(int *out, int choice)\n{\n    __shared__ int room[32];\n"
            "    int *p = room;\n    if (choice) p = out;\n    *p = 1;\n}\n"
        )
        said = self.call(TROIKA, "translate", "either.cu", "-o", "out", status=1).stderr
        self.assertRegex(said, "either.cu:5: error: .*address space")
        self.assertRegex(said, "either.cu:1: warning: .*no barrier")


class Makefiles(Case):
    """The same project through `troika cc`, in the ways in which Makefiles call nvcc."""

    def test_code_loaded_ahead_is_used_only_by_launches_that_would_make_it(self) -> None:
        (self.folder / "app.cu").write_text(
            "#include <stdio.h>\n#include <stdlib.h>\n__managed__ int sum;\n"
            "__global__ void add(int n) { for (int i = 0; i < n; i++) sum += i; }\n"
            "int main(int, char **v) { add<<<1, 1>>>(atoi(v[1])); cudaDeviceSynchronize(); "
            'printf("%d", sum); }\n'
        )
        self.call(TROIKA, "c++", "app.cu", "-o", "app")
        for n, total in (("5", "10"), ("5", "10"), ("6", "15")):
            self.assertEqual(self.call("./app", n).stdout, total)
        hints = (self.built / "cache").glob("*.ahead")
        [hint] = (h for h in hints if re.search("kernel .*add", h.read_text()))
        self.assertRegex(hint.read_text(), "kernel .*add.*\ncode ")
        hint.write_text("code 123 r\nkernel\n\x7f")
        self.assertEqual(self.call("./app", "6").stdout, "15")

    def test_c_files_stay_c_and_gcc_can_link(self) -> None:
        toolkit = BUILD / "lib/troika/cuda"
        (self.folder / "lib").mkdir()
        (self.folder / "lib/sizes.cuh").write_text("#define COUNT 10\n")
        (self.folder / "app.cu").write_text(SCALE)
        (self.folder / "report.c").write_text(REPORT)
        (self.folder / "other.c").write_text("int class;\n")
        flags = ["-arch=sm_70", "-DFACTOR=2", '-DLABEL="last"', "-Xcompiler", "-Wall"]
        self.call(toolkit / "bin/nvcc", *flags, "app.cu", "other.c", "report.c", "-o", "whole")
        self.assertEqual(self.call("./whole").stdout, "last 18\n")

        self.call(BUILD / "bin/troika-c++", *flags, "-dc", "app.cu", "report.c")
        self.call(BUILD / "bin/troika-c++", "-dlink", "app.o", "-o", "link.o")
        libraries = [f"-L{toolkit}/lib64", "-lcudart", f"-Wl,-rpath,{BUILD}/lib"]
        self.call("g++", "app.o", "link.o", "report.o", *libraries, "-o", "parts")
        self.assertEqual(self.call("./parts", **SANITIZER_FIRST).stdout, "last 18\n")


if __name__ == "__main__":
    unittest.main()
