/* Runs libclang on text that another compiler has preprocessed. */
#include "front/syntax/unit.h"

#include "front/syntax/prune.h"

#include <ctype.h>
#include <string.h>

static const char file_name[] = "troika-input";

static const char *const common_flags[] = {
    "-undef",          "-nostdinc",        "-ferror-limit=0",      "-fno-spell-checking",
    "-Wno-everything", "-Wsystem-headers", "-fbracket-depth=2048", NULL};

static const char *const c_flags[] = {"-xc",
                                      "-std=gnu17",
                                      "-Werror=implicit-function-declaration",
                                      "-Wno-int-conversion",
                                      "-Wno-incompatible-function-pointer-types",
                                      "-Wno-implicit-int",
                                      NULL};

static const char *const cxx_flags[] = {"-xc++", "-std=gnu++17", "-fno-access-control", NULL};

static const char *const opencl_flags[] = {
    "-xcl", "-target", "spir64", "-Wno-everything", "-fbracket-depth=2048", NULL};

/* Words that gcc knows and clang does not. */
static const char *const gcc_flags[] = {"-D__malloc__(...)=__malloc__", "-D__float80=long double",
                                        "-D__builtin_tgmath=((double(*)(void*,...))0)", NULL};
static const char *const gcc_float_flags[] = {"-D_Float32=float",       "-D_Float64=double",
                                              "-D_Float32x=double",     "-D_Float64x=long double",
                                              "-D_Float128=__float128", NULL};

/* The user's flags that change what the source means; a row matches every flag that it begins. */
static const char *const forwarded_flags[] = {"-std=",
                                              "-ansi",
                                              "-funsigned-char",
                                              "-fsigned-char",
                                              "-fno-signed-char",
                                              "-fshort-enums",
                                              "-fno-short-enums",
                                              "-fshort-wchar",
                                              "-fpack-struct",
                                              "-fms-extensions",
                                              "-fchar8_t",
                                              "-fvisibility",
                                              "-mms-bitfields",
                                              "-fno-unsigned-char",
                                              NULL};

static void add_flags(Arena *arena, Strings *flags, const char *const *more)
{
    for (; *more; more++) LIST_PUSH(arena, *flags, *more);
}

static bool is_forwarded(const char *flag, bool is_cxx)
{
    if (starts_with(flag, "-std=") && is_cxx != (strstr(flag, "++") != NULL)) return false;
    for (const char *const *row = forwarded_flags; *row; row++)
        if (starts_with(flag, *row)) return true;
    return false;
}

Strings unit_flags(Arena *arena, const FrontInput *in)
{
    bool is_cxx = in->language != FRONT_C;
    Strings flags = {0};
    if (in->language == FRONT_OPENCL) {
        add_flags(arena, &flags, opencl_flags);
        return flags;
    }
    add_flags(arena, &flags, common_flags);
    add_flags(arena, &flags, is_cxx ? cxx_flags : c_flags);
    if (!in->host_is_clang) add_flags(arena, &flags, gcc_flags);

    /* The linker's names of kernels must be the host's, and gcc has those that clang had. */
    if (!in->host_is_clang && in->language == FRONT_CUDA)
        LIST_PUSH(arena, flags, "-fclang-abi-compat=17");

    /* Under this flag a lambda's linker name follows from its place in the text. Otherwise it
     * depends on which names were asked for before, so libclang and clang would differ. */
    if (in->language == FRONT_CXX)
        add_flags(arena, &flags, (const char *const[]){"-Xclang", "-fsycl-is-host", NULL});

    /* Where the compiler lacks these types, the C library declares them itself. */
    if (!in->host_is_clang && !strstr(in->text, "typedef float _Float32;"))
        add_flags(arena, &flags, gcc_float_flags);
    if (!in->host_is_clang && front_has_flag(in, "-fsingle-precision-constant"))
        add_flags(arena, &flags,
                  (const char *const[]){"-Xclang", "-cl-single-precision-constant", NULL});
    LIST_FOR (flag, in->flags)
        if (is_forwarded(*flag, is_cxx)) LIST_PUSH(arena, flags, *flag);
    return flags;
}

