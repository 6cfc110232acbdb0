/* Lets one thread run all of a group's items, by loop fission: the item loop is cut at each barrier
 * into *pieces*, which are item loops without barriers.
 *
 * before: item for t { let x = A; for k { barrier; B(x) } }
 * after:  array x[]; item for t { x[t] = A }; for k { item for t { B(x[t]) } }
 *
 * Control flow around a barrier moves out of the pieces, to the group. If items may take different
 * paths through it, each item records the label that it is exiting to, and skips all pieces until
 * that block has ended. The group repeats a loop for as long as any item is still in it.
 *
 * So a barrier joins only the items that have taken the same path to it. If it may have to wait for
 * an item on another path, rendezvous.c holds its items back until that one is ready. */
#include "opt/lower/lower.h"
#include "opt/lower/rendezvous.h"
#include "opt/rewrite/rewrite.h"

/* A group of a fixed size may have this many items, whatever the device's limit is. Kernels written
 * for FPGAs require larger groups than any GPU has. */
enum { MOST_FIXED_ITEMS = 1 << 14 };

typedef struct Fission {
    Opt *o;
    IrNode *items; /* the original loop; pieces use its counter until the very end */
    int64_t most_items;

    /* An array with 0 for each running item, or 1 + the id of the label that it is exiting to; NULL
     * if all items take the same path. */
    IrVar *pending_exits;
    IrVars uniform_vars;    /* the variables that decide that path, if it is the same */
    Rendezvous *rendezvous; /* NULL unless items wait for others on different paths */
    IrNodes pieces;

    /* Pairs: a declaration that later pieces may use, and then the group's block that holds those
     * pieces. */
    IrNodes shared;
} Fission;

static bool has_barrier(IrNode *s)
{
    return ir_find(s, IR_BARRIER) != NULL;
}

/* Whether all items compute the same value from what the group already has. */
static bool is_uniform(const Fission *c, const IrNode *expr)
{
    if (!effect_is_stable(expr) || !effect_is_harmless(expr) || ir_mentions(expr, c->items->var))
        return false;
    for (int i = 0; i < c->shared.count; i += 2)
        if (ir_mentions(expr, c->shared.at[i]->var)) return false;
    return true;
}

static IrNode *pending_exit_of(const Fission *c)
{
    IrBuilder *b = c->o->b;
    return ir_index(b, ir_use(b, c->pending_exits), ir_use(b, c->items->var), 4);
}

static IrNode *pending_exit_is(const Fission *c, int number)
{
    return edit_with(c->o->b, IR_EQ, ir_load(c->o->b, ir_type(IR_I32), pending_exit_of(c)), number);
}

static IrNode *set_pending_exit(const Fission *c, int number)
{
    return ir_store(c->o->b, pending_exit_of(c), ir_number(c->o->b, ir_type(IR_I32), number));
}

static IrNode *add_piece(Fission *c, IrNode *out, IrNode *statement)
{
    IrNode *piece = rewrite_copy_header(c->o, c->items, c->items->var->name);
    ir_append(c->o->b, ir_body(piece), statement);
    ir_append(c->o->b, out, piece);
    LIST_PUSH(c->o->arena, c->pieces, piece);
    return piece;
}

/* Makes a piece of the statements that have gathered in *run, and starts a new run. */
static void finish_piece(Fission *c, IrNode *out, IrNode **run)
{
    IrBuilder *b = c->o->b;
    IrNode *statements = *run;
    if (statements->kids.count == 0) return;
    *run = ir_block(b, NULL);
    if (c->pending_exits) {
        statements->var = ir_label_new(b, "piece");
        IrNodes exits = {0};
        ir_collect(c->o->arena, statements, IR_EXIT, &exits);
        LIST_FOR (jump, exits)
            if (!ir_declares(statements, (*jump)->var))
                **jump = *EDIT_BLOCK(b, set_pending_exit(c, (*jump)->var->id + 1),
                                     ir_statement(b, IR_EXIT, statements->var, NULL));
        statements = ir_if(b, pending_exit_is(c, 0), statements, NULL);
    }
    add_piece(c, out, statements);
}

