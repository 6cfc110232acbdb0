/* Writes the host's side of a CUDA file: a stand-in (a launch stub) for each kernel, and the tables
 * that register them.
 *
 * Only its mangled name identifies an instance of a template, so the tables are written in
 * assembly. They refer to the stand-ins weakly, since the host compiler omits those that nothing
 * launches. */
#include "front/cuda/linkage.h"

#include "front/lower/linkage.h"
#include "front/syntax/ctype.h"
#include "front/syntax/lines.h"

#include "troika/cuda/cuda_runtime_api.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define TAG "__troika_tag"

/* ---- Stand-ins ---- */

/* The kernel's parameters as the arguments of a call, each after a comma. */
static const char *passed_on(Arena *arena, const Signature *kernel, Span head)
{
    Text text = {.arena = arena};
    LIST_FOR (param, kernel->params) {
        if (!*param->name)
            text_printf(&text, ",TroikaUnnamed()");
        else if (param == kernel->params.at || strcmp(param[-1].name, param->name) != 0)
            text_printf(&text, ",%s%s%s", debug_is_reference(param->debug) ? "&" : "", param->name,
                        cuda_is_pack(head, param->name) ? "..." : "");
    }
    return text_string(&text);
}

/* As TroikaSizes computes it. */
static uint64_t digest_of_sizes(const Signature *kernel)
{
    uint64_t digest = 0;
    for (int i = kernel->params.count - 1; i >= 0; i--) {
        const Parameter *param = &kernel->params.at[i];
        digest = digest * 65599 + (*param->name ? (uint64_t)param->type->size_bytes : 1);
    }
    return digest;
}

/* A template that has no instance for the device must have none for the host. That happens if clang
 * has rejected the code that makes the instance. */
static const char *stand_in_without_kernel(const CudaFile *file, const KernelBody *body)
{
    const Bitcode *code = file->lower->code;
    Text text = {.arena = code->arena};
    text_printf(&text, "{");
    Span keyword = token_next(body->head.begin);
    if (span_is(keyword, "template") && *token_next(token_next(keyword.end).end).begin != '>') {
        const char *message = "the host uses this kernel, but the device has no instance of it";
        LIST_FOR (error, code->errors)
            if (error->place.file && !strcmp(error->place.file, code->input->path)) {
                message = arena_printf(code->arena, "%s; clang reports at %s:%d: %s", message,
                                       error->place.file, error->place.line, error->message);
                break;
            }
        text_printf(&text, "struct __troika_own{};static_assert(!sizeof(__troika_own),");
        text_quote(&text, message, strlen(message));
        text_printf(&text, ");");
    }
    text_printf(&text, "static void*" TAG ";__troika_cuda_stand_in(&" TAG ",__func__);}");
    return text_string(&text);
}

/* `definition` is the body's index in the device's pass, or -1. */
static const char *stand_in(const CudaFile *file, const KernelBody *body, int definition)
{
    Arena *arena = file->lower->arena;
    const CudaKernel *longest = NULL; /* an empty pack leaves no name */
    Text sizes = {.arena = arena};
    LIST_FOR (kernel, file->kernels) {
        if (kernel->marks->definition != definition) continue;
        if (!longest || kernel->signature.params.count > longest->signature.params.count)
            longest = kernel;
        text_printf(&sizes, "||__troika_sizes::digest==%" PRIu64 "ul",
                    digest_of_sizes(&kernel->signature));
    }
    if (!longest) return stand_in_without_kernel(file, body);
    const char *arguments = passed_on(arena, &longest->signature, body->head);
    return arena_printf(
        arena,
        "{typedef decltype(__troika_cuda_sizes(%s))__troika_sizes;static_assert(%s,"
        "\"an argument of '%s' has another size for the host's compiler than for clang, which "
        "compiles the device's code; pass a plain struct instead\");"
        "static void*" TAG ";__troika_cuda_stand_in(&" TAG ",\"%s\"%s);}",
        arguments + (*arguments == ','), text_string(&sizes) + strlen("||"), longest->name,
        longest->name, arguments);
}

/* Matches the host pass's kernels to the device pass's by place. Both have them in the same order,
 * but either may have kernels that the other lacks. */
static void write_stand_ins(const CudaFile *file, CudaSource *host)
{
    Arena *arena = file->lower->arena;
    int next = 0;
    LIST_FOR (body, host->kernels) {
        int definition = -1;
        for (int i = next; definition < 0 && i < file->source.kernels.count; i++) {
            Place place = file->source.kernels.at[i].place;
            if (place.line != body->place.line || strcmp(place.file, body->place.file) != 0)
                continue;
            definition = i;
            next = i + 1;
        }
        edits_replace(&host->edits, (int)(body->text.begin - host->edits.source),
                      (int)(body->text.end - host->edits.source),
                      arena_printf(arena, "%s%s", stand_in(file, body, definition),
                                   lines_only(arena, body->text)));
    }
}

/* ---- Tables ---- */

static const char *tag_of(Arena *arena, const char *name)
{
    const char *scope =
        starts_with(name, "_Z") ? name + 2 : arena_printf(arena, "%zu%s", strlen(name), name);
    return arena_printf(arena, "_ZZ%sE%zu" TAG, scope, strlen(TAG));
}

