/* Warns of device code that troika leaves to the host. Such a program is still correct, only slow,
 * so it is built anyway. */
#include "cli/compile/host_only.h"

#include "cli/compile/arguments.h"
#include "front/syntax/lines.h"

#include <stdio.h>
#include <string.h>

static bool is_openacc(Span line)
{
    Span pragma = token_or_directive(line.begin + 1), name = token_or_directive(pragma.end);
    return name.end <= line.end && span_is(pragma, "pragma") && span_is(name, "acc");
}

void host_only_warn_of_openacc(Arena *arena, const char *path, const char *text)
{
    if (!strstr(text, "#pragma acc")) return;
    Lines lines = {arena, {path, 1, 1}, text};
    for (Span t = token_or_directive(text); *t.begin; t = token_or_directive(t.end)) {
        if (*t.begin != '#' || lines_read_marker(&lines, t) || !is_openacc(t)) continue;
        Place place = lines_place(&lines, t.begin);
        fprintf(stderr,
                "%s:%d:1: warning: troika does not offload OpenACC, so the code under this file's "
                "`#pragma acc` runs on the host; write `#pragma omp target` to use a device\n",
                place.file, place.line);
        return;
    }
}

void host_only_warn_of_language(const char *path)
{
    fprintf(stderr,
            "%s: warning: troika does not offload Fortran or Objective-C, so all of this file runs "
            "on the host; move the loops for a device into a C function\n",
            path);
}

void host_only_warn_of_object(const char *path)
{
    static const char *const launchers[] = {"GOMP_target_ext", "GOACC_parallel_keyed",
                                            "__tgt_target_kernel", NULL};
    const char *name = basename(path);
    bool defines_them = starts_with(name, "libgomp") || starts_with(name, "libomp");
    if (!defines_them && object_names_any(path, launchers))
        fprintf(stderr,
                "%s: warning: another compiler has built its regions, so they do not run on "
                "troika's devices; compile its C and C++ sources with troika\n",
                path);
}
