/* before: kernel k(p) { p[1]:ptr = &p[2]; p[0]:ptr[] = 7 }
 * after:  kernel k(p, head, rows, marks) {
 *             p[1]:ptr = the program's address for p + (&p[2] - p)
 *             let there = call find(head, rows, marks, p[0]:ptr, true); there[] = 7 }
 *
 * A pointer that is derived from just one redirected parameter holds the mirror's address, until it
 * is mixed with other pointers or leaves the kernel's variables. Every other pointer holds the
 * program's address. That is looked up at each access, so the pointer may lie outside its block in
 * between. Arrays and tables have only one address. */
#include "opt/adapt/mirrored.h"

#include "ir/format.h"
#include "ir/origins.h"
#include "ir/text.h"
#include "opt/canonical/canonical.h"
#include "opt/edit.h"

#include <stddef.h>

static const char find_text[] = IR_TEXT_HEADER
    "func find(head: ptr<u64>, rows: ptr<u64>, marks: ptr<u32>, p: ptr, writes: bool) -> ptr {\n"
    "    let address = u64(p)\n"
    "    if address < head[1] || head[2] <= address { return p }\n"
    "    var first: i64 = 0\n"
    "    var count: i64 = i64(head[0])\n"
    "    block found {\n"
    "        loop {\n"
    "            if count <= 1 { exit found }\n"
    "            let half = count >> 1\n"
    "            first = select(rows[3 * (first + half)] <= address, first + half, first)\n"
    "            count = count - half\n"
    "        }\n"
    "    }\n"
    "    if rows[3 * first + 1] <= address { return p }\n"
    "    if writes { marks[first] = 1 }\n"
    "    return index(rows[3 * first + 2]:ptr, i64(address - rows[3 * first]), 1)\n"
    "}\n";

typedef struct Rewriter {
    IrBuilder b;
    bool is_redirected;

    /* A dry run changes nothing, and only finds out whether anything must change. */
    bool is_dry_run;
    bool has_changes, reads_rows;
    IrFunc *find, *func;
    IrPointsTo *points_to;
    IrNode *before_statement; /* a block */
} Rewriter;

static IrType u64(void)
{
    return ir_type(IR_U64);
}

static IrNode *added_param(Rewriter *r, int which)
{
    IrVars params = r->func->params;
    return ir_use(&r->b, params.at[params.count - MIRRORED_PARAMS + which]);
}

/* Constants, and pointers into one array or table, are never translated. */
static bool has_one_address(IrOrigins origins)
{
    const IrVar *root = ir_only_root(origins);
    return (!origins.roots.count && !origins.unknown) || (root && root->kind != IR_VAR_FIXED);
}

/* A pointer that may come from several roots cannot be translated back, since that needs its
 * parameter. So it can hold a mirror's address only in a kernel that translates nothing, which is
 * what the dry run tests. */
static bool holds_mirror_address(const Rewriter *r, IrOrigins origins)
{
    return r->is_redirected && r->func->is_kernel && !has_one_address(origins) &&
           (ir_only_root(origins) || (r->is_dry_run && !origins.unknown));
}

static bool holds_program_address(const Rewriter *r, IrOrigins origins)
{
    return !has_one_address(origins) && !holds_mirror_address(r, origins);
}

static void translate_to_program(Rewriter *r, IrNode *pointer, IrVar *param)
{
    IrBuilder *b = &r->b;
    r->has_changes = true;
    if (r->is_dry_run) return;
    int64_t word = offsetof(MirroredHead, homes) / sizeof(uint64_t);
    for (IrVar **each = r->func->params.at; *each != param; each++) word++;
    IrNode *slot = ir_index(b, added_param(r, MIRRORED_HEAD), ir_i64(b, word), sizeof(uint64_t));
    IrNode *home = edit_bind(b, r->before_statement, "home", ir_load(b, u64(), slot));
    IrNode *distance = ir_binary(b, IR_SUB, ir_cast(b, u64(), ir_clone(b, pointer)),
                                 ir_cast(b, u64(), ir_use(b, param)));
    IrNode *at_home = ir_cast(b, pointer->type, ir_binary(b, IR_ADD, ir_clone(b, home), distance));
    *pointer = *ir_select(b, edit_with(b, IR_EQ, home, 0), edit_take(b, pointer), at_home);
}

static void translate_to_mirror(Rewriter *r, IrNode *pointer, bool writes, IrNode *before)
{
    IrBuilder *b = &r->b;
    r->has_changes = r->reads_rows = true;
    if (r->is_dry_run) return;
    IrNode *call = ir_node(b, IR_CALL, ir_type(IR_VOID), NULL, 0);
    for (int i = 0; i < MIRRORED_PARAMS; i++) ir_append(b, call, added_param(r, i));
    ir_append(b, call, ir_cast(b, r->find->result, edit_take(b, pointer)));
    ir_append(b, call, ir_bool(b, writes));
    call->callee = r->find;
    call->var = ir_var_new(b, "there", IR_VAR_FIXED, r->find->result);
    ir_append(b, before, call);
    *pointer = *ir_cast(b, pointer->type, ir_use(b, call->var));
}

static bool is_dereferenced(const IrNode *node, int kid)
{
    if (node->op == IR_PRINT) return ir_format_takes_string(node, kid);
    return kid == 0 && (node->op == IR_LOAD || node->op == IR_STORE || node->op == IR_ATOMIC);
}

