"""Puts random C++ kernels together as the file that goes with main.c."""

from cxx_statements import scope_of
from cxx_types import Types

DIRECTIVES = ["target teams distribute parallel for", "target parallel for", "target"]


def kernel(seed: int) -> str:
    """A namespace whose `run` has one region. Each iteration leaves a hash and a struct."""
    types = Types(seed)
    record, scope = types.pick(types.records), scope_of("x", "y")
    scope.values += ["U(rows)", *(f"U({text})" for text, _ in record.fields_of("given")[:2])]
    if types.chance(0.5):
        before, work = "", types.statements(scope, 2, 5)
    else:
        scope.exits.append("return;")
        before = f"auto work = [=](Trace *t, U x, U y) {{\n{types.statements(scope, 2, 5)}\n}};"
        work = "work(t, x, y);"
    definitions = "\n".join(types.definitions)
    return f"""namespace kernel{seed} {{
{definitions}

void run(int rows, U *in, uint64_t *out)
{{
{record.name} given = make_{record.name}(in[99]), results[32];
{before}
#pragma omp {types.pick(DIRECTIVES)} map(to : in[0 : 64]) map(tofrom : out[0 : 32])
for (int i = 0; i < rows; i++) {{
Trace trace, *t = &trace;
U x = in[i], y = in[i + 32];
{work}
out[i] = trace.hash;
results[i] = given + make_{record.name}(U(trace.hash));
}}
for (int i = 0; i < rows; i++) in[i] = digest(results[i]);
}}
}}
"""


def cxx_program(seeds: range) -> dict[str, str]:
    calls = "".join(
        f"if (launch->seed == {seed}) kernel{seed}::run(launch->rows + 8, arrays->g, arrays->d);\n"
        for seed in seeds
    )
    text = (
        '#include "shared_cxx.h"\n\n'
        + "\n".join(kernel(seed) for seed in seeds)
        + f"\nconst int first_seed = {seeds.start}, seed_count = {len(seeds)};\n"
        + "const int fixed_sizes[2] = {};\n\n"
        + f"void run(const Launch *launch, int, int, Arrays *arrays)\n{{\n{calls}}}\n"
    )
    return {"kernels.cpp": text}