/* Refuses what would give the host's types a meaning that device code cannot follow. */
static bool check_types_agree(const FrontInput *in, Error *err)
{
    static const struct {
        const char *flag, *advice;
        bool only_with_gcc;
    } rows[] = {
        {"-fpack-struct", "use __attribute__((packed)) on the structs that need it"},
        {"-fpack-struct=1", "use `#pragma pack` around the structs that need it"},
        {"-fpack-struct=2", "use `#pragma pack` around the structs that need it"},
        {"-fpack-struct=4", "use `#pragma pack` around the structs that need it"},
        {"-funsigned-bitfields", "declare those fields `unsigned`", true},
        {"-fno-signed-bitfields", "declare those fields `unsigned`", true},
        {"-fsso-struct=big-endian", "swap the bytes with __builtin_bswap32 and its kin", true},
    };
    for (int i = 0; i < COUNT_OF(rows); i++)
        if (front_has_flag(in, rows[i].flag) && !(rows[i].only_with_gcc && in->host_is_clang))
            return error_set(err, "%s has device code, which cannot be built with %s; %s", in->path,
                             rows[i].flag, rows[i].advice);
    static const char order[] = "scalar_storage_order";
    bool obeys_order = in->language == FRONT_C && !in->host_is_clang;
    for (const char *at = in->text; obeys_order && (at = strstr(at, order)); at += strlen(order))
        if (starts_with(at + strlen(order) + strspn(at + strlen(order), "_ (\""), "big"))
            return error_set(
                err,
                "%s has device code, which cannot follow a big-endian %s; move that struct to "
                "another file, or swap the bytes with __builtin_bswap32 and its kin",
                in->path, order);
    return true;
}

/* Declares a function whose result is a template's instance for the numbers of a sequence. */
static void declare_pack_helpers(Edits *shadow)
{
    /* Some versions of clang accept a template for any of these, so a further parameter ranks them.
     */
    static const char *const types[][2] = {{"unsigned long", "char*"},
                                           {"long", "const char*"},
                                           {"int", "const void*"},
                                           {"unsigned", "bool"}};
    int at = (int)(token_next(shadow->source).begin - shadow->source);
    edits_insert(shadow, at, "template<class __T,__T...>struct __troika_sequence{};");
    for (int i = 0; i < COUNT_OF(types); i++)
        edits_insert(shadow, at,
                     arena_printf(shadow->arena,
                                  "template<template<%s...>class __C,long...__i>__C<__i...>"
                                  "__troika_with(__troika_sequence<long,__i...>,%s);",
                                  types[i][0], types[i][1]));
}

static const char *start_of_name(const char *text, const char *end)
{
    while (end > text && isspace((unsigned char)end[-1])) end--;
    while (end > text && (isalnum((unsigned char)end[-1]) || strchr("_:", end[-1]))) end--;
    return end;
}

/* Handles `C<__integer_pack(n)...>` and `C<T, __integer_pack(n)...>`. */
void unit_mend_library(Edits *shadow)
{
    static const char builtin[] = "__integer_pack(";
    const char *text = shadow->source;
    Arena *arena = shadow->arena;
    bool has_helpers = false;
    for (const char *at = text; (at = strstr(at, builtin)); at++) {
        Span count = token_group(at + strlen(builtin) - 1);
        Span dots = token_next(count.end);
        const char *open = memrchr(text, '<', (size_t)(at - text));
        if (!open || !starts_with(dots.begin, "...")) continue;
        Span close = token_next(dots.begin + strlen("..."));
        Spans before = token_split(arena, (Span){open + 1, at}, ',');
        if (!span_is(close, ">") || before.count > 2 || !span_is_blank(before.at[before.count - 1]))
            continue;
        const char *name = start_of_name(text, open);
        if (before.count == 1 && !has_helpers) declare_pack_helpers(shadow);
        has_helpers |= before.count == 1;
        edits_replace(shadow, (int)(name - text), (int)(open + 1 - text),
                      arena_printf(arena,
                                   before.count == 1
                                       ? "__decltype(::__troika_with<%.*s>("
                                         "__make_integer_seq< ::__troika_sequence,long,"
                                       : "__make_integer_seq<%.*s,",
                                   (int)(open - name), name));
        edits_replace(shadow, (int)(at - text), (int)(count.begin - text), "");
        edits_replace(shadow, (int)(dots.begin - text), (int)(close.end - text),
                      before.count == 1 ? ">(),(char*)0))" : ">");
    }
}

