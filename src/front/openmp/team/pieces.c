/* Copies patterns and their pieces. Each copy of a declaration makes a new variable. */
#include "front/openmp/team/team.h"

void pieces_bind(Lower *l, const IrVar *var, IrNode *value)
{
    map_put(l->arena, &openmp_of(l)->copies, var, value);
}

void pieces_give(Lower *l, int which, IrNode *value)
{
    Openmp *openmp = openmp_of(l);
    while (openmp->given.count <= which) LIST_PUSH(l->arena, openmp->given, NULL);
    openmp->given.at[which] = value;
}

IrNode *pieces_declaration(const Lower *l, const IrVar *var)
{
    return map_get(&openmp_of(l)->declarations, var);
}

/* ---- Copying ---- */

static IrNode *shallow_copy(Lower *l, const IrNode *node)
{
    IrNode *copy = arena_copy(l->arena, node, sizeof *node);
    copy->kids = (IrNodes){0};
    return copy;
}

static IrNode *copy_expression(Lower *l, const IrNode *node)
{
    const IrNode *bound = node->op == IR_VAR ? map_get(&openmp_of(l)->copies, node->var) : NULL;
    Place place = l->b->place = node->place;
    if (bound) return lower_again(l, bound);
    IrNode *copy = shallow_copy(l, node);
    LIST_FOR (kid, node->kids) ir_append(l->b, copy, copy_expression(l, *kid));
    l->b->place = place;
    return copy->op == IR_CAST && copy->kids.count ? lower_cast(l, node->type, ir_kid(copy, 0))
                                                   : copy;
}

static void declare_anew(Lower *l, IrNode *copy)
{
    const IrVar *old = copy->var;
    copy->var = ir_var_new(l->b, old->name, old->kind, old->type);
    copy->var->element = old->element;
    copy->var->align_bytes = old->align_bytes;
    pieces_bind(l, old, ir_use(l->b, copy->var));
    map_put(l->arena, &openmp_of(l)->declarations, copy->var, copy);
}

static void copy_marker(Lower *l, const IrNode *marker, MarkerKind kind)
{
    Openmp *openmp = openmp_of(l);
    int count = marker->kids.count;
    IrNodes kids = {NEW_ARRAY(l->arena, IrNode *, count + 1), count, count};
    for (int i = 0; i < count; i++) kids.at[i] = copy_expression(l, ir_kid(marker, i));
    l->b->place = marker->place;
    IrNode *result = NULL;
    switch (kind) {
    case MARKER_GIVEN: result = lower_again(l, openmp->given.at[kids.at[0]->value.i]); break;
    case MARKER_NUMBER: openmp->number = kids.at[0]; break;
    case MARKER_ROUTINE: result = routine_answer(l, (int)kids.at[0]->value.i); break;
    case MARKER_ATOMIC: openmp->atomic_places = kids; break;
    case MARKER_REDUCTION: reduction_begin(l, kids); break;
    case MARKER_REDUCED_ARRAY: result = reduction_begin_array(l, kids); break;
    default: break;
    }
    if (result) pieces_bind(l, marker->var, lower_cast(l, marker->var->type, result));
}

static void find_pieces(Lower *l, Construct *c, IrNode *tree)
{
    const CodePiece *piece = marker_piece(l, tree);
    if (piece && piece->kind == PIECE_CONSTRUCT && c->pieces.count) return;
    if (piece) LIST_PUSH(l->arena, c->pieces, {piece->directive, piece->kind, piece->index, tree});
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid)) find_pieces(l, c, *kid);
}

static void copy_piece(Lower *l, IrNode *test, const CodePiece *piece)
{
    Openmp *openmp = openmp_of(l);
    if (test == openmp->awaited) {
        lower_emit(l, openmp->hole = ir_block(l->b, NULL));
    } else if (piece->kind == PIECE_CONSTRUCT) {
        Construct *c = NEW(l->arena, Construct);
        *c = (Construct){piece->directive, piece->directive->marking};
        find_pieces(l, c, test);
        IrNode *outer = l->block;
        construct_lower(l, c);
        lower_enter(l, outer);
    }
}