static void list_name(Text *table, const char *name, int kernel, bool is_guess, int *count)
{
    int row = (*count)++;
    text_printf(table, ".weakref .Ltroika_function%d, %s\n", row, name);
    text_printf(table, ".weakref .Ltroika_tag%d, %s\n", row, tag_of(table->arena, name));
    text_printf(table, ".quad .Ltroika_function%d, .Ltroika_tag%d\n.long %d, %d\n", row, row,
                kernel, is_guess);
}

/* Compilers disagree on which static functions have an L in their mangled names, so both spellings
 * are listed. */
static void list_kernel(Text *table, const CudaKernel *kernel, const char *name, int index,
                        int *count)
{
    Arena *arena = table->arena;
    const char *at = strstr(name, arena_printf(arena, "%zu%s", strlen(kernel->name), kernel->name));
    list_name(table, name, index, kernel->linkage == LLVMWeakAnyLinkage, count);

    /* Hide the tag of a template's instance. Otherwise gcc makes all libraries share one, even
     * under RTLD_LOCAL. */
    if (kernel->linkage == LLVMLinkOnceODRLinkage || kernel->linkage == LLVMWeakODRLinkage)
        text_printf(table, ".weak %s\n.hidden %s\n", tag_of(arena, name), tag_of(arena, name));
    if (cuda_is_external(kernel->linkage) || !at) return;
    bool has_mark = at[-1] == 'L';
    list_name(
        table,
        arena_printf(arena, "%.*s%s%s", (int)(at - name) - has_mark, name, has_mark ? "" : "L", at),
        index, true, count);
    if (!kernel->is_instance) list_name(table, kernel->name, index, true, count);
}

static void put_quoted(Text *code, const char *text, const char *after)
{
    text_quote(code, text, strlen(text));
    text_printf(code, "%s", after);
}

static int define_kernels(const CudaFile *file, Text *code)
{
    Text table = {.arena = code->arena};
    int count = 0;
    text_printf(&table, ".pushsection .data.rel.ro,\"aw\"\n.balign 8\n__troika_kernels:\n");
    LIST_FOR (kernel, file->kernels)
        LIST_FOR (name, kernel->host_names)
            list_kernel(&table, kernel, *name, (int)(kernel - file->kernels.at), &count);
    text_printf(&table, ".quad 0\n.popsection\n");
    text_printf(code, "extern \"C\" const TroikaCudaKernel __troika_kernels[] "
                      "__attribute__((visibility(\"hidden\")));\n");
    cuda_put_assembly(code, &table);
    return count;
}

static void list_symbol(Text *table, const char *symbol, const char *name, const char *layout,
                        const char *storage, int flags)
{
    text_printf(table, "{");
    put_quoted(table, symbol, ",");
    put_quoted(table, name, ",");
    put_quoted(table, layout, ",");
    text_printf(table, "(void*)__builtin_addressof(%s),sizeof %s,%d},\n", storage, storage, flags);
}

static int define_symbols(const CudaFile *file, Text *code)
{
    Lower *l = file->lower;
    Text table = {.arena = l->arena};
    LIST_FOR (each, file->variables) {
        DebugVariable source = each->source;
        text_printf(code,
                    "static_assert(sizeof %s==%" PRId64 ",\"'%s' has another size for the host's "
                    "compiler than for clang, which compiles the device's code\");\n",
                    source.qualified_name, source.type->size_bytes, each->name);
        list_symbol(&table, import_symbol_name(l, each->global), each->name,
                    layout_of(l->unit, source.type), source.qualified_name,
                    (each->marks->is_managed ? TROIKA_CUDA_MANAGED : 0) |
                        (each->linkage == LLVMWeakAnyLinkage ? TROIKA_CUDA_WEAK : 0));
    }
    LIST_FOR (each, l->statics)
        list_symbol(&table, each->symbol, each->name, each->layout,
                    lower_define_static(l, each, code), 0);
    text_printf(code, "static const TroikaCudaSymbol __troika_symbols[]={%s{0}};\n",
                text_string(&table));
    return file->variables.count + l->statics.count;
}

const char *cuda_host_text(const CudaFile *file, CudaSource *host)
{
    write_stand_ins(file, host);
    cuda_wrap_lambdas(host, CUDA_HOST, file);
    if (file->lower->is_whole_program) cuda_make_variables_static(file, host);
    Text code = {.arena = file->lower->arena};
    text_printf(&code, "\n# 1 \"<troika>\" 3\n");
    int kernels = define_kernels(file, &code), symbols = define_symbols(file, &code);
    const char *bindings = cuda_define_bindings(file, &code);
    char *json = json_dumps(file->program, JSON_COMPACT);
    text_printf(&code, "static const TroikaCudaFile __troika_file={TROIKA_CUDA_ABI_VERSION,");
    put_quoted(&code, json, ",");
    free(json);
    text_printf(&code,
                "%d,__troika_kernels,%d,__troika_symbols};\n"
                "__attribute__((constructor(101)))static void __troika_cuda_load()"
                "{%stroika_cuda_register(&__troika_file);"
                "troika_cuda_register_symbols(&__troika_file,%s);}\n"
                "__attribute__((destructor(101)))static void __troika_cuda_unload()"
                "{troika_cuda_unregister(&__troika_file);}\n",
                kernels, symbols, text_string(&file->function_numbers), bindings);
    edits_insert(&host->edits, (int)strlen(host->edits.source), text_string(&code));
    return edits_apply(&host->edits);
}
