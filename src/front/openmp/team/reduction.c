/* Starts the copies of reductions, and combines them: numbers, arrays and sections, with built-in
 * or declared operators. */
#include "front/openmp/team/team.h"

typedef struct OpenReductions {
    const Construct *construct;
    bool is_in_parallel_loop;
    Reductions all;
} OpenReductions;

static void assign(Lower *l, const IrNode *place, IrNode *value)
{
    value = lower_cast(l, place->type, value);
    lower_emit(l, place->op == IR_VAR ? ir_statement(l->b, IR_SET, place->var, value)
                                      : ir_store(l->b, lower_again(l, ir_kid(place, 0)), value));
}

/* For an array, opens a loop over it and moves both places to the current element. */
static void each_element(Lower *l, const Reduction *r, IrNode **original, IrNode **copy)
{
    *original = r->original;
    *copy = r->var ? ir_use(l->b, r->var) : r->copy;
    if (!r->count) return;
    IrVar *index = lower_open_loop(l, "element", lower_again(l, r->count));
    for (IrNode **place = original; place; place = place == original ? copy : NULL)
        *place =
            ir_load(l->b, (*place)->type,
                    lower_index(l, sharing_address(l, *place), ir_use(l->b, index), r->size_bytes));
}

static void run_piece(Lower *l, const Reduction *r, PieceKind kind, const IrNode *out,
                      const IrNode *in)
{
    pieces_give(l, GIVEN_OUT, sharing_address(l, out));
    pieces_give(l, GIVEN_IN, sharing_address(l, in));
    pieces_give(l, GIVEN_ENDS, ir_i64(l->b, !r->form->is_scan));
    piece_copy(l, r->construct, kind, (int)(r->form - r->construct->marking->reductions.at));
}

/* ---- Starting ---- */

static void start(Lower *l, const Reduction *r)
{
    IrNode *outer = l->block, *original, *copy;
    each_element(l, r, &original, &copy);
    if (r->is_number)
        assign(l, copy, ir_identity(l->b, r->combine, copy->type));
    else
        run_piece(l, r, PIECE_START, copy, original);
    lower_enter(l, outer);
}

static bool suits(const ReductionForm *form, ReducedKind kind, IrType type)
{
    if (kind == REDUCES_AS_DECLARED) return true;
    if (!form->is_built_in || kind == REDUCES_OTHER) return false;
    if (kind == REDUCES_LARGE_NUMBER)
        return form->combine == IR_COMBINE_ADD || form->combine == IR_COMBINE_MUL;
    return !(form->combine >= IR_COMBINE_AND && form->combine <= IR_COMBINE_XOR &&
             ir_is_float(type));
}

/* A number whose address is taken has been imported as an array. It becomes a variable that will
 * move back there, so that a parallel loop can still give each iteration its own. */
static IrVar *as_variable(Lower *l, const IrNode *place)
{
    if (place->op == IR_VAR) return place->var;
    IrVar *array = ir_kid(place, 0)->var,
          *var = ir_var_new(l->b, array->name, IR_VAR_MUTABLE, place->type);
    IrNode *declaration = pieces_declaration(l, array);
    *declaration = *ir_statement(l->b, IR_DECLARE, var, NULL);
    map_put(l->arena, &openmp_of(l)->declarations, var, declaration);
    map_put(l->arena, &openmp_of(l)->addresses, var, array);
    return var;
}

static IrNode *pinned_place(Lower *l, const char *name, IrNode *place)
{
    if (place->op == IR_LOAD) place->kids.at[0] = lower_pin(l, name, ir_kid(place, 0));
    return place;
}

void reduction_begin(Lower *l, IrNodes kids)
{
    OpenReductions *open = openmp_of(l)->reducing;
    const ReductionForm *form = &open->construct->marking->reductions.at[open->all.count];
    ReducedKind kind = (ReducedKind)kids.at[REDUCED_KIND]->value.i;
    Reduction r = {open->construct,
                   form,
                   form->combine,
                   kind == REDUCES_NUMBER,
                   kids.at[REDUCED_BYTES]->value.i,
                   pinned_place(l, form->name, kids.at[REDUCED_ORIGINAL]),
                   kids.at[REDUCED_COPY]};
    if (!suits(form, kind, r.copy->type))
        lower_fail(l, open->construct->directive->place,
                   "there is no reduction '%s' for '%s', whose type is '%s'; use another "
                   "operator, or add a `declare reduction`",
                   form->operator_name, form->name, form->type_name);
    if (open->is_in_parallel_loop && !r.is_number) team_need_exact(l);
    if (form->is_array) {
        r.offset_bytes = lower_pin(l, "offset", kids.at[REDUCED_OFFSET]);
        r.count =
            lower_pin(l, "count", lower_binary(l, IR_MAX, kids.at[REDUCED_COUNT], ir_i64(l->b, 0)));
        r.original = ir_load(l->b, r.copy->type, sharing_address(l, r.original));
    } else if (r.is_number) {
        r.var = as_variable(l, r.copy);
        ir_append(l->b, pieces_declaration(l, r.var), ir_identity(l->b, r.combine, r.var->type));
    } else if (!form->is_scan) {
        start(l, &r);
    }
    LIST_PUSH(l->arena, open->all, r);
}

static void combine_number(Lower *l, const Reduction *r, const IrNode *into, IrNode *value,
                           bool is_contended)
{
    IrType type = r->copy->type;
    if (!is_contended) {
        assign(l, into,
               ir_combine(l->b, r->combine, lower_cast(l, type, lower_again(l, into)),
                          lower_cast(l, type, value)));
        return;
    }
    IrVar *old = ir_var_new(l->b, "old", IR_VAR_FIXED, type);
    IrNode *own = lower_pin(l, "own", value);
    lower_atomic(l, sharing_address(l, into), old,
                 ir_combine(l->b, r->combine, ir_use(l->b, old), own), false);
}

