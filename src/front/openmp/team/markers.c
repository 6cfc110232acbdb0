/* Imports the calls of include/troika/markers.h into a pattern. */
#include "front/openmp/team/team.h"

#include <string.h>

/* Of __builtin_classify_type. */
enum { CLASS_BOOL = 4, CLASS_POINTER, CLASS_FLOAT = 8, CLASS_COMPLEX };

enum { KIND_ARGUMENTS = 3 };

MarkerKind marker_kind(const Lower *l, const IrNode *statement)
{
    const IrFunc *markers = openmp_of(l)->markers;
    for (MarkerKind kind = 0; statement->op == IR_CALL && kind < MARKER_COUNT; kind++)
        if (statement->callee == &markers[kind]) return kind;
    return MARKER_COUNT;
}

const CodePiece *marker_piece(const Lower *l, const IrNode *statement)
{
    if (statement->op != IR_IF || ir_kid(statement, 0)->op != IR_VAR) return NULL;
    return map_get(&openmp_of(l)->pieces, ir_kid(statement, 0)->var);
}

IrNode *marker_emit(Lower *l, MarkerKind kind, IrType result, IrNodes kids)
{
    IrNode *call = ir_node(l->b, IR_CALL, ir_type(IR_VOID), kids.at, kids.count);
    call->callee = &openmp_of(l)->markers[kind];
    lower_emit(l, call);
    if (result.scalar == IR_VOID) return NULL;
    call->var = ir_var_new(l->b, "given", IR_VAR_FIXED, result);
    return ir_use(l->b, call->var);
}

#define KIDS(...)                         \
    ((IrNodes){(IrNode *[]){__VA_ARGS__}, \
               (int)(sizeof((IrNode *[]){__VA_ARGS__}) / sizeof(IrNode *))})

static int constant(const Call *call, int index)
{
    return (int)LLVMConstIntGetSExtValue(call_operand(call, index));
}

IrType markers_number_type(LLVMValueRef marker)
{
    const Call *call = &(Call){marker};
    int class = constant(call, 0), size_bytes = constant(call, 1), traits = constant(call, 2);
    if (class == CLASS_BOOL) return ir_type(IR_BOOL);
    if (class == CLASS_POINTER) return ir_type(IR_PTR);
    if (class < CLASS_BOOL && size_bytes <= 8) return lower_integer_type(size_bytes, traits & 1);
    if (class != CLASS_FLOAT) return ir_type(IR_VOID);
    return ir_type(size_bytes == 2   ? traits & 2 ? IR_BF16 : IR_F16
                   : size_bytes == 4 ? IR_F32
                   : size_bytes == 8 ? IR_F64
                                     : IR_LONG_DOUBLE);
}

static IrType result_type(Lower *l, const Call *call)
{
    return import_part_types(l, LLVMTypeOf(call->instruction)).at[0].type;
}

/* ---- Each marker ---- */

static void piece(Lower *l, Call *call)
{
    Openmp *openmp = openmp_of(l);
    CodePiece said = {openmp->source->directives.at[constant(call, 0)], constant(call, 1),
                      constant(call, 2)};
    IrVar *test = ir_var_new(l->b, IMPORT_KEPT_TEST, IR_VAR_FIXED, ir_type(IR_BOOL));
    map_put(l->arena, &openmp->pieces, test, arena_copy(l->arena, &said, sizeof said));
    call_returns(l, call, ir_use(l->b, test));
}

static void refuse(Lower *l, Call *call)
{
    l->error = *openmp_of(l)->marked.refusals.at[constant(call, 0)];
    longjmp(*l->on_failure, 1);
}

static void parameter(Lower *l, Call *call)
{
    if (!l->func->is_kernel)
        lower_fail(l, l->b->place,
                   "a recursive lambda cannot use the variables that its region maps; pass them as "
                   "arguments");
    IrNode *value = ir_use(l->b, l->func->params.at[constant(call, 0)]);
    IrType type = result_type(l, call);
    bool fits = ir_is_integer(type) && ir_is_integer(value->type);
    call_returns(l, call, fits ? value : lower_cast(l, type, value));
}

static void given(Lower *l, Call *call)
{
    call_returns(
        l, call,
        marker_emit(l, MARKER_GIVEN, result_type(l, call), KIDS(ir_i64(l->b, constant(call, 0)))));
}

