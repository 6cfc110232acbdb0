/* Translates kernels that return early before a barrier. CUDA's barriers do not wait for a thread
 * that has returned, but OpenCL's must be reached by the whole group. So such a work-item keeps
 * running, and skips everything but the barriers and the control flow around them:
 *
 *     if (i >= n) return;     if (i >= n) do { has_returned = true; goto skip_1; } while (0);
 *     s[t] = x[i];            s[t] = x[i]; skip_1:;
 *     __syncthreads();        barrier(...); if (has_returned) goto skip_2;
 *     y[i] = s[u];            y[i] = s[u]; skip_2:;
 *
 * That control flow must be the same for all work-items, and must not depend on skipped code. */
#include "translate/translation.h"

#include <string.h>

typedef struct Plan {
    Function *f;
    Map varying; /* the variables whose values may differ between work-items */
    bool has_begun, has_grown, is_impossible;
} Plan;

static Cursors children_of(Function *f, CXCursor node)
{
    return unit_children(&f->t->unit, node);
}

static bool contains(Function *f, CXCursor node, bool (*is_wanted)(Function *f, CXCursor node))
{
    Cursors children = children_of(f, node);
    LIST_FOR (child, children)
        if (contains(f, *child, is_wanted)) return true;
    return is_wanted(f, node);
}

static bool is_return(Function *f, CXCursor node)
{
    return node.kind == CXCursor_ReturnStmt;
}

static bool is_barrier(Function *f, CXCursor node)
{
    return node.kind == CXCursor_CallExpr && !strcmp(name_of(f->t, node), "__syncthreads");
}

static bool reaches_barrier(Function *f, CXCursor node)
{
    if (node.kind != CXCursor_CallExpr) return false;
    LIST_FOR (callee, f->t->functions)
        if ((*callee)->last_barrier &&
            key_of((*callee)->cursor) == key_of(clang_getCursorReferenced(node)))
            return true;
    return is_barrier(f, node);
}

static bool is_loop(CXCursor node)
{
    return node.kind == CXCursor_ForStmt || node.kind == CXCursor_WhileStmt ||
           node.kind == CXCursor_DoStmt;
}

static bool jumps_out(Function *f, CXCursor node, bool may_break, bool may_continue)
{
    if (node.kind == CXCursor_BreakStmt) return !may_break;
    if (node.kind == CXCursor_ContinueStmt) return !may_continue;
    may_continue |= is_loop(node);
    may_break |= is_loop(node) || node.kind == CXCursor_SwitchStmt;
    Cursors children = children_of(f, node);
    LIST_FOR (child, children)
        if (jumps_out(f, *child, may_break, may_continue)) return true;
    return node.kind == CXCursor_GotoStmt;
}

/* ---- The plan ---- */

/* Whether the code is the same for all work-items, and safe to run in one that has returned. */
static bool is_uniform(Plan *p, CXCursor node)
{
    Translation *t = p->f->t;
    CXCursor named = clang_getCursorReferenced(node);
    if (clang_isExpression(node.kind) && constant_of(t, node)) return true;
    if (node.kind == CXCursor_DeclRefExpr || node.kind == CXCursor_VarDecl) {
        if (map_get(&p->varying, key_of(named)) || !strcmp(name_of(t, node), "threadIdx") ||
            is_address(type_of(node)) || is_array(type_of(node)) || is_address(type_of(named)))
            return false;
    }
    if (node.kind == CXCursor_CallExpr && !word_is_among(name_of(t, node), "min max")) return false;
    Cursors children = children_of(p->f, node);
    LIST_FOR (child, children)
        if (!is_uniform(p, *child)) return false;
    return true;
}

/* Marks as varying each variable that the code declares, or uses other than by reading it. */
static void note_changes(Plan *p, CXCursor node, CXCursor parent)
{
    Function *f = p->f;
    CXCursor named = clang_getCursorReferenced(node);
    bool is_read = parent.kind == CXCursor_UnexposedExpr && !is_array(type_of(node));
    bool changes = node.kind == CXCursor_VarDecl || (node.kind == CXCursor_DeclRefExpr && !is_read);
    if (changes && is_in_user_code(f->t, named) && !map_get(&p->varying, key_of(named))) {
        map_put(f->arena, &p->varying, key_of(named), p);
        p->has_grown = true;
    }
    bool passes_on = node.kind == CXCursor_ParenExpr || node.kind == CXCursor_MemberRefExpr;
    Cursors children = children_of(f, node);
    LIST_FOR (child, children) note_changes(p, *child, passes_on ? parent : node);
}

static bool is_body(CXCursor statement, Cursors parts, const CXCursor *part)
{
    if (statement.kind == CXCursor_IfStmt) return part > parts.at;
    return part == (statement.kind == CXCursor_DoStmt ? parts.at : parts.at + parts.count - 1);
}

static void plan_block(Plan *p, CXCursor block);

/* Plans a statement that contains a barrier. */
static void plan_control(Plan *p, CXCursor statement)
{
    Function *f = p->f;
    if (is_barrier(f, statement)) return;
    if (statement.kind == CXCursor_CompoundStmt) {
        plan_block(p, statement);
        return;
    }
    bool has_pragma = statement.kind == CXCursor_UnexposedStmt;
    p->is_impossible |= !is_loop(statement) && statement.kind != CXCursor_IfStmt && !has_pragma;
    Cursors parts = children_of(f, statement);
    LIST_FOR (part, parts) {
        if (is_body(statement, parts, part))
            plan_control(p, *part);
        else
            p->is_impossible |= !is_uniform(p, *part);
    }
}