int location_offset(CXSourceLocation location)
{
    unsigned offset;
    clang_getFileLocation(location, NULL, NULL, NULL, &offset);
    return (int)offset;
}

static void collect_errors(Unit *unit)
{
    CXDiagnosticSet set = clang_getDiagnosticSetFromTU(unit->parsed);
    unsigned count = clang_getNumDiagnosticsInSet(set);
    for (unsigned i = 0; i < count; i++) {
        CXDiagnostic diagnostic = clang_getDiagnosticInSet(set, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
            CXSourceLocation location = clang_getDiagnosticLocation(diagnostic);
            LIST_PUSH(unit->arena, unit->errors,
                      {location_offset(location), unit_place(unit, location),
                       unit_string(unit, clang_getDiagnosticSpelling(diagnostic)),
                       clang_Location_isInSystemHeader(location)});
        }
        clang_disposeDiagnostic(diagnostic);
    }
}

bool unit_open(Unit *unit, Arena *arena, const FrontInput *in, const char *text, Error *err)
{
    *unit = (Unit){.arena = arena,
                   .text = text,
                   .is_cxx = in->language == FRONT_CXX || in->language == FRONT_CUDA,
                   .is_cuda = in->language == FRONT_CUDA};
    if (!check_types_agree(in, err)) return false;
    unit->index = clang_createIndex(0, 0);
    if (unit->is_cxx && !in->keeps_whole_library)
        unit->text = text = prune_library(arena, text, in->text);
    Strings flags = unit_flags(arena, in);
    struct CXUnsavedFile file = {file_name, text, strlen(text)};
    enum CXErrorCode code =
        clang_parseTranslationUnit2(unit->index, file.Filename, flags.at, flags.count, &file, 1,
                                    CXTranslationUnit_KeepGoing, &unit->parsed);
    if (code != CXError_Success)
        return error_set(err,
                         "libclang could not parse %s (its error %d); see that it knows the "
                         "-std= that you gave",
                         in->path, code);
    collect_errors(unit);
    return true;
}

void unit_close(Unit *unit)
{
    if (unit->parsed) clang_disposeTranslationUnit(unit->parsed);
    if (unit->index) clang_disposeIndex(unit->index);
    *unit = (Unit){0};
}

const UnitError *unit_error_within(const Unit *unit, int begin, int end)
{
    LIST_FOR (error, unit->errors)
        if (error->offset >= begin && error->offset <= end) return error;
    return NULL;
}

const char *unit_string(Unit *unit, CXString taken)
{
    const char *bytes = clang_getCString(taken);
    const char *copy = arena_strdup(unit->arena, bytes ? bytes : "");
    clang_disposeString(taken);
    return copy;
}

Place unit_place(Unit *unit, CXSourceLocation location)
{
    CXString file;
    unsigned line, column;
    clang_getPresumedLocation(location, &file, &line, &column);
    const char *name = clang_getCString(file);
    if (line && (!unit->last_file || strcmp(unit->last_file, name) != 0))
        unit->last_file = arena_strdup(unit->arena, name);
    clang_disposeString(file);
    return line ? (Place){unit->last_file, (int)line, (int)column} : (Place){0};
}

Place unit_place_at(Unit *unit, int offset)
{
    CXFile file = clang_getFile(unit->parsed, file_name);
    return unit_place(unit, clang_getLocationForOffset(unit->parsed, file, (unsigned)offset));
}

