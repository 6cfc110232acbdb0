/* Compiles one file's device code: each kernel, each instance of a kernel template, and the
 * variables. */
#include "front/cuda/cuda.h"

#include "front/cuda/linkage.h"
#include "front/syntax/layout.h"

#include <string.h>

typedef struct Program {
    CudaFile file;
    Unit unit;
    int library_begin;
    Decls exported;
    json_t *descriptions;
    Text errors;
} Program;

static void keep_error(Program *p, const Error *error)
{
    if (!strstr(text_string(&p->errors), error->message) &&
        p->errors.length + strlen(error->message) + 1 < sizeof error->message)
        text_printf(&p->errors, "%s%s", p->errors.length ? "\n" : "", error->message);
}

/* ---- Declarations ---- */

/* A device variable starts as a copy of the host's bytes. Host addresses mean nothing on the
 * device, so an initialiser must not contain any. */
static void add_variable(Program *p, Decl *decl)
{
    Unit *unit = &p->unit;
    Node *definition =
        strstr(layout_of(unit, decl->type), "ptr") ? ast_definition(unit, decl) : NULL;
    Node *first = definition ? ast_kid(definition, 0) : NULL;
    if (!decl->is_const && (ast_contains(first, NODE_NAME) || ast_contains(first, NODE_STRING))) {
        Error error;
        error_at(&error, decl->place,
                 "'%s' cannot start with an address in it; set that with cudaMemcpyToSymbol",
                 decl->name);
        keep_error(p, &error);
    }
    LIST_PUSH(unit->arena, p->file.variables, decl);
}

static void find_declarations(Program *p, CXCursor scope)
{
    Lower *l = p->file.lower;
    Cursors children = unit_children(l->unit, scope);
    LIST_FOR (child, children) {
        enum CXCursorKind kind = child->kind;
        if (cursor_begin(*child) >= p->library_begin) library_add(l, *child);
        ast_redeclare(l->unit, *child);
        if (kind == CXCursor_Namespace || kind == CXCursor_LinkageSpec ||
            kind == CXCursor_UnexposedDecl)
            find_declarations(p, *child);
        if (!clang_isCursorDefinition(*child) ||
            clang_Location_isInSystemHeader(clang_getCursorLocation(*child)))
            continue;
        if (kind == CXCursor_VarDecl && !cuda_is(l->unit, *child, "shared") &&
            cuda_dialect.is_on_device(l, ast_decl(l->unit, *child)))
            add_variable(p, ast_decl(l->unit, *child));
        if (kind != CXCursor_FunctionDecl && kind != CXCursor_FunctionTemplate &&
            !cursor_is_function(*child))
            continue;
        if (!cuda_is(l->unit, *child, "global")) {
            if (kind != CXCursor_FunctionTemplate && cuda_is(l->unit, *child, "device") &&
                !clang_Cursor_isFunctionInlined(*child))
                LIST_PUSH(l->arena, p->exported, ast_decl(l->unit, *child));
            continue;
        }
        LIST_PUSH(l->arena, p->file.definitions, *child);
        if (kind == CXCursor_FunctionDecl)
            LIST_PUSH(l->arena, p->file.kernels, ast_decl(l->unit, *child));
    }
}

static void find_instances(Program *p)
{
    Cursors holders = unit_functions_naming(&p->unit, "__troika_cuda_kernel");
    LIST_FOR (holder, holders) {
        if (clang_Cursor_isNull(clang_getSpecializedCursorTemplate(*holder))) continue;
        Decl *instance = ast_decl(&p->unit, *holder);
        bool is_known = false;
        LIST_FOR (kernel, p->file.kernels) is_known |= *kernel == instance;
        if (!is_known) LIST_PUSH(p->unit.arena, p->file.kernels, instance);
    }
}

/* ---- Lowering ---- */

typedef struct Work {
    Program *program;
    Decl **kernel;
} Work;

/* Overloads and instances of one name get the suffixes .2, .3 and so on. */
static const char *unique_name(const Program *p, Decl *const *kernel)
{
    int namesakes = 0;
    for (Decl *const *earlier = p->file.kernels.at; earlier < kernel; earlier++)
        namesakes += !strcmp((*earlier)->name, (*kernel)->name);
    return namesakes ? arena_printf(p->unit.arena, "%s.%d", (*kernel)->name, namesakes + 1)
                     : (*kernel)->name;
}

