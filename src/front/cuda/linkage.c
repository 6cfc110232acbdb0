/* Makes device code link as it does under nvcc, by way of the host's linker.
 *
 * A __device__ function has no code on the host, so an empty function represents it to the linker.
 * That function has protected visibility, since nvcc links the device code of each library
 * separately. */
#include "front/cuda/linkage.h"

#include "front/lower/linkage.h"

#include <string.h>

#define REPRESENTATIVE "__troika_device_"
#define OFFER "__troika_offers_"

void cuda_put_assembly(Text *code, const Text *assembly)
{
    text_printf(code, "__asm__(");
    text_quote(code, text_string(assembly), assembly->length);
    text_printf(code, ");\n");
}

/* ---- Without -rdc ---- */

/* Whether the declaration at `start` declares the name, as opposed to using it for a parameter or
 * in an initialiser. */
static bool declares(const char *start, const char *name)
{
    bool is_value = false;
    Span before = span_of("");
    for (Span t = token_next(start); *t.begin && *t.begin != ';'; t = token_next(t.end)) {
        if (*t.begin == '{' && *before.begin == '(') return false; /* a function's body */
        if (!is_value && span_is(t, name) && !span_is(before, "::")) return true;
        if (strchr("=,", *t.begin)) is_value = *t.begin == '=';
        bool groups_pointer = *t.begin == '(' && *token_next(t.end).begin == '*';
        if (strchr("([{", *t.begin) && !groups_pointer) t = token_group(t.begin);
        before = t;
    }
    return false;
}

/* The variable's definition, if `static` can be added to it. A variable that was declared `extern`
 * earlier cannot become static, and nvcc refuses it. */
static OpenDeclaration *open_definition(CudaSource *host, const CudaVariable *variable)
{
    Place place = variable->source.place;
    OpenDeclaration *definition = NULL;
    LIST_FOR (d, host->declarations) {
        bool is_before = d->place.line <= place.line && !strcmp(d->place.file, place.file);
        if ((!is_before && !d->is_extern) || !declares(d->start, variable->name)) continue;
        if (d->is_extern) return NULL;
        definition = d;
    }
    return definition;
}

void cuda_make_variables_static(const CudaFile *file, CudaSource *host)
{
    Map done = {0};
    LIST_FOR (variable, file->variables) {
        OpenDeclaration *d =
            variable->linkage == LLVMExternalLinkage ? open_definition(host, variable) : NULL;
        if (!d || map_get(&done, d)) continue;
        map_put(file->lower->arena, &done, d, d);
        edits_insert(&host->edits, (int)(d->start - host->edits.source), "static ");
    }
}

/* ---- With -rdc ---- */

static void define_representative(const CudaFile *file, const Function *function, const char *name,
                                  Text *code)
{
    const CudaMarks *marks = ir_name_find(&file->marks, function->link_name);
    bool is_hidden = marks && marks->is_hidden;
    text_printf(code, "extern \"C\" __attribute__((visibility(\"%s\")%s))void %s(){}\n",
                is_hidden ? "hidden" : "protected", function->is_weak ? ",weak" : "", name);
}

/* Makes the linker pull in the archive member that defines a device symbol. An undefined symbol
 * that nothing refers to does that, and is no error if no member defines it. */
static void note_for_archives(Text *assembly, const char *name, bool is_defined)
{
    if (is_defined)
        text_printf(assembly, ".weak " OFFER "%s\n.set " OFFER "%s, 0\n", name, name);
    else
        text_printf(assembly, ".globl " OFFER "%s\n", name);
}

const char *cuda_define_bindings(const CudaFile *file, Text *code)
{
    Lower *l = file->lower;
    SymbolTable table = {"__troika_cuda_bindings", {.arena = l->arena}, {.arena = l->arena}};
    Text assembly = {.arena = l->arena};
    LIST_FOR (each, l->functions) {
        const Function *function = *each;
        if (!linkage_decides(function) || (function->is_defined && l->is_whole_program)) continue;
        const char *representative =
            arena_printf(l->arena, REPRESENTATIVE "%s", function->link_name);
        if (function->is_defined) define_representative(file, function, representative, code);
        symbols_add_function(&table, function, representative);
        note_for_archives(&assembly, function->link_name, function->is_defined);
    }

    Strings defined = {0};
    LIST_FOR (each, l->statics) LIST_PUSH(l->arena, defined, each->symbol);
    LIST_FOR (each, file->variables) {
        const char *name = import_symbol_name(l, each->global);
        LIST_PUSH(l->arena, defined, name);
        if (cuda_is_external(each->linkage) && !l->is_whole_program)
            note_for_archives(&assembly, name, true);
    }
    Strings imported = linkage_imported_variables(l, defined);
    LIST_FOR (name, imported) {
        symbols_add_variable(&table, *name);
        note_for_archives(&assembly, *name, false);
    }
    cuda_put_assembly(code, &assembly);
    return symbols_define(&table, code);
}
