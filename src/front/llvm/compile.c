/* Runs the clang program on preprocessed text, and reads its bitcode. libclang cannot generate
 * code. */
#include "front/llvm/bitcode.h"

#include "base/file.h"
#include "base/process.h"
#include "base/settings.h"
#include "front/llvm/mend.h"
#include "front/syntax/hints.h"
#include "front/syntax/lines.h"
#include "front/syntax/unit.h"

#include <llvm-c/BitReader.h>
#include <stdio.h>
#include <string.h>

// clang-format off
static const char *const code_flags[] = {
    /* -O2 brings the bodies of inline functions, and the starts and ends of variables' lives. */
    "-c", "-emit-llvm", "-O2", "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-llvm-verifier",
    "-g", "-fstandalone-debug", "-fno-discard-value-names", "-fdebug-compilation-dir=.",
    "-fno-builtin", "-fno-math-errno", "-ffp-contract=off",
    "-fignore-exceptions", "-fno-threadsafe-statics", "-fno-stack-protector",
    /* Other files may call a constructor by either of its names, so each needs a body. */
    "-Xclang", "-mno-constructor-aliases",
    NULL};
// clang-format on

/* The last of the user's flags that speaks of a rule decides it. */
static void add_arithmetic_flags(Arena *arena, const FrontInput *in, Process *clang)
{
    bool wraps = false, has_limited_range = false;
    const struct {
        const char *flag;
        bool *rule, value;
    } rows[] = {
        {"-Ofast", &has_limited_range, true},
        {"-ffast-math", &has_limited_range, true},
        {"-fcx-limited-range", &has_limited_range, true},
        {"-fcx-fortran-rules", &has_limited_range, true},
        {"-fno-fast-math", &has_limited_range, false},
        {"-fno-cx-limited-range", &has_limited_range, false},
        {"-fno-cx-fortran-rules", &has_limited_range, false},
        {"-fwrapv", &wraps, true},
        {"-fno-strict-overflow", &wraps, true},
        {"-fno-wrapv", &wraps, false},
    };
    LIST_FOR (flag, in->flags)
        for (int i = 0; i < COUNT_OF(rows); i++)
            if (!strcmp(*flag, rows[i].flag)) *rows[i].rule = rows[i].value;
    if (wraps) PROCESS_ADD(arena, clang, "-fwrapv");

    /* Fortran's rules skip the tests for infinities, but still scale a division. */
    if (has_limited_range) PROCESS_ADD(arena, clang, "-fcx-fortran-rules");
}

static void note_marker(Bitcode *code, const Lines *lines, Span marker)
{
    const char *quote = memrchr(marker.begin, '"', (size_t)(marker.end - marker.begin));
    if (!quote) return;
    size_t length = (size_t)(marker.end - quote);

    /* gcc also gives the flag 3 to a system macro's expansion in the user's own file, but never on
     * entering that file. */
    bool enters = memchr(quote, '1', length) || *lines->place.file == '<';
    if (enters && memchr(quote, '3', length))
        *ir_name_slot(&code->system_files, lines->place.file) = code;
}

/* `extern template` leaves the instance's functions to another file, which has no device code for
 * them. Of the standard library's, only strings can run on a device, and streams are slow to build.
 */
static void erase_extern_template(const Bitcode *code, char *line, const char *file)
{
    Span first = token_or_directive(line);
    if (!span_is(first, "extern")) return;
    Span second = token_next(first.end), subject = token_next(token_next(second.end).end);
    if (!span_is(second, "template") ||
        (ir_name_find(&code->system_files, file) && !span_is(subject, "basic_string")))
        return;
    for (Span token = first; *token.begin && *token.begin != ';'; token = token_next(token.end))
        memset(line + (token.begin - line), ' ', (size_t)(token.end - token.begin));
}

/* Finds the system headers and the places of the loop hints, and returns the text without those. */
static const char *read_directives(Bitcode *code, const char *given)
{
    char *text = arena_strdup(code->arena, given);
    LoopHints hints = {0};
    Lines lines = {code->arena, {code->input->path, 1, 1}, text};
    int placed = 0;
    for (char *line = text, *end; *line; line = end + (*end != 0)) {
        end = line + strcspn(line, "\n");
        Span first = {line + strspn(line, " \t"), end};
        if (*first.begin == '#') {
            Span word = token_or_directive(first.begin + 1), next = token_or_directive(word.end);
            if (lines_read_marker(&lines, first))
                note_marker(code, &lines, first);
            else if (span_is(word, "pragma") && span_is(next, "GCC") &&
                     span_is(token_or_directive(next.end), "system_header"))
                *ir_name_slot(&code->system_files, lines.place.file) = code;
            else if (span_is(word, "pragma") &&
                     hints_read(code->arena, text, (Span){word.end, end}, &hints))
                memset(line, ' ', (size_t)(end - line));
        } else if (*first.begin == 'e') {
            erase_extern_template(code, line, lines.place.file);
        }
        for (; placed < hints.count && text + hints.at[placed].offset < end; placed++) {
            int offset = hints.at[placed].offset;
            Place place = lines_place(&lines, text + offset);
            place.column = (int)(text + offset - line) + 1;
            LIST_PUSH(code->arena, code->hints, {place, hints_at(hints, offset)});
        }
    }
    return text;
}

