/* Compiles one OpenCL file: each kernel, each function that other files may call, and the
 * descriptions that the host can query. */
#include "front/opencl/opencl.h"

#include "base/text.h"
#include "front/opencl/dialect.h"
#include "front/opencl/source.h"

#include <string.h>

/* ---- Attributes ---- */

/* libclang has no cursors for an attribute's arguments. So unless an argument is a plain number, it
 * is appended to the program's text, and that is parsed again to evaluate it. */
static int64_t evaluate(Lower *l, Span expression)
{
    char *end;
    const char *text = span_string(l->arena, expression);
    int64_t number = strtoll(text, &end, 0);
    if (end > text && !end[strspn(end, "uUlL")]) return number;
    Unit probe;
    Error err;
    const char *whole =
        arena_printf(l->arena, "%s\n__constant long __probe = (%s);", l->unit->text, text);
    IrValue value = {0};
    if (unit_open(&probe, l->arena, &(FrontInput){.language = FRONT_OPENCL}, whole, &err)) {
        Cursors all = unit_children(&probe, clang_getTranslationUnitCursor(probe.parsed));
        ast_evaluate(all.at[all.count - 1], ctype_scalar(&probe, IR_I64), &value);
    }
    unit_close(&probe);
    return value.i;
}

/* The arguments of an attribute that has become an annotation. The first is the attribute's
 * name. */
static Spans attribute_arguments(Lower *l, const Decl *decl, const char *name)
{
    Cursors children = unit_children(l->unit, decl->cursor);
    LIST_FOR (child, children)
        if (child->kind == CXCursor_AnnotateAttr &&
            !strcmp(unit_string(l->unit, clang_getCursorSpelling(*child)), name))
            return token_split(
                l->arena,
                span_inside(token_group(strchr(l->unit->text + cursor_begin(*child), '('))), ',');
    return (Spans){0};
}

int64_t opencl_attribute(Lower *l, const Decl *decl, const char *name)
{
    Spans arguments = attribute_arguments(l, decl, name);
    return arguments.count > 1 ? evaluate(l, arguments.at[1]) : -1;
}

static int lanes_asked(Lower *l, const Decl *kernel, const char *attribute)
{
    int64_t lanes = opencl_attribute(l, kernel, attribute);
    return lanes > 1 && lanes < IR_UNROLL_UNKNOWN ? (int)lanes : 0;
}

static GridShape shape_of(Lower *l, const Decl *kernel)
{
    if (opencl_attribute(l, kernel, "autorun") > 0)
        lower_fail(l, kernel->place,
                   "autorun kernels are not supported; give '%s' a loop that "
                   "ends, and enqueue it like the others",
                   kernel->name);
    GridShape shape = {.is_single = opencl_attribute(l, kernel, "max_global_work_dim") == 0,
                       .item_lanes = lanes_asked(l, kernel, "num_simd_work_items"),
                       .group_lanes = lanes_asked(l, kernel, "num_compute_units")};
    Spans sizes = attribute_arguments(l, kernel, "reqd_work_group_size");
    for (int d = 0; d < GRID_DIMENSIONS && sizes.count; d++) {
        int64_t size = sizes.count == 1 + GRID_DIMENSIONS ? evaluate(l, sizes.at[1 + d]) : 0;
        if (size < 1 || size > INT32_MAX)
            lower_fail(l, kernel->place, "reqd_work_group_size takes three positive numbers");
        shape.items[d] = (int)size;
    }
    return shape;
}

/* ---- Answers for clGetKernelArgInfo ---- */

static const char *bare_type_name(Lower *l, CXType type)
{
    static const char *const dropped[] = {"const", "volatile", "restrict"};
    const char *spelling = unit_string(l->unit, clang_getTypeSpelling(type));
    Text name = {.arena = l->arena};
    for (Span t = token_next(spelling); *t.begin; t = token_next(t.end)) {
        bool is_dropped = starts_with(t.begin, "__") && !starts_with(t.begin, "__troika");
        for (int i = 0; i < COUNT_OF(dropped); i++) is_dropped |= span_is(t, dropped[i]);
        bool is_unsigned = span_is(t, "unsigned");
        if (!is_dropped)
            text_printf(&name, "%s%s", is_unsigned ? "u" : span_string(l->arena, t),
                        span_is(t, "struct") || span_is(t, "union") || span_is(t, "enum") ? " "
                                                                                          : "");
    }
    return text_string(&name);
}

static void describe_argument(Lower *l, json_t *argument, const Decl *param)
{
    static const char *const spaces[] = {"private", "global", "constant", "local", "private"};
    CXType written = clang_getCursorType(param->cursor), type = clang_getCanonicalType(written);
    bool is_pointer = param->type->kind == CTYPE_POINTER;
    bool is_image = type.kind >= CXType_OCLImage1dRO && type.kind <= CXType_OCLImage3dRW;
    CXType object = type.kind == CXType_Pointer ? clang_getPointeeType(type) : type;
    IrSpace space = is_image ? IR_GLOBAL : is_pointer ? ctype_space(object) : IR_PRIVATE;
    const char *access = !is_image                         ? "none"
                         : type.kind < CXType_OCLImage1dWO ? "read_only"
                                                           : "write_only";
    json_t *more = json_pack(
        "{sssssssbsbsb}", "type", bare_type_name(l, written), "space", spaces[space], "access",
        access, "const", is_pointer && (space == IR_CONSTANT || clang_isConstQualifiedType(object)),
        "volatile", is_pointer && clang_isVolatileQualifiedType(object), "restrict",
        is_pointer && clang_isRestrictQualifiedType(type));
    if (is_image || type.kind == CXType_OCLSampler)
        json_object_set_new(more, "kind", json_string(is_image ? "image" : "sampler"));
    json_object_update_new(argument, more);
}

