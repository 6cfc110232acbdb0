/* Writes the host's side of a CUDA file: a stand-in (a launch stub) for each kernel, and the tables
 * that register them.
 *
 * Only its mangled name identifies an instance of a template, so the tables are written in
 * assembly. They refer to the stand-ins weakly, since the host compiler omits those that nothing
 * launches. */
#include "front/cuda/linkage.h"

#include "front/syntax/layout.h"
#include "front/syntax/lines.h"

#include "troika/cuda/cuda_runtime_api.h"

#include <stdlib.h>
#include <string.h>

#define TAG "__troika_tag"

/* ---- Stand-ins ---- */

static Place place_of_body(Unit *unit, CXCursor definition)
{
    Cursors parts = unit_children(unit, definition);
    for (int i = parts.count - 1; i >= 0; i--)
        if (parts.at[i].kind == CXCursor_CompoundStmt)
            return unit_place(unit, clang_getCursorLocation(parts.at[i]));
    return (Place){""};
}

static const char *stand_in(Unit *unit, CXCursor definition)
{
    Text text = {.arena = unit->arena};
    text_printf(&text, "{static void*" TAG ";__troika_cuda_stand_in(&" TAG ",\"%s\"",
                unit_string(unit, clang_getCursorSpelling(definition)));
    Cursors parts = unit_children(unit, definition);
    LIST_FOR (part, parts) {
        if (part->kind != CXCursor_ParmDecl) continue;
        CXType type = clang_getCursorType(*part);
        const char *name = unit_string(unit, clang_getCursorSpelling(*part));
        bool is_pack = strstr(unit_string(unit, clang_getTypeSpelling(type)), "...");
        if (!*name)
            text_printf(&text, ",TroikaUnnamed()");
        else
            text_printf(&text, ",%s%s%s", ctype_is_reference(type) ? "&" : "", name,
                        is_pack ? "..." : "");
    }
    text_printf(&text, ");}");
    return text_string(&text);
}

/* Matches the host pass's kernels to the device pass's by place. Both have them in the same order,
 * but either may have kernels that the other lacks. */
static void write_stand_ins(const CudaFile *file, CudaSource *host)
{
    Unit *unit = file->lower->unit;
    int next = 0;
    LIST_FOR (body, host->kernels) {
        const char *code = "{static void*" TAG ";__troika_cuda_stand_in(&" TAG ",__func__);}";
        for (int i = next; i < file->definitions.count; i++) {
            Place place = place_of_body(unit, file->definitions.at[i]);
            if (place.line != body->place.line || strcmp(place.file, body->place.file) != 0)
                continue;
            code = stand_in(unit, file->definitions.at[i]);
            next = i + 1;
            break;
        }
        edits_replace(&host->edits, (int)(body->text.begin - host->edits.source),
                      (int)(body->text.end - host->edits.source),
                      arena_printf(unit->arena, "%s%s", code, lines_only(unit->arena, body->text)));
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
static void list_kernel(Unit *unit, Text *table, const Decl *kernel, int index, int *count)
{
    const char *name = ast_link_name(unit, kernel);
    const char *own = arena_printf(unit->arena, "%zu%s", strlen(kernel->name), kernel->name);
    const char *at = strstr(name, own);
    list_name(table, name, index, kernel->is_weak, count);

    /* Hide the tag of a template's instance. Otherwise gcc makes all libraries share one, even
     * under RTLD_LOCAL. */
    if (kernel->is_external && ast_is_in_every_user(kernel->cursor))
        text_printf(table, ".weak %s\n.hidden %s\n", tag_of(unit->arena, name),
                    tag_of(unit->arena, name));
    if (kernel->is_external || !at) return;
    bool has_mark = at[-1] == 'L';
    list_name(table,
              arena_printf(unit->arena, "%.*s%s%s", (int)(at - name) - has_mark, name,
                           has_mark ? "" : "L", at),
              index, true, count);
    if (clang_Cursor_getNumTemplateArguments(kernel->cursor) < 0)
        list_name(table, kernel->name, index, true, count);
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
        list_kernel(file->lower->unit, &table, *kernel, (int)(kernel - file->kernels.at), &count);
    text_printf(&table, ".quad 0\n.popsection\n");
    text_printf(code, "extern \"C\" const TroikaCudaKernel __troika_kernels[] "
                      "__attribute__((visibility(\"hidden\")));\n");
    cuda_put_assembly(code, &table);
    return count;
}

static void list_symbol(Lower *l, Text *table, const char *symbol, const Decl *decl,
                        const char *storage)
{
    text_printf(table, "{");
    put_quoted(table, symbol, ",");
    put_quoted(table, decl->name, ",");
    put_quoted(table, layout_of(l->unit, decl->type), ",");
    int flags = (cuda_is(l->unit, decl->cursor, "managed") ? TROIKA_CUDA_MANAGED : 0) |
                (decl->is_weak ? TROIKA_CUDA_WEAK : 0);
    text_printf(table, "(void*)__builtin_addressof(%s),sizeof %s,%d},\n", storage, storage, flags);
}

static int define_symbols(const CudaFile *file, Text *code)
{
    Lower *l = file->lower;
    Text table = {.arena = l->arena};
    LIST_FOR (each, file->variables)
        list_symbol(l, &table, lower_symbol_name(l, *each), *each,
                    ast_qualified_name(l->unit, *each));
    LIST_FOR (each, l->statics)
        list_symbol(l, &table, each->symbol, each->decl, lower_define_static(l, each, code));
    text_printf(code, "static const TroikaCudaSymbol __troika_symbols[]={%s{0}};\n",
                text_string(&table));
    return file->variables.count + l->statics.count;
}

const char *cuda_host_text(const CudaFile *file, CudaSource *host)
{
    write_stand_ins(file, host);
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
                "{troika_cuda_register(&__troika_file);"
                "troika_cuda_register_symbols(&__troika_file,%s);}\n"
                "__attribute__((destructor(101)))static void __troika_cuda_unload()"
                "{troika_cuda_unregister(&__troika_file);}\n",
                kernels, symbols, bindings);
    edits_insert(&host->edits, (int)strlen(host->edits.source), text_string(&code));
    return edits_apply(&host->edits);
}