static void copy_statement(Lower *l, IrNode *s)
{
    l->b->place = s->place;
    if (marker_piece(l, s)) {
        copy_piece(l, s, marker_piece(l, s));
        return;
    }
    if (marker_kind(l, s) != MARKER_COUNT) {
        copy_marker(l, s, marker_kind(l, s));
        return;
    }
    IrNode *copy = shallow_copy(l, s);
    if (ir_declared(s))
        declare_anew(l, copy);
    else if (s->var && map_get(&openmp_of(l)->copies, s->var))
        copy->var = ((IrNode *)map_get(&openmp_of(l)->copies, s->var))->var;
    IrNode *outer = lower_enter(l, copy);
    LIST_FOR (kid, s->kids) {
        if (ir_is_statement(*kid))
            copy_statement(l, *kid);
        else
            ir_append(l->b, copy, copy_expression(l, *kid));
    }
    lower_enter(l, outer);
    l->b->place = s->place;
    if (s->op == IR_CALL) context_pass(l, copy);

    /* So a loop's counter is the IR's own, and a region's variable is the kernel's parameter. */
    IrNode *value = s->op == IR_LET ? ir_kid(copy, 0) : NULL;
    if (value &&
        (value->op == IR_CONST || (value->op == IR_VAR && value->var->kind != IR_VAR_MUTABLE)))
        pieces_bind(l, s->var, value);
    else
        lower_emit(l, copy);
}

void pieces_copy(Lower *l, const IrNode *block)
{
    LIST_FOR (statement, block->kids) copy_statement(l, *statement);
}

/* ---- Pieces ---- */

static IrNode *test_of(const Construct *c, PieceKind kind, int index)
{
    LIST_FOR (piece, c->pieces)
        if (piece->kind == kind && piece->index == index) return piece->test;
    return NULL;
}

IrNode *piece_code(const Construct *c, PieceKind kind, int index)
{
    const IrNode *test = test_of(c, kind, index);
    return test ? ir_kid(test, 1) : NULL;
}

void piece_copy(Lower *l, const Construct *c, PieceKind kind, int index)
{
    Place place = l->b->place;
    if (piece_code(c, kind, index)) pieces_copy(l, piece_code(c, kind, index));
    l->b->place = place;
}

/* A piece that always traps never gives its value. */
IrNode *piece_value(Lower *l, const Construct *c, PieceKind kind, int index)
{
    if (!piece_code(c, kind, index)) return NULL;
    openmp_of(l)->number = ir_i64(l->b, 0);
    piece_copy(l, c, kind, index);
    return openmp_of(l)->number;
}

bool piece_is_constant(const Lower *l, const Construct *c, int index, int64_t *value)
{
    const IrNode *code = piece_code(c, PIECE_VALUE, index);
    return code && code->kids.count == 1 && marker_kind(l, ir_kid(code, 0)) == MARKER_NUMBER &&
           ir_is_number(ir_kid(ir_kid(code, 0), 0), value);
}

void piece_open(Lower *l, const Construct *c, PieceKind kind)
{
    Openmp *openmp = openmp_of(l);
    const IrNode *outer_awaited = openmp->awaited;
    IrNode *outer_hole = openmp->hole, *inner = NULL;
    if (!piece_code(c, kind, 0)) return;
    for (PieceKind next = kind + 1; !inner && next <= PIECE_BODY; next++)
        inner = test_of(c, next, 0);
    openmp->awaited = kind == PIECE_BODY ? test_of(c, PIECE_LAST_VALUES, 0) : inner;
    openmp->hole = NULL;
    piece_copy(l, c, kind, 0);
    IrNodes *written = &l->block->kids;
    if (written->count && written->at[written->count - 1] == openmp->hole)
        written->count--;
    else if (openmp->hole)
        lower_enter(l, openmp->hole);
    openmp->awaited = outer_awaited;
    openmp->hole = outer_hole;
}