static void number(Lower *l, Call *call)
{
    IrType type = markers_number_type(call->instruction);
    if (type.scalar == IR_VOID || call->count != KIND_ARGUMENTS + 1)
        lower_fail(l, l->b->place,
                   "a loop whose iterations are shared out must count in at most 64 bits; use a "
                   "standard integer");
    Sign sign = !ir_is_integer(type) ? SIGN_EITHER
                : ir_is_signed(type) ? SIGN_SIGNED
                                     : SIGN_UNSIGNED;
    IrNode *value = lower_cast(l, type, call_argument(l, call, KIND_ARGUMENTS, sign));
    marker_emit(l, MARKER_NUMBER, ir_type(IR_VOID), KIDS(value));
}

static void atomic(Lower *l, Call *call)
{
    IrType type = markers_number_type(call->instruction);
    IrNode *location = import_place(l, call_operand(call, KIND_ARGUMENTS), type);
    IrNode *own = import_place(l, call_operand(call, KIND_ARGUMENTS + 1), type);
    marker_emit(l, MARKER_ATOMIC, ir_type(IR_VOID), KIDS(location, own));
}

static void reduction(Lower *l, Call *call)
{
    enum { IS_DECLARED = KIND_ARGUMENTS, ORIGINAL, COPY, OFFSET, COUNT };
    IrType type = markers_number_type(call->instruction);
    bool is_number = type.scalar != IR_VOID && type.scalar != IR_PTR;
    int class = constant(call, 0);
    ReducedKind kind = constant(call, IS_DECLARED)                    ? REDUCES_AS_DECLARED
                       : is_number                                    ? REDUCES_NUMBER
                       : class < CLASS_BOOL || class == CLASS_COMPLEX ? REDUCES_LARGE_NUMBER
                                                                      : REDUCES_OTHER;
    if (!is_number) type = ir_type(IR_U8);
    IrNode *kids[] = {ir_i64(l->b, kind), ir_i64(l->b, constant(call, 1)), NULL, NULL, NULL, NULL};
    kids[REDUCED_ORIGINAL] = import_place(l, call_operand(call, ORIGINAL), type);
    kids[REDUCED_COPY] = import_place(l, call_operand(call, COPY), type);
    kids[REDUCED_OFFSET] = call_argument(l, call, OFFSET, SIGN_SIGNED);
    kids[REDUCED_COUNT] = call_argument(l, call, COUNT, SIGN_SIGNED);
    marker_emit(l, MARKER_REDUCTION, ir_type(IR_VOID), (IrNodes){kids, COUNT_OF(kids)});
}

static void reduced_array(Lower *l, Call *call)
{
    IrNode *array = call_argument(l, call, 1, SIGN_EITHER);
    call_returns(l, call,
                 marker_emit(l, MARKER_REDUCED_ARRAY, ir_type(IR_PTR),
                             KIDS(ir_i64(l->b, constant(call, 0)), array)));
}

static void lock(Lower *l, Call *call)
{
    marker_emit(l, MARKER_LOCK, ir_type(IR_VOID), (IrNodes){0});
}

static void nothing(Lower *l, Call *call)
{
}

static const struct {
    const char *name;
    void (*import)(Lower *l, Call *call);
} markers[] = {
    {MARKER_PIECE_NAME, piece},
    {MARKER_REGION_NAME, nothing},
    {MARKER_LOCK_NAME, lock},
    {"__troika_refuse", refuse},
    {"__troika_address", parameter},
    {"__troika_length", parameter},
    {"__troika_parameter", parameter},
    {"__troika_given", given},
    {"__troika_given_address", given},
    {"__troika_number", number},
    {MARKER_ATOMIC_NAME, atomic},
    {MARKER_REDUCTION_NAME, reduction},
    {"__troika_reduced_array", reduced_array},
};

bool markers_have(const char *name)
{
    for (int i = 0; i < COUNT_OF(markers); i++)
        if (!strcmp(name, markers[i].name)) return true;
    return false;
}

bool markers_import(Lower *l, Call *call)
{
    for (int i = 0; i < COUNT_OF(markers); i++) {
        if (strcmp(call->name, markers[i].name) != 0) continue;
        markers[i].import(l, call);
        return true;
    }
    return false;
}