void bitcode_read_hints(Bitcode *code, const char *text)
{
    read_directives(code, text);
}

static void ignore_diagnostic(LLVMDiagnosticInfoRef info, void *context)
{
}

static bool read_bitcode(Bitcode *code, const char *path, Error *err)
{
    size_t size_bytes;
    const char *bytes = file_read(code->arena, path, &size_bytes, err);
    if (!bytes) return false;
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(bytes, size_bytes, path, false);
    bool failed = LLVMParseBitcodeInContext2(code->context, buffer, &code->module);
    LLVMDisposeMemoryBuffer(buffer);
    if (failed)
        return error_set(err, "LLVM cannot read what " TROIKA_CLANG " wrote; install a clang and "
                              "a libLLVM of one version");
    code->layout = LLVMGetModuleDataLayout(code->module);
    return true;
}

/* Passes on clang's own errors, as many as fit. */
static bool report(const Process *clang, Error *err)
{
    if (!process_survived(clang, err)) return false;
    *err = (Error){0};
    for (const char *line = clang->output, *end; *line; line = end + (*end != 0)) {
        end = line + strcspn(line, "\n");
        size_t used = strlen(err->message), length = (size_t)(end - line);
        if (!memmem(line, length, "error: ", strlen("error: "))) continue;
        if (used + length + 2 > sizeof err->message) break;
        if (used) err->message[used++] = '\n';
        memcpy(err->message + used, line, length);
    }
    return *err->message ? false : error_set(err, "clang failed: %s", clang->output);
}

static bool compile_in(Bitcode *code, const char *folder, const char *text, Strings more_flags,
                       Error *err)
{
    Arena *arena = code->arena;
    const char *source = arena_printf(arena, "%s/device", folder);
    const char *output = arena_printf(arena, "%s/device.bc", folder);
    Process clang = {.capture = true, .recurses_deeply = true};
    PROCESS_ADD(arena, &clang, TROIKA_CLANG);
    Strings flags = unit_flags(arena, code->input);
    LIST_FOR (flag, flags) PROCESS_ADD(arena, &clang, *flag);
    process_add(arena, &clang, code_flags);
    PROCESS_ADD(arena, &clang, "-fno-caret-diagnostics", "-fno-color-diagnostics");
    bool mends = code->input->language != FRONT_OPENCL; /* which is meant for no other compiler */
    if (mends) PROCESS_ADD(arena, &clang, DIAGNOSTICS_FLAGS);
    add_arithmetic_flags(arena, code->input, &clang);
    LIST_FOR (flag, more_flags) PROCESS_ADD(arena, &clang, *flag);
    PROCESS_ADD(arena, &clang, source, "-o", output);
    Mender mender = {code};
    if (mends) text = mend_intrinsics(&mender, tgmath_spell_out(arena, text));
    for (; text; text = mend_text(&mender, text, clang.output, err)) {
        if (!file_write(source, text, strlen(text), err) || !process_run(arena, &clang, err))
            return false;
        if (!clang.status) return read_bitcode(code, output, err);
        if (!mends || !process_survived(&clang, err)) return report(&clang, err);
    }
    return false;
}

bool bitcode_compile(Bitcode *code, Arena *arena, const FrontInput *in, const char *text,
                     Strings more_flags, Error *err)
{
    *code = (Bitcode){arena, in, LLVMContextCreate(), .system_files.arena = arena,
                      .linkages.arena = arena};
    LLVMContextSetDiagnosticHandler(code->context, ignore_diagnostic, NULL);
    code->builder = LLVMCreateBuilderInContext(code->context);
    if (strstr(setting_text("TROIKA_DUMP", ""), "source")) fputs(text, stderr);
    const char *folder = file_scratch_folder(arena, NULL, err);
    if (!folder) return false;
    bool ok = compile_in(code, folder, read_directives(code, text), more_flags, err);
    file_remove_tree(folder);
    return ok;
}

void bitcode_close(Bitcode *code)
{
    if (code->builder) LLVMDisposeBuilder(code->builder);
    if (code->module) LLVMDisposeModule(code->module);
    if (code->context) LLVMContextDispose(code->context);
    *code = (Bitcode){0};
}