/* if (c) A else B  becomes  block end { block else { if (!c) exit else; A; exit end } B } */
static void branch_to_exits(IrBuilder *b, IrNode *s)
{
    IrNode *end = ir_block(b, ir_label_new(b, "end")), *then = ir_block(b, ir_label_new(b, "else"));
    IrNode *skip = ir_if(b, ir_unary(b, IR_NOT, ir_kid(s, 0)),
                         ir_statement(b, IR_EXIT, then->var, NULL), NULL);
    then->kids = EDIT_BLOCK(b, skip, ir_kid(s, 1), ir_statement(b, IR_EXIT, end->var, NULL))->kids;
    end->kids = EDIT_BLOCK(b, then, ir_kid(s, 2))->kids;
    edit_flatten(b->module->arena, end);
    *s = *end;
}

static IrNode *cut_block(Fission *c, const IrNode *block);

/* For a loop that items leave at different times. The group repeats it until no item is running. */
static IrNode *cut_loop(Fission *c, const IrNode *loop)
{
    IrBuilder *b = c->o->b;
    IrNode *body = cut_block(c, ir_body(loop)), *done = ir_block(b, ir_label_new(b, "done"));
    IrVar *goes_on = ir_var_new(b, "goes_on", IR_VAR_MUTABLE, ir_type(IR_BOOL));
    ir_append(b, body, ir_statement(b, IR_DECLARE, goes_on, ir_bool(b, false)));
    IrNode *either = ir_binary(b, IR_OR, ir_use(b, goes_on), pending_exit_is(c, 0));
    IrNode *poll = add_piece(c, body, ir_statement(b, IR_SET, goes_on, either));
    poll->role = IR_SEQUENTIAL;
    poll->reductions.count = 0;
    ir_append(b, body,
              ir_if(b, ir_unary(b, IR_NOT, ir_use(b, goes_on)),
                    ir_statement(b, IR_EXIT, done->var, NULL), NULL));
    ir_append(b, done, ir_loop(b, body));
    return done;
}

static IrNode *cut_statement(Fission *c, IrNode *s)
{
    bool has_uniform_control = s->op == IR_IF || (s->op == IR_FOR && !c->rendezvous);
    for (int i = 0; has_uniform_control && !ir_is_statement(ir_kid(s, i)); i++)
        has_uniform_control = is_uniform(c, ir_kid(s, i));
    if (!c->pending_exits && s->op == IR_BLOCK) {
        /* `shared` refers to this block, so it must stay in the tree. */
        IrNode *cut = cut_block(c, s);
        cut->var = s->var;
        return cut;
    }
    if (has_uniform_control || !c->pending_exits) {
        if (s->op == IR_FOR) s->reductions.count = 0;
        if (s->op == IR_FOR) s->role = IR_SEQUENTIAL;
        LIST_FOR (kid, s->kids)
            if (ir_is_statement(*kid)) *kid = cut_block(c, *kid);
        return s;
    }
    if (s->op == IR_LOOP) return cut_loop(c, s);
    if (s->op == IR_FOR) lower_to_loop(c->o, s);
    if (s->op == IR_IF) branch_to_exits(c->o->b, s);
    IrNode *out = cut_block(c, s);
    if (s->var)
        add_piece(c, out,
                  ir_if(c->o->b, pending_exit_is(c, s->var->id + 1), set_pending_exit(c, 0), NULL));
    return out;
}

static IrNode *cut_block(Fission *c, const IrNode *block)
{
    IrBuilder *b = c->o->b;
    IrNode *out = ir_block(b, NULL), *run = ir_block(b, NULL);
    LIST_FOR (kid, block->kids) {
        IrNode *s = *kid;
        b->place = s->place;
        if (c->pending_exits ? has_barrier(s) : lower_is_group_level(s, c->uniform_vars)) {
            bool may_precede_piece =
                (s->op == IR_LET || s->op == IR_DECLARE) && !ir_find(s, IR_LOAD);
            if (!may_precede_piece) finish_piece(c, out, &run);
            if (s->op != IR_BARRIER) ir_append(b, out, cut_statement(c, s));
            if (s->op == IR_BARRIER && c->rendezvous)
                ir_append(b, out, rendezvous_at(c->rendezvous, s));
        } else if (s->op == IR_LET && is_uniform(c, ir_kid(s, 0))) {
            ir_append(b, out, s);
        } else {
            ir_append(b, run, s);
            if (!ir_declared(s) || s->op == IR_FOR || s->op == IR_BLOCK) continue;
            LIST_PUSH(c->o->arena, c->shared, s);
            LIST_PUSH(c->o->arena, c->shared, out);
        }
    }
    finish_piece(c, out, &run);
    return out;
}