static const char *attributes_of(Lower *l, const Decl *function, json_t *kernel)
{
    Text text = {.arena = l->arena};
    json_int_t x, y, z;
    if (json_unpack(kernel, "{s[III]}", "items", &x, &y, &z) == 0 && x)
        text_printf(&text, "reqd_work_group_size(%lld,%lld,%lld)", x, y, z);
    const char *end = l->unit->text + function->end;
    for (Span t = token_next(l->unit->text + function->begin); t.begin < end && *t.begin != '{';
         t = token_next(t.end)) {
        if (!span_is(t, "vec_type_hint") && !span_is(t, "work_group_size_hint")) continue;
        t.end = token_group(token_next(t.end).begin).end;
        text_printf(&text, "%s%s", text.length ? " " : "", span_string(l->arena, t));
    }
    return text_string(&text);
}

/* ---- The file ---- */

typedef struct Work {
    Decl *function;
    json_t *kernels;
} Work;

static void lower_kernel(Lower *l, void *context)
{
    const Work *work = context;
    Decl *function = work->function;
    json_t *kernel = grid_kernel(l, function, function->name, shape_of(l, function));
    json_array_append_new(work->kernels, kernel);
    json_object_set_new(kernel, "attributes", json_string(attributes_of(l, function, kernel)));
    for (int i = 0; i < function->params.count; i++)
        describe_argument(l, json_array_get(json_object_get(kernel, "arguments"), (size_t)i),
                          function->params.at[i]);
}

static bool report_errors(const Unit *unit, Error *err)
{
    LIST_FOR (error, unit->errors) {
        Error one;
        error_at(error == unit->errors.at ? err : &one, error->place, "%s", error->message);
        size_t used = strlen(err->message);
        if (error != unit->errors.at && used + strlen(one.message) + 1 < sizeof err->message)
            stpcpy(stpcpy(err->message + used, "\n"), one.message);
    }
    return !unit->errors.count;
}

static bool lower_file(Lower *l, const FrontInput *in, json_t *kernels, Error *err)
{
    Cursors all = unit_children(l->unit, clang_getTranslationUnitCursor(l->unit->parsed));
    LIST_FOR (cursor, all) {
        const char *name = unit_string(l->unit, clang_getCursorSpelling(*cursor));
        if (cursor->kind == CXCursor_StructDecl && starts_with(name, "__troika_image"))
            LIST_PUSH(l->arena, l->unit->structs, *cursor);
        if (cursor->kind != CXCursor_FunctionDecl || !clang_isCursorDefinition(*cursor)) continue;
        library_add(l, *cursor);
        Work work = {ast_decl(l->unit, *cursor), kernels};
        if (unit_annotation(l->unit, *cursor, "kernel") && !lower_attempt(l, lower_kernel, &work)) {
            *err = l->error;
            return false;
        }
    }
    LIST_FOR (cursor, all)
        if (front_has_flag(in, "-c") && cursor->kind == CXCursor_FunctionDecl &&
            clang_isCursorDefinition(*cursor) && ast_decl(l->unit, *cursor)->is_external)
            lower_function(l, ast_decl(l->unit, *cursor));
    lower_pending_functions(l);
    LIST_FOR (function, l->functions)
        if (!(*function)->decl->is_defined && !front_has_flag(in, "-c"))
            return error_at(err, (*function)->decl->place, "'%s' is called, but never defined",
                            (*function)->decl->name);
    return true;
}

json_t *opencl_program(Arena *arena, const FrontInput *in, Error *err)
{
    OpenclSource source = opencl_read_source(arena, in);
    Unit unit;
    IrBuilder b = {ir_module_new(arena)};
    json_t *kernels = json_array(), *channels = json_array();
    Lower l = {arena,           &unit, &b, &opencl_dialect, &(Grid){source.hints, channels},
               .file_tag = "cl"};
    b.module->float_rules =
        (IrFloatRules){!source.forbids_contraction && !front_has_flag(in, "-ffp-contract=off") &&
                           !front_has_flag(in, "-cl-opt-disable"),
                       front_has_flag(in, "-cl-fast-relaxed-math") ||
                           front_has_flag(in, "-cl-unsafe-math-optimizations")};
    bool ok = unit_open(&unit, arena, in, source.text, err) && report_errors(&unit, err) &&
              lower_file(&l, in, kernels, err);
    json_t *program = ok ? grid_program(&l, json_incref(kernels), err) : NULL;
    json_object_set_new(program, "channels", channels);
    json_decref(kernels);
    unit_close(&unit);
    return program;
}