/* Whether the pointers among the node's kids may hold the mirrors' addresses. */
static bool accepts_mirror_addresses(const Rewriter *r, const IrNode *node)
{
    if (node->op == IR_LET || node->op == IR_DECLARE || node->op == IR_SET)
        return holds_mirror_address(r, ir_origins_of_var(r->points_to, node->var));
    if (node->op == IR_CAST && node->type.scalar == IR_BOOL) return true;
    if (!ir_is_comparison(node->op))
        return holds_mirror_address(r, ir_origins_of(r->points_to, node));
    IrOrigins left = ir_origins_of(r->points_to, ir_kid(node, 0)),
              right = ir_origins_of(r->points_to, ir_kid(node, 1));
    return has_one_address(left) || has_one_address(right) ||
           (!holds_program_address(r, left) && !holds_program_address(r, right) &&
            (r->is_dry_run || ir_only_root(left) == ir_only_root(right)));
}

/* Replaces a select by an if. Its sides need statements of their own, `sides`, which must run only
 * when that side is chosen. */
static void select_by_if(IrBuilder *b, IrNode *select, IrNode *const *sides, IrNode *before)
{
    IrVar *chosen = ir_var_new(b, "chosen", IR_VAR_MUTABLE, select->type);
    for (int i = 0; i < 2; i++)
        ir_append(b, sides[i], ir_statement(b, IR_SET, chosen, ir_kid(select, i + 1)));
    ir_append(b, before, ir_statement(b, IR_DECLARE, chosen, NULL));
    ir_append(b, before, ir_if(b, ir_kid(select, 0), sides[0], sides[1]));
    *select = *ir_use(b, chosen);
}

/* Translates the pointers in an expression, or in a statement's own operands. Statements that must
 * run first are appended to `before`. */
static void rewrite_operands(Rewriter *r, IrNode *node, IrNode *before)
{
    IrBuilder *b = &r->b;
    bool is_lazy = node->op == IR_SELECT && ir_kid(node, 0)->type.lanes == 1;
    IrNode *sides[] = {is_lazy ? ir_block(b, NULL) : NULL, is_lazy ? ir_block(b, NULL) : NULL};
    bool accepts_mirrors = accepts_mirror_addresses(r, node);
    for (int i = 0; i < node->kids.count && !ir_is_statement(ir_kid(node, i)); i++) {
        IrNode *kid = ir_kid(node, i);
        IrOrigins origins = ir_origins_of(r->points_to, kid);
        rewrite_operands(r, kid, is_lazy && i ? sides[i - 1] : before);
        if (kid->type.scalar != IR_PTR) continue;
        b->place = node->place;
        if (!is_dereferenced(node, i)) {
            if (holds_mirror_address(r, origins) && !accepts_mirrors)
                translate_to_program(r, kid, ir_only_root(origins));
        } else if (holds_program_address(r, origins)) {
            translate_to_mirror(r, kid, node->op == IR_STORE || node->op == IR_ATOMIC, before);
        }
    }
    if (is_lazy && (sides[0]->kids.count || sides[1]->kids.count))
        select_by_if(b, node, sides, before);
}

static void rewrite_statement(Rewriter *r, IrNode *s)
{
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) rewrite_statement(r, *kid);
    r->b.place = s->place;
    IrNode *before = r->before_statement = ir_block(&r->b, NULL);
    rewrite_operands(r, s, before);
    for (int i = 0; s->op == IR_CALL && !r->is_dry_run && i < MIRRORED_PARAMS; i++)
        ir_append(&r->b, s, added_param(r, i));
    if (!before->kids.count) return;
    ir_append(&r->b, before, edit_take(&r->b, s));
    *s = *before;
}

static void rewrite_functions(Rewriter *r)
{
    LIST_FOR (func, r->b.module->funcs) {
        if (*func == r->find) continue;
        r->func = *func;
        r->points_to = ir_points_to_in(r->b.module->arena, r->b.module, *func);
        rewrite_statement(r, (*func)->body);
        edit_flatten(r->b.module->arena, (*func)->body);
    }
}

/* Inlines calls and keeps local structs in variables. Pointers that only pass through those then
 * keep their origins, and need no lookup. */
static void uncover_origins(IrBuilder *b)
{
    if (!opt_inline(b, &(Error){0})) return; /* the launch will report the error, if it matters */
    IrNode *body = b->module->funcs.at[0]->body;
    do {
        opt_localise(b, body);
        opt_tidy(b, body);
    } while (opt_scalarise(b, body));
}

Mirrored mirrored_rewrite(Arena *arena, const IrModule *linked, bool is_redirected)
{
    static const char *const names[MIRRORED_PARAMS] = {"mirrors.head", "mirrors.rows",
                                                       "mirrors.marks"};
    Rewriter r = {{ir_module_clone(arena, linked)}, is_redirected, .is_dry_run = true};
    IrModule *module = r.b.module;
    uncover_origins(&r.b);
    rewrite_functions(&r);
    if (!r.has_changes) return (Mirrored){0};

    LIST_FOR (func, module->funcs)
        for (int i = 0; i < MIRRORED_PARAMS; i++)
            LIST_PUSH(arena, (*func)->params,
                      ir_var_new(&r.b, names[i], IR_VAR_FIXED, ir_type(IR_PTR)));
    r.find = ir_module_absorb(module, ir_parse(arena, "(mirrors)", find_text, &(Error){0}));
    r.is_dry_run = false;
    rewrite_functions(&r);
    return (Mirrored){module, r.reads_rows};
}