static void plan_block(Plan *p, CXCursor block)
{
    Function *f = p->f;
    Cursors statements = children_of(f, block);
    LIST_FOR (each, statements) {
        bool has_barrier = contains(f, *each, reaches_barrier);
        if (!p->has_begun && contains(f, *each, is_return)) {
            p->has_begun = true;
            p->is_impossible |= has_barrier;
        }
        if (has_barrier && p->has_begun) {
            plan_control(p, *each);
        } else if (each->kind != CXCursor_DeclStmt || !is_uniform(p, *each)) {
            note_changes(p, *each, block);
            p->is_impossible |= jumps_out(f, *each, false, false);
            if (p->has_begun) map_put(f->arena, &f->skipped, each->data[1], f);
        }
    }
}

/* Whether all conditions that lead to a return are the same for all work-items. */
static bool returns_are_uniform(Plan *p, CXCursor node)
{
    if (!contains(p->f, node, is_return) || is_return(p->f, node)) return true;
    bool is_block = node.kind == CXCursor_CompoundStmt;
    Cursors parts = children_of(p->f, node);
    LIST_FOR (part, parts) {
        bool is_nested = is_block || (node.kind == CXCursor_IfStmt && part > parts.at);
        if (!(is_nested ? returns_are_uniform(p, *part) : is_uniform(p, *part))) return false;
    }
    return is_block || node.kind == CXCursor_IfStmt;
}

static bool depends_on_thread_index(Function *f, CXCursor node)
{
    CXCursor named = clang_getCursorReferenced(node);
    if (node.kind != CXCursor_DeclRefExpr || named.kind != CXCursor_VarDecl) return false;
    CXCursor value = initializer_of(f->t, named);
    bool is_earlier = !is_null(value) && written(f->t, value).end <= location_of(f->t, node);
    return !strcmp(name_of(f->t, node), "threadIdx") ||
           (is_earlier && contains(f, value, depends_on_thread_index));
}

/* Whether the node is an `if` before the last barrier that returns, on a condition that visibly
 * depends on threadIdx. */
static bool returns_by_thread_index(Function *f, CXCursor node)
{
    return node.kind == CXCursor_IfStmt && location_of(f->t, node) < f->last_barrier &&
           contains(f, node, is_return) &&
           contains(f, children_of(f, node).at[0], depends_on_thread_index);
}

bool returns_plan(Function *f)
{
    if (!f->first_return || !f->last_barrier || f->first_return > f->last_barrier) return false;
    CXCursor body = body_of(f->t, f->cursor);
    Plan p = {f, .has_grown = true, .is_impossible = !is_marked(f->t, f->cursor, "global")};
    while (p.has_grown) {
        p.has_grown = p.has_begun = false;
        plan_block(&p, body);
    }
    bool is_needed = !returns_are_uniform(&p, body);
    if (is_needed && !p.is_impossible) return true;
    if (is_needed)
        finding_add(f->t,
                    contains(f, body, returns_by_thread_index) ? SEVERITY_ERROR : SEVERITY_WARNING,
                    f->first_return,
                    "a barrier follows this return, and OpenCL needs all of a group to reach it or "
                    "none; guard the work between the barriers instead");
    f->skipped = (Map){0};
    return false;
}

/* ---- The text ---- */

static bool is_skipped(const Function *f, CXCursor statement)
{
    return map_get(&f->skipped, statement.data[1]);
}

const char *returns_block_rewritten(Function *f, CXCursor block)
{
    Translation *t = f->t;
    Cursors statements = children_of(f, block);
    bool skips_any = false;
    LIST_FOR (each, statements) skips_any |= is_skipped(f, *each);
    if (!skips_any) return NULL;

    Text text = {.arena = f->arena};
    Span whole = written(t, block), piece = {whole.begin, whole.begin + 1};
    text_printf(&text, "{");
    for (int i = 0; i < statements.count; i++) {
        CXCursor statement = statements.at[i];
        Span own = written(t, statement), next = token_next(own.end);
        macros_expose(t, own.begin, own);
        piece = (Span){piece.end, span_is(next, ";") && own.end[-1] != ';' ? next.end : own.end};
        bool skips = is_skipped(f, statement);
        if (skips && !f->skip_label) {
            f->skip_label = arena_printf(f->arena, "skip_%d", ++f->skip_count);
            text_printf(&text, ADDED_LINE "    if (ocl_has_returned) goto %s;", f->skip_label);
        }
        Cuts cuts = {0};
        render_cuts(f, statement, &cuts);
        text_printf(&text, "%s", render_splice(f, piece, cuts));
        if (skips && (i + 1 == statements.count || !is_skipped(f, statements.at[i + 1]))) {
            text_printf(&text, ADDED_LINE "%s:;", f->skip_label);
            f->skip_label = NULL;
        }
    }
    text_printf(&text, "%s", words_translate(t, (Span){piece.end, whole.end}));
    return text.bytes;
}
