"""Puts random kernels together as the two files that go with main.c."""

import random

from headers import literal
from random_c import ARRAYS, WIDE_ARRAYS, Kernel
from varied import Varied


def host_part(kernel: Varied) -> str:
    """Declares the numbers that the kernel's loop headers read."""
    lines = [*kernel.before_region]
    if kernel.in_memory:
        columns = (", ".join(literal("uint64_t", v) for v in values) for values in kernel.in_memory)
        elements = ", ".join(f"((uint64_t[]){{{column}}})[launch->turn]" for column in columns)
        lines.append(f"{kernel.word} stored{kernel.seed}[] = {{{elements}}};")
    return "".join(f"{line}\n" for line in lines)


def device_functions(lines: list[str]) -> str:
    return "\n".join(["#pragma omp declare target", *lines, "#pragma omp end declare target\n"])


def program(
    seeds: range, has_wide_arrays: bool, shares_region: bool, is_plain: bool
) -> dict[str, str]:
    """The text of each file. Kernels that share one region need only one build of a simulator."""
    arrays = ARRAYS | WIDE_ARRAYS if has_wide_arrays else ARRAYS
    sizes = random.Random(seeds.start)  # noqa: S311
    varied: list[Varied] = []
    cases = ""
    for seed in seeds:
        kernel = Kernel(seed, arrays) if is_plain else Varied(seed, arrays, not shares_region)
        text, is_in_region = kernel.text(), shares_region
        if isinstance(kernel, Varied):
            varied.append(kernel)
            is_in_region |= kernel.is_host_code
        if not is_in_region:
            text = f"#pragma omp target\n{{\n{text}\n}}"
        cases += f"if (which == {seed}) {{\n{text}\n}}\n"

    prototypes = [line for kernel in varied for line in kernel.prototypes]
    own = [line for kernel in varied for line in kernel.own_file]
    other = [line for kernel in varied for line in kernel.other_file]
    kernels = (
        f'#include "shared.h"\n\n{device_functions(prototypes + own)}\n'
        f"const int first_seed = {seeds.start}, seed_count = {len(seeds)};\n"
        f"const int fixed_sizes[2] = {{{sizes.randint(1, 23)}, {sizes.randint(1, 23)}}};\n\n"
        f"void run(const Launch *launch, int n, int m, Arrays *arrays)\n{{\n"
        + "".join(host_part(kernel) for kernel in varied)
        + "".join(f"{kind} *all_{name} = arrays->{name};\n" for name, kind in arrays.items())
        + f"#pragma omp target {'' if shares_region else 'data '}map(to : launch[0 : 1]) "
        + f"map(tofrom : {', '.join(f'all_{name}[0 : ELEMENTS]' for name in arrays)})\n"
        + "{\nconst int which = launch->seed, rows = launch->rows & 31;\n"
        + "const int columns = launch->columns;\n"
        + "".join(f"{kind} *{name} = all_{name} + ELEMENTS / 2;\n" for name, kind in arrays.items())
        + f"{cases}}}\n}}\n"
    )
    return {"kernels.c": kernels, "other.c": f'#include "shared.h"\n\n{device_functions(other)}'}