/* A logical reduction combines the original at least once, which turns it into 0 or 1 even if the
 * loop never updates it. */
static IrNode *alias_of(Lower *l, Reduction *r, IrNode *array)
{
    if (r->combine == IR_COMBINE_ALL || r->combine == IR_COMBINE_ANY) {
        IrNode *outer = l->block, *original, *copy;
        each_element(l, r, &original, &copy);
        combine_number(l, r, original, ir_identity(l->b, r->combine, copy->type),
                       team_of(l)->is_concurrent);
        lower_enter(l, outer);
    }
    r->alias = ir_var_new(l->b, r->form->name, IR_VAR_FIXED, ir_type(IR_PTR));
    lower_emit(l, ir_statement(l->b, IR_LET, r->alias, array));
    return ir_use(l->b, r->alias);
}

/* One copy spans all the sections of the array that are reduced into. */
IrNode *reduction_begin_array(Lower *l, IrNodes kids)
{
    OpenReductions *open = openmp_of(l)->reducing;
    int index = (int)kids.at[0]->value.i, sections = 0;
    Reduction *first = &open->all.at[index];
    IrNode *begin = lower_again(l, first->offset_bytes), *size = ir_i64(l->b, first->size_bytes);
    IrNode *count = lower_again(l, first->count);
    LIST_FOR (r, open->all) {
        if (r->form->first_of_array != index || !sections++) continue;
        IrNode *least = lower_pin(
            l, "offset",
            lower_binary(l, IR_MIN, lower_again(l, begin), lower_again(l, r->offset_bytes)));
        IrNode *ends[2];
        for (int i = 0; i < 2; i++) {
            IrNode *skipped = lower_binary(l, IR_SUB, lower_again(l, i ? r->offset_bytes : begin),
                                           lower_again(l, least));
            ends[i] =
                lower_binary(l, IR_ADD, lower_binary(l, IR_DIV, skipped, lower_again(l, size)),
                             lower_again(l, i ? r->count : count));
        }
        begin = least;
        count = lower_binary(l, IR_MAX, ends[0], ends[1]);
    }
    if (open->is_in_parallel_loop && sections > 1) team_need_exact(l);
    if (open->is_in_parallel_loop) return alias_of(l, first, kids.at[1]);

    IrVar *array =
        ir_array_var_new(l->b, first->form->name, first->copy->type, first->form->align_bytes);
    IrNode *each = ir_i64(l->b, first->size_bytes / ir_size_bytes(array->element));
    lower_emit(l, ir_statement(l->b, IR_ARRAY, array,
                               each->value.i == 1 ? count : lower_binary(l, IR_MUL, count, each)));
    LIST_FOR (r, open->all) {
        if (r->form->first_of_array != index) continue;
        IrNode *within = sections > 1 ? lower_binary(l, IR_SUB, lower_again(l, r->offset_bytes),
                                                     lower_again(l, begin))
                                      : ir_i64(l->b, 0);
        r->copy = ir_load(l->b, r->copy->type, lower_index(l, ir_use(l->b, array), within, 1));
        if (!r->form->is_scan) start(l, r);
    }
    return lower_index(l, ir_use(l->b, array),
                       lower_fold(l, ir_unary(l->b, IR_NEG, lower_again(l, begin))), 1);
}

Reductions reductions_open(Lower *l, const Construct *c, bool is_in_parallel_loop)
{
    OpenReductions open = {c, is_in_parallel_loop}, *outer = openmp_of(l)->reducing;
    openmp_of(l)->reducing = &open;
    piece_open(l, c, PIECE_REDUCTION);
    openmp_of(l)->reducing = outer;
    return open.all;
}

/* ---- Combining ---- */

static void combine(Lower *l, const Reduction *r, bool into_copy, bool is_contended)
{
    IrNode *outer = l->block, *into, *from;
    each_element(l, r, into_copy ? &from : &into, into_copy ? &into : &from);
    if (r->is_number)
        combine_number(l, r, into, lower_again(l, from), is_contended);
    else
        run_piece(l, r, PIECE_COMBINE, into, from);
    lower_enter(l, outer);
}

void reduction_end(Lower *l, const Reduction *r, bool is_contended)
{
    /* Programs often reduce from within each team into one mapped variable, and expect that to
     * work. So such an original counts as contended. */
    const IrNode *address = r->original->op == IR_LOAD ? ir_kid(r->original, 0) : NULL;
    is_contended |= address && !(address->op == IR_VAR && address->var->kind == IR_VAR_ARRAY);
    is_contended &= team_of(l)->is_concurrent;
    Lock lock = is_contended && !r->is_number ? team_lock(l, "reduction") : (Lock){0};
    combine(l, r, false, is_contended);
    if (lock.word) team_unlock(l, lock);
}

/* The iterations run in order, and the original holds the total so far. In one phase of an
 * iteration the copy takes its input, and in the other it shows the total. */
void reduction_scan(Lower *l, const Scan *scan, ScanPoint point)
{
    ScanPoint after_input = scan->is_exclusive ? SCAN_END : SCAN_DIRECTIVE;
    ScanPoint before_total = scan->is_exclusive ? SCAN_START : SCAN_DIRECTIVE;
    LIST_FOR (r, scan->reductions) {
        if (point == after_input) combine(l, r, false, false);
        if (point != SCAN_END) start(l, r);
        if (point == before_total) combine(l, r, true, false);
    }
}