typedef struct Children {
    Arena *arena;
    Cursors list;
} Children;

static enum CXChildVisitResult add_child(CXCursor child, CXCursor parent, CXClientData data)
{
    Children *children = data;
    LIST_PUSH(children->arena, children->list, child);
    return CXChildVisit_Continue;
}

Cursors unit_children(Unit *unit, CXCursor parent)
{
    Children children = {unit->arena};
    clang_visitChildren(parent, add_child, &children);
    return children.list;
}

static enum CXVisitorResult add_field(CXCursor field, CXClientData data)
{
    add_child(field, field, data);
    return CXVisit_Continue;
}

Cursors unit_fields(Unit *unit, CXType record)
{
    Children fields = {unit->arena};
    clang_Type_visitFields(record, add_field, &fields);
    return fields.list;
}

const char *unit_annotation(Unit *unit, CXCursor declaration, const char *prefix)
{
    bool is_template = declaration.kind == CXCursor_FunctionTemplate; /* its pattern has them */
    if (!is_template && !clang_Cursor_hasAttrs(declaration)) return NULL;
    Cursors children = unit_children(unit, declaration);
    LIST_FOR (child, children) {
        if (child->kind != CXCursor_AnnotateAttr) continue;
        const char *text = unit_string(unit, clang_getCursorSpelling(*child));
        if (starts_with(text, prefix)) return text + strlen(prefix);
    }
    return NULL;
}

int cursor_offset(CXCursor cursor)
{
    return location_offset(clang_getCursorLocation(cursor));
}

int cursor_begin(CXCursor cursor)
{
    return location_offset(clang_getRangeStart(clang_getCursorExtent(cursor)));
}

int cursor_end(CXCursor cursor)
{
    return location_offset(clang_getRangeEnd(clang_getCursorExtent(cursor)));
}

bool cursor_is_function(CXCursor cursor)
{
    return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
           cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor ||
           cursor.kind == CXCursor_ConversionFunction;
}

/* Instances of variable templates and bindings have no kind of their own. Of the other such
 * declarations that an expression can name, none has a type. */
bool cursor_is_variable(CXCursor cursor)
{
    return cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_ParmDecl ||
           (cursor.kind == CXCursor_UnexposedDecl &&
            clang_getCursorType(cursor).kind != CXType_Invalid);
}

bool cursor_is_pack(const Unit *unit, CXCursor variable)
{
    const char *before = unit->text + cursor_offset(variable);
    while (before > unit->text && strchr(" \n&", before[-1])) before--;
    return before > unit->text && before[-1] == '.';
}

/* ---- Instances. No cursor leads to them, but the indexer reports the names that they use. ---- */

typedef struct Search {
    Arena *arena;
    const char *name;
    Cursors found;
} Search;

static void note_reference(CXClientData data, const CXIdxEntityRefInfo *reference)
{
    Search *search = data;
    const char *name = reference->referencedEntity->name;
    CXCursor callee = reference->referencedEntity->cursor;
    if (name && !strcmp(name, "operator()") &&
        clang_getSpecializedCursorTemplate(callee).kind == CXCursor_FunctionTemplate)
        LIST_PUSH(search->arena, search->found, callee);
    if (!name || strcmp(name, search->name) != 0 || !reference->container) return;
    CXCursor holder = reference->container->cursor;
    if (cursor_is_function(holder)) LIST_PUSH(search->arena, search->found, holder);
}

Cursors unit_functions_naming(Unit *unit, const char *name)
{
    Search search = {unit->arena, name};
    IndexerCallbacks callbacks = {.indexEntityReference = note_reference};
    CXIndexAction action = clang_IndexAction_create(unit->index);
    clang_indexTranslationUnit(action, &search, &callbacks, sizeof callbacks,
                               CXIndexOpt_IndexImplicitTemplateInstantiations |
                                   CXIndexOpt_IndexFunctionLocalSymbols,
                               unit->parsed);
    clang_IndexAction_dispose(action);
    return search.found;
}