/* A variable that several pieces use becomes an array in `block`, with an element for each item. */
static bool expand_for_each_item(Fission *c, IrNode *declaration, IrNode *block)
{
    IrBuilder *b = c->o->b;
    IrVar *var = declaration->var;
    int users = 0;
    LIST_FOR (piece, c->pieces) users += ir_mentions(*piece, var);
    if (users < 2) return true;
    int64_t stride_bytes;
    IrNode *copies = edit_copies_of(b, declaration, c->most_items, &stride_bytes);
    if (!copies)
        return error_at(c->o->err, declaration->place,
                        "'%s' lives across a barrier, so its size must be known at the launch; "
                        "give it a constant size",
                        var->name);
    copies->var->facts.padded = false;
    edit_insert(b, block, 0, copies);
    IrNode *own = ir_index(b, ir_use(b, copies->var), ir_use(b, c->items->var), stride_bytes);
    LIST_FOR (piece, c->pieces) edit_spill(b, ir_body(*piece), var, own);
    return true;
}

static IrNode *check_size(const Fission *c)
{
    IrBuilder *b = c->o->b;
    IrNode *trap = ir_node(b, IR_TRAP, ir_type(IR_VOID), NULL, 0);
    trap->text =
        arena_printf(c->o->arena, "a team with barriers has at most %d threads; ask for fewer",
                     (int)c->most_items);
    return ir_if(b, ir_binary(b, IR_LT, ir_i64(b, c->most_items), ir_clone(b, ir_kid(c->items, 1))),
                 trap, NULL);
}

static bool cut_items(Opt *o, IrNode *items, bool uses_rendezvous)
{
    IrBuilder *b = o->b;
    if (!has_barrier(items)) return true;
    Range size = range_of(ir_kid(items, 1));
    int64_t limit = size.least == size.most ? MOST_FIXED_ITEMS : o->limits->max_items;
    int64_t most_items = max64(min64(size.most, limit), 1);
    Fission c = {.o = o, .items = ir_clone(b, items), .most_items = most_items};
    IrNode *start = ir_block(b, NULL);
    if (uses_rendezvous || !lower_barriers_are_uniform(o, c.items, &c.uniform_vars)) {
        c.pending_exits = ir_array_var_new(b, "leaving", ir_type(IR_I32), 64);
        ir_append(b, start, ir_statement(b, IR_ARRAY, c.pending_exits, ir_i64(b, most_items)));
        add_piece(&c, start, set_pending_exit(&c, 0));
    }
    if (uses_rendezvous &&
        !(c.rendezvous = rendezvous_prepare(o, c.items, most_items, c.pending_exits)))
        return false;
    IrNode *cut = cut_block(&c, ir_body(c.items));
    for (int i = 0; i < c.shared.count; i += 2)
        if (!expand_for_each_item(&c, c.shared.at[i], uses_rendezvous ? start : c.shared.at[i + 1]))
            return false;
    LIST_FOR (piece, c.pieces) ir_rename(ir_body(*piece), c.items->var, (*piece)->var);
    b->place = items->place;
    *items = *EDIT_BLOCK(b, check_size(&c), start,
                         uses_rendezvous ? rendezvous_repeat(c.rendezvous, cut) : cut);
    return true;
}

bool lower_barriers(Opt *o, IrNode *items)
{
    return cut_items(o, items, false);
}

bool lower_barriers_by_rendezvous(Opt *o, IrNode *items)
{
    return cut_items(o, items, true);
}

static void drop_barriers(IrNode *s)
{
    if (s->op == IR_BARRIER) edit_erase(s); /* outside item loops it waits for nobody */
    if (s->op == IR_FOR && s->role == IR_ITEM) {
        s->role = IR_PARALLEL;
        s->var->facts.independent = true;
    }
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) drop_barriers(*kid);
}

bool lower_items_to_loops(Opt *o)
{
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, o->kernel->body, IR_ITEM, &loops);
    LIST_FOR (loop, loops)
        if (!lower_barriers(o, *loop)) return false;
    drop_barriers(o->kernel->body);
    edit_flatten(o->arena, o->kernel->body);
    return true;
}