/* The kernel's __launch_bounds__, or 0. Searches its body for the typedef named CUDA_BOUND. */
static int find_launch_bound(Unit *unit, CXCursor scope)
{
    Cursors children = unit_children(unit, scope);
    LIST_FOR (child, children) {
        if (child->kind == CXCursor_TypedefDecl &&
            !strcmp(unit_string(unit, clang_getCursorSpelling(*child)), CUDA_BOUND))
            return (int)clang_Type_getSizeOf(clang_getCursorType(*child));
        bool may_hold_it = child->kind == CXCursor_CompoundStmt || child->kind == CXCursor_DeclStmt;
        int bound = may_hold_it ? find_launch_bound(unit, *child) : 0;
        if (bound) return bound;
    }
    return 0;
}

static void lower_kernel(Lower *l, void *context)
{
    const Work *work = context;
    Decl *kernel = *work->kernel;
    LIST_FOR (param, kernel->params)
        if (ctype_is_closure(l->unit, (*param)->type))
            lower_fail(
                l, (*param)->place,
                "the host cannot pass a lambda to a kernel; pass a struct with an operator()");
    GridShape shape = {.most_items = find_launch_bound(l->unit, kernel->cursor)};
    json_array_append_new(work->program->descriptions,
                          grid_kernel(l, kernel, unique_name(work->program, work->kernel), shape));
}

static bool lower_file(Program *p, Error *err)
{
    Lower *l = p->file.lower;
    find_declarations(p, clang_getTranslationUnitCursor(p->unit.parsed));
    if (p->file.kernels.count < p->file.definitions.count) find_instances(p);
    LIST_FOR (kernel, p->file.kernels)
        if (!lower_attempt(l, lower_kernel, &(Work){p, kernel})) keep_error(p, &l->error);
    LIST_FOR (function, p->exported)
        if (!l->is_whole_program && (*function)->is_external) lower_function(l, *function);
    lower_pending_functions(l);
    if (p->errors.length) {
        memcpy(err->message, text_string(&p->errors), p->errors.length + 1);
        return false;
    }
    p->file.program = grid_program(l, json_incref(p->descriptions), err);
    if (p->file.program) json_object_set_new(p->file.program, "warps", json_true());
    return p->file.program;
}

/* Loop pragmas are removed before clang sees the text, since it may not understand their
 * arguments. */
static const char *device_text(Arena *arena, CudaSource *source, LoopHints *hints,
                               int *library_begin)
{
    unit_mend_library(&source->edits);
    const char *own = edits_apply(&source->edits);
    *library_begin = (int)strlen(own);
    char *text = arena_printf(arena, "%s%s", own, library_source(arena, true));
    *hints = hints_take(arena, text);
    return text;
}

const char *cuda_compile(Arena *arena, const FrontInput *in, const char *host_text, Error *err)
{
    CudaSource host, device;
    if (!cuda_read_source(arena, in->path, host_text, CUDA_HOST, &host, err) ||
        !cuda_read_source(arena, in->path, in->text, CUDA_DEVICE, &device, err))
        return NULL;
    Program p = {.descriptions = json_array(), .errors.arena = arena};
    IrBuilder b = {ir_module_new(arena)};
    Grid grid = {0};
    Lower l = {arena, &p.unit, &b, &cuda_dialect, &grid};
    lower_start_file(&l, in);
    l.is_whole_program = !front_has_flag(in, CUDA_RELOCATABLE);
    if (l.is_whole_program) {
        cuda_make_templates_static(&host.edits);
        cuda_make_templates_static(&device.edits);
    }
    b.module->float_rules.approximate = front_has_flag(in, CUDA_FAST_MATH);
    p.file.lower = &l;
    const char *text = device_text(arena, &device, &grid.hints, &p.library_begin);
    bool ok = unit_open(&p.unit, arena, in, text, err) && lower_file(&p, err);
    const char *result = ok ? cuda_host_text(&p.file, &host) : NULL;
    unit_close(&p.unit);
    json_decref(p.descriptions);
    json_decref(p.file.program);
    return result;
}
