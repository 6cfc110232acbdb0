/* Scalar replacement of aggregates. It keeps structs, and the register tiles of unrolled loops, out
 * of memory.
 *
 * before: array p[2]; store p[0] = x; ... load p[0]
 * after:  declare p; set p = x; ... p
 *
 * It is safe when the array's address is used only by loads and stores at constant offsets, no two
 * of which partly overlap, and no concurrent loop within the array's scope writes it. */
#include "opt/analysis/effects.h"
#include "opt/analysis/polynomial.h"
#include "opt/canonical/canonical.h"
#include "opt/edit.h"

enum { MAX_FIELDS = 256 };

typedef struct Field {
    int64_t offset_bytes;
    IrType type;
    IrVar *var;
} Field;

typedef struct Candidate {
    IrNode *declaration; /* NULL once the array is known to be unsuitable */
    int64_t size_bytes;
    int concurrent_depth; /* the number of concurrent loops around its declaration */
    LIST(Field) fields;
} Candidate;

typedef struct Scalariser {
    IrBuilder *b;
    Candidate *candidates; /* indexed by the id of the array */
    int concurrent_depth;
} Scalariser;

static Candidate *candidate_of(const Scalariser *s, const IrNode *access)
{
    if (access->op != IR_LOAD && access->op != IR_STORE) return NULL;
    const IrVar *origin = effect_origin(ir_kid(access, 0));
    return origin && s->candidates[origin->id].declaration ? &s->candidates[origin->id] : NULL;
}

/* The field that the access reaches, which is added if it is new. NULL if the access cannot be
 * replaced by a variable. */
static Field *field_of(const Scalariser *s, Candidate *c, const IrNode *access)
{
    Arena *arena = s->b->module->arena;
    IrType type = access->op == IR_LOAD ? access->type : ir_kid(access, 1)->type;
    bool is_masked = access->kids.count > (access->op == IR_LOAD ? 1 : 2);
    if (is_masked) return NULL;
    int64_t offset, size = ir_size_bytes(type);
    if (!poly_is_constant(poly_address(arena, ir_kid(access, 0)).offset, &offset)) return NULL;
    if (offset < 0 || offset > c->size_bytes - size) return NULL;
    LIST_FOR (field, c->fields) {
        if (field->offset_bytes == offset && ir_same_type(field->type, type)) return field;
        int64_t field_end = field->offset_bytes + ir_size_bytes(field->type);
        if (offset < field_end && field->offset_bytes < offset + size) return NULL;
    }
    if (c->fields.count == MAX_FIELDS) return NULL;
    LIST_PUSH(arena, c->fields, {offset, type, NULL});
    return &c->fields.at[c->fields.count - 1];
}

/* The pointer of a replaceable access is not visited. So any use of an array that is visited rules
 * the array out. */
static void find_candidates(Scalariser *s, IrNode *node)
{
    int64_t count;
    if (node->op == IR_ARRAY && ir_is_number(ir_kid(node, 0), &count))
        s->candidates[node->var->id] =
            (Candidate){node, count * ir_size_bytes(node->var->element), s->concurrent_depth};
    if (node->op == IR_VAR) s->candidates[node->var->id].declaration = NULL;

    Candidate *c = candidate_of(s, node);
    bool shared = c && node->op == IR_STORE && s->concurrent_depth > c->concurrent_depth;
    bool is_replaceable = c && !shared && field_of(s, c, node);
    bool concurrent =
        node->op == IR_FOR && node->role != IR_SEQUENTIAL && node->role != IR_UNROLLED;
    s->concurrent_depth += concurrent;
    for (int i = is_replaceable; i < node->kids.count; i++) find_candidates(s, ir_kid(node, i));
    s->concurrent_depth -= concurrent;
}

static void declare_fields(Scalariser *s, Candidate *c, IrNode *declaration)
{
    const char *name = declaration->var->name;
    edit_erase(declaration);
    LIST_FOR (field, c->fields) {
        field->var = ir_var_new(s->b, name, IR_VAR_MUTABLE, field->type);
        ir_append(s->b, declaration, ir_statement(s->b, IR_DECLARE, field->var, NULL));
    }
}

static bool replace_accesses(Scalariser *s, IrNode *node)
{
    if (node->place.file) s->b->place = node->place;
    if (node->op == IR_ARRAY && s->candidates[node->var->id].declaration) {
        declare_fields(s, &s->candidates[node->var->id], node);
        return true;
    }
    bool changed = false;
    Candidate *c = candidate_of(s, node);
    IrVar *var = c ? field_of(s, c, node)->var : NULL;
    for (int i = var != NULL; i < node->kids.count; i++)
        changed |= replace_accesses(s, ir_kid(node, i));
    if (var && node->op == IR_LOAD) *node = *ir_use(s->b, var);
    if (var && node->op == IR_STORE) *node = *ir_statement(s->b, IR_SET, var, ir_kid(node, 1));
    return changed;
}

bool opt_scalarise(IrBuilder *b, IrNode *body)
{
    Scalariser s = {b, NEW_ARRAY(b->module->arena, Candidate, b->module->var_count)};
    find_candidates(&s, body);
    bool changed = replace_accesses(&s, body);
    edit_flatten(b->module->arena, body);
    return changed;
}
