/* Finds the variables that a region uses from the code around it, and decides how each reaches the
 * device, by the implicit rules of OpenMP 5.2, section 5.8.1. */
#include "base/host.h"
#include "front/openmp/offload.h"

#include <string.h>

typedef LIST(Variable) Variables;

typedef struct Captures {
    Lower *l;
    Offload *offload;
    Variables used;   /* in the order of their first use */
    Variables hidden; /* those that private copies hide at this point of the walk */
    int lambda_depth;
} Captures;

static bool holds(Variables variables, const void *key)
{
    LIST_FOR (variable, variables)
        if (variable->key == key) return true;
    return false;
}

static Item *item_of(const Offload *o, const void *key)
{
    Item *found = NULL;
    LIST_FOR (item, o->items)
        if (item->variable.key == key && (!found || item->passing > found->passing)) found = item;
    return found;
}

static bool is_core(const Captures *c)
{
    return c->offload->flags & TROIKA_CORE;
}

static void add_item(Captures *c, Item item)
{
    LIST_PUSH(c->l->arena, c->offload->items, item);
}

/* ---- Values that the host computes ---- */

static void add_number(Captures *c, const void *key, const char *name, const char *expression)
{
    if (item_of(c->offload, key)) return;
    Variable number = {
        key, name,
        arena_printf(c->l->arena, "(%s)(%s)", HOST_IS_NARROW ? "long long" : "long", expression),
        ctype_scalar(c->l->unit, IR_I64)};
    add_item(c, (Item){{name, "i64", TROIKA_VALUE, TROIKA_PARAMETER, 8}, .variable = number});
}

/* The lengths of a variable-length array are fixed at its declaration, so the host gets them with
 * sizeof. */
static void add_lengths(Captures *c, Variable variable)
{
    Arena *arena = c->l->arena;
    const char *text = variable.text;
    for (CType *type = variable.type; ctype_has_variable_length(type); type = type->element) {
        const char *element = arena_printf(arena, "(%s)[0]", text);
        if (type->count == CTYPE_VARIABLE)
            add_number(
                c, type, arena_printf(arena, "%s_length", variable.name),
                arena_printf(arena, "sizeof(%s)?sizeof(%s)/sizeof(%s):0", element, text, element));
        text = element;
    }
}

const char team_most_teams[] = "most_teams", team_most_threads[] = "most_threads";

void capture_team_limits(Lower *l, Offload *o)
{
    Captures c = {l, o};
    Nodes probes = {0};
    if (!is_core(&c)) ast_collect(l->arena, o->probe, NODE_PROBE, &probes);
    LIST_FOR (probe, probes) {
        const Directive *teams = directive_of(l, *probe);
        if (!(teams->leaves & LEAF_TEAMS)) continue;
        if (!directive_clause(teams, CLAUSE_NUM_TEAMS))
            add_number(&c, team_most_teams, team_most_teams, "troika_most_teams()");
        if (!directive_clause(teams, CLAUSE_THREAD_LIMIT) &&
            !directive_clause(o->directive, CLAUSE_THREAD_LIMIT))
            add_number(&c, team_most_threads, team_most_threads, "troika_most_team_threads()");
    }
}

bool clause_is_evaluated_by_host(const Clause *clause)
{
    return clause->kind == CLAUSE_NUM_TEAMS || clause->kind == CLAUSE_THREAD_LIMIT ||
           clause->kind == CLAUSE_NUM_THREADS ||
           (clause->kind == CLAUSE_IF && clause_has_word(clause, "parallel"));
}

static bool may_have_effect(const Node *expression)
{
    if (!expression) return false;
    LIST_FOR (kid, expression->kids)
        if (may_have_effect(*kid)) return true;
    return expression->kind == NODE_ASSIGN || ast_is_increment(expression) ||
           (expression->kind == NODE_CALL &&
            !(expression->decl && expression->decl->is_in_system_header));
}

bool clause_has_effect(const Lower *l, const Node *probe, const Clause *clause)
{
    bool is_for_host = clause->leaves & LEAF_TARGET || clause_is_evaluated_by_host(clause);
    return clause->value.kid && !(is_for_host && directive_of(l, probe)->leaves & LEAF_TARGET) &&
           may_have_effect(ast_kid(probe, clause->value.kid));
}

/* ---- Finding the variables ---- */

static void use(Captures *c, Variable variable)
{
    if (offload_declares(c->offload, variable.decl) || holds(c->hidden, variable.key) ||
        holds(c->used, variable.key))
        return;
    if (!span_is_identifier(span_of(variable.name)))
        lower_fail(
            c->l, c->offload->directive->place,
            "this region uses a member of an anonymous union around it; give the union a name");
    if (variable.decl && cursor_is_pack(c->l->unit, variable.decl->cursor))
        lower_fail(
            c->l, c->offload->directive->place,
            "a region cannot use the parameter pack '%s' in this way; put it in a tuple before "
            "the region, and use std::apply inside",
            variable.name);
    if (variable.decl && variable.decl->is_static)
        unsupported_check_threadprivate(c->l, variable.name, variable.decl,
                                        c->offload->directive->place);
    add_lengths(c, variable);
    LIST_PUSH(c->l->arena, c->used, variable);
}

static void hide(Captures *c, Node *node)
{
    Variable variable = variable_of(c->l->unit, node);
    if (!variable.key || offload_declares(c->offload, variable.decl)) return;
    add_lengths(c, variable);
    LIST_PUSH(c->l->arena, c->hidden, variable);
}

/* The region gets the lengths of a typedef around it, and declares it anew. */
static void use_type(Captures *c, Decl *decl)
{
    if (offload_declares(c->offload, decl)) return;
    LIST_FOR (known, c->offload->typedefs)
        if (known->decl == decl) return;
    const char *object =
        arena_printf(c->l->arena, "(%s(%s%s)0)", decl->type->kind == CTYPE_ARRAY ? "*" : "",
                     decl->name, decl->type->kind == CTYPE_ARRAY ? "*" : "");
    Variable variable = {decl, decl->name, object, decl->type, decl};
    add_lengths(c, variable);
    LIST_PUSH(c->l->arena, c->offload->typedefs, variable);
}

static void walk(Captures *c, Node *node);

static void walk_operand(Captures *c, Node *probe, Operand operand)
{
    if (operand.kid && operand.kid < probe->kids.count) walk(c, ast_kid(probe, operand.kid));
}

static void walk_clause(Captures *c, Node *probe, const Clause *clause)
{
    int64_t constant;
    bool is_outermost = probe == c->offload->probe;
    if (!is_outermost || !(clause->leaves & LEAF_TARGET || clause_is_evaluated_by_host(clause)))
        walk_operand(c, probe, clause->value);
    if (is_outermost && clause_is_evaluated_by_host(clause) &&
        !ast_integer(c->l->unit, ast_kid(probe, clause->value.kid), &constant)) {
        const char *truth = clause->kind == CLAUSE_IF ? "!!" : "";
        add_number(c, clause, clause->name,
                   arena_printf(c->l->arena, "%s(%s)", truth, clause->value.text));
    }
    if (clause->kind == CLAUSE_PRIVATE || clause->kind == CLAUSE_MAP) return;
    LIST_FOR (item, clause->items) {
        walk_operand(c, probe, item->base);
        LIST_FOR (section, item->sections) {
            walk_operand(c, probe, section->lower);
            walk_operand(c, probe, section->length);
        }
    }
}

static void walk_probe(Captures *c, Node *probe)
{
    const Directive *d = directive_of(c->l, probe);
    if (d->leaves & LEAVES_DECLARATIVE) return;
    int hidden_count = c->hidden.count;
    LIST_FOR (clause, d->clauses) walk_clause(c, probe, clause);
    Nodes privates = source_privates(source_of(c->l), probe);
    LIST_FOR (name, privates) hide(c, *name);
    walk(c, ast_kid(probe, 0));
    c->hidden.count = hidden_count;
}

static void walk(Captures *c, Node *node)
{
    if (!node) return;
    if (node->kind == NODE_PROBE) {
        walk_probe(c, node);
        return;
    }

    if (node->kind == NODE_TYPE_NAME) use_type(c, node->decl);

    /* A lambda reaches members through `this`. */
    Variable variable = variable_of(c->l->unit, node);
    if (variable.key && (node->kind != NODE_MEMBER || !c->lambda_depth)) {
        use(c, variable);
        return;
    }
    c->lambda_depth += node->kind == NODE_LAMBDA;
    LIST_FOR (kid, node->kids) walk(c, *kid);
    c->lambda_depth -= node->kind == NODE_LAMBDA;
}

/* Collects the variables in scope at the region, since a core's port may be named after any of
 * them. Returns whether the tree contains the region. */
static bool find_in_scope(const Captures *c, Node *tree, Decls *in_scope)
{
    if (!tree || tree == c->offload->probe) return tree != NULL;
    int outer_count = in_scope->count;
    LIST_FOR (kid, tree->kids)
        if (find_in_scope(c, *kid, in_scope)) return true;
    if (tree->kind != NODE_SEQUENCE) in_scope->count = outer_count;
    if (tree->kind == NODE_DECLARE && tree->decl) LIST_PUSH(c->l->arena, *in_scope, tree->decl);
    return false;
}

/* The global variables that the program itself defines before the region. An `extern` is left out,
 * since it may have no storage. */
static Decls file_scope_variables(const Captures *c)
{
    Unit *unit = c->l->unit;
    Decls found = {0};
    Cursors all = unit_children(unit, clang_getTranslationUnitCursor(unit->parsed));
    LIST_FOR (cursor, all) {
        if (cursor->kind != CXCursor_VarDecl || clang_Cursor_hasVarDeclExternalStorage(*cursor) ||
            clang_Location_isInSystemHeader(clang_getCursorLocation(*cursor)) ||
            clang_getCursorSemanticParent(*cursor).kind != CXCursor_TranslationUnit)
            continue;
        Decl *decl = ast_decl(unit, *cursor);
        if (decl->begin < c->offload->holder->begin) LIST_PUSH(unit->arena, found, decl);
    }
    return found;
}

/* Inside a lambda, the enclosing variables may not be captured, so they cannot be passed. */
static bool is_in_lambda(const Captures *c, Node *body)
{
    Nodes lambdas = {0};
    ast_collect(c->l->arena, body, NODE_LAMBDA, &lambdas);
    LIST_FOR (lambda, lambdas)
        if ((*lambda)->begin < c->offload->probe->begin && c->offload->probe->end <= (*lambda)->end)
            return true;
    return false;
}

/* Passes a core the scalars in scope that the region does not use itself, marked as implicit. */
static void offer_numbers_in_scope(Captures *c)
{
    Arena *arena = c->l->arena;
    Decl *holder = c->offload->holder;
    Node *body = ast_definition(c->l->unit, holder);
    if (is_in_lambda(c, body)) return;
    Decls in_scope = file_scope_variables(c);
    LIST_FOR (param, holder->params) LIST_PUSH(arena, in_scope, *param);
    find_in_scope(c, body, &in_scope);
    LIST_FOR (each, in_scope) {
        Decl *decl = *each;
        bool can_offer = *decl->name && !decl->is_reference && !decl->is_volatile;
        for (Decl **later = each + 1; later < in_scope.at + in_scope.count; later++)
            can_offer &= strcmp((*later)->name, decl->name) != 0;
        LIST_FOR (item, c->offload->items) can_offer &= strcmp(item->fixed.name, decl->name) != 0;
        if (!can_offer || decl->type->kind != CTYPE_NUMBER) continue;
        const char *scope = c->l->unit->is_cxx && !decl->is_local ? "::" : "";
        Variable number = {decl, decl->name, arena_printf(arena, "%s%s", scope, decl->name),
                           decl->type};
        Item item = item_of_storage(c->l->unit, number, TROIKA_IMPLICIT);
        item.fixed.kind = TROIKA_VALUE;
        item.passing = BY_VALUE;
        item.is_variable = false;
        add_item(c, item);
    }
}

/* ---- The other instances of a template ---- */

/* The first item of a peer that passes a variable of this name, in another way than `unlike`. */
static const Item *passed_by_peer(const Captures *c, const char *name, const Item *unlike)
{
    LIST_FOR (peer, c->offload->peers)
        LIST_FOR (item, (*peer)->items)
            if (item->is_variable && item->fixed.flags & TROIKA_PARAMETER &&
                !strcmp(item->variable.name, name) &&
                (!unlike || item->passing != unlike->passing ||
                 (item->fixed.kind == TROIKA_VALUE) != (unlike->fixed.kind == TROIKA_VALUE)))
                return item;
    return NULL;
}

static bool peers_differ_on(const Captures *c, const char *name)
{
    const Item *first = passed_by_peer(c, name, NULL);
    return first && passed_by_peer(c, name, first);
}

/* A local variable may be a constant in some instances, or be used only in branches that they
 * discard. */
static void use_what_peers_pass(Captures *c)
{
    Decl *holder = c->offload->holder;
    Nodes declarations = {0};
    Decls own = {0};
    if (!c->offload->peers.count) return;
    ast_collect(c->l->arena, ast_definition(c->l->unit, holder), NODE_DECLARE, &declarations);
    LIST_FOR (param, holder->params) LIST_PUSH(c->l->arena, own, *param);
    LIST_FOR (each, declarations)
        if ((*each)->decl) LIST_PUSH(c->l->arena, own, (*each)->decl);
    LIST_FOR (each, own) {
        Decl *decl = *each;
        const Item *item = passed_by_peer(c, decl->name, NULL);
        if (item && item->variable.decl && item->variable.decl->begin == decl->begin)
            use(c, (Variable){decl, decl->name, decl->name, decl->type, decl});
    }
}

/* ---- How each variable reaches the device ---- */

static const Clause *clause_listing(const Captures *c, ClauseKind kind, const void *key)
{
    LIST_FOR (clause, c->offload->directive->clauses)
        LIST_FOR (item, clause->items)
            if (clause->kind == kind &&
                variable_of(c->l->unit, ast_kid(c->offload->probe, item->base.kid)).key == key)
                return clause;
    return NULL;
}

/* On a combined directive, reduction, lastprivate and linear variables are also mapped. */
static void map_results(Captures *c)
{
    Offload *o = c->offload;
    LIST_FOR (clause, o->directive->clauses)
        LIST_FOR (listed, clause->items) {
            if (clause->kind != CLAUSE_REDUCTION && clause->kind != CLAUSE_TASK_REDUCTION &&
                clause->kind != CLAUSE_LASTPRIVATE && clause->kind != CLAUSE_LINEAR)
                continue;
            Node *node = reduction_variable(ast_kid(o->probe, listed->base.kid));
            const void *key = variable_of(c->l->unit, node).key;
            unsigned always = clause->kind == CLAUSE_TASK_REDUCTION ? TROIKA_ALWAYS : 0;
            if (key && !item_of(o, key) && !clause_listing(c, CLAUSE_IS_DEVICE_PTR, key))
                maps_add(c->l, o, listed, TROIKA_TO | TROIKA_FROM | always);
        }
}

static void add_firstprivate(Captures *c, Variable variable)
{
    Unit *unit = c->l->unit;
    bool is_pointer = variable.type->kind == CTYPE_POINTER;
    bool needs_address = peers_differ_on(c, variable.name);
    if (is_pointer && !needs_address) {
        /* A pointer to a function keeps the host's value, by which the device knows it. */
        Item pointer = item_of_pointer(unit, variable);
        if (variable.type->element->kind == CTYPE_FUNCTION)
            pointer.fixed.kind = TROIKA_DEVICE_POINTER;
        add_item(c, pointer);
        return;
    }
    if (is_pointer || ctype_is_closure(unit, variable.type)) {
        /* These are mapped, so that their pointers get attached. */
        add_item(c, item_of_storage(unit, variable, TROIKA_TO | TROIKA_IMPLICIT));
        return;
    }
    Item item = item_of_storage(unit, variable, 0);
    item.fixed.kind =
        variable.type->kind == CTYPE_NUMBER && !needs_address ? TROIKA_VALUE : TROIKA_COPY;
    if (item.fixed.kind == TROIKA_VALUE) item.passing = BY_VALUE;
    add_item(c, item);
}

static void add_device_address(Captures *c, Variable variable, bool is_pointer)
{
    Item item = is_pointer ? item_of_pointer(c->l->unit, variable)
                           : item_of_storage(c->l->unit, variable, 0);
    item.fixed.kind = TROIKA_DEVICE_POINTER;
    add_item(c, item);
}

/* The behaviour that a defaultmap clause gives the variable, or "default". */
static const char *default_behaviour(const Captures *c, const CType *type)
{
    const char *category = type->kind == CTYPE_POINTER                               ? "pointer"
                           : type->kind == CTYPE_ARRAY || type->kind == CTYPE_RECORD ? "aggregate"
                                                                                     : "scalar";
    LIST_FOR (clause, c->offload->directive->clauses)
        if (clause->kind == CLAUSE_DEFAULTMAP && clause->words.count &&
            (clause->words.count == 1 || clause_has_word(clause, category) ||
             clause_has_word(clause, "all")))
            return clause->words.at[0];
    return "default";
}

/* Flags that let the check warn of a lost result: the region writes a scalar that is not mapped,
 * and the host reads it afterwards. */
static unsigned lost_result_flags(const Captures *c, const Decl *scalar)
{
    Node *region = c->offload->probe;
    if (!(ast_uses(region, scalar) & AST_WRITTEN) ||
        !ast_is_read_after(ast_definition(c->l->unit, c->offload->holder), region, scalar))
        return 0;
    Nodes probes = {0};
    ast_collect(c->l->arena, region, NODE_PROBE, &probes);
    LIST_FOR (probe, probes)
        if (directive_listing(directive_of(c->l, *probe), CLAUSE_REDUCTION, scalar->name))
            return TROIKA_AWAITED | TROIKA_REDUCED;
    return TROIKA_AWAITED;
}

static void add_by_default(Captures *c, Variable variable)
{
    Lower *l = c->l;
    CTypeKind kind = variable.type->kind;
    const char *behaviour = variable.decl ? default_behaviour(c, variable.type) : "default";
    bool is_default = !strcmp(behaviour, "default");
    if (!strcmp(behaviour, "none"))
        lower_fail(l, l->b->place,
                   "'%s' is in no clause, and defaultmap(none) asks for one; map it "
                   "or make it firstprivate",
                   variable.name);
    bool is_scalar = kind != CTYPE_ARRAY && kind != CTYPE_RECORD && variable.decl;
    if (!strcmp(behaviour, "firstprivate") ||
        (is_default && (is_scalar || kind == CTYPE_POINTER))) {
        add_firstprivate(c, variable);
        if (is_default && kind == CTYPE_NUMBER)
            c->offload->items.at[c->offload->items.count - 1].fixed.flags |=
                lost_result_flags(c, variable.decl);
        return;
    }
    if (variable.type->count == CTYPE_OPEN) {
        /* Its size is unknown, so it can only be looked up, as a pointer is. */
        Item item = item_of_storage(l->unit, variable, 0);
        item.size_bytes = "0";
        add_item(c, item);
        return;
    }
    unsigned flags = !strcmp(behaviour, "alloc")     ? 0
                     : !strcmp(behaviour, "to")      ? TROIKA_TO
                     : !strcmp(behaviour, "from")    ? TROIKA_FROM
                     : !strcmp(behaviour, "present") ? TROIKA_PRESENT
                                                     : TROIKA_TO | TROIKA_FROM;
    maps_add_implicit(l, c->offload, variable, flags | TROIKA_IMPLICIT);
}

/* A lambda may hold its own copy of a local constant, which is then no constant to clang. */
static bool is_constant(const Captures *c, Decl *decl)
{
    Unit *unit = c->l->unit;
    if (!decl || is_core(c) || !ast_is_constant(unit, decl) || passed_by_peer(c, decl->name, NULL))
        return false;
    return decl->is_static || decl->type->kind == CTYPE_NUMBER ||
           !is_in_lambda(c, ast_definition(unit, c->offload->holder));
}

/* Whether it is a const pointer, or a table of them, whose targets clang knows to be constants. */
static bool points_at_constants(Unit *unit, Decl *decl)
{
    if (!decl->is_static || !decl->is_const || decl->is_weak || !decl->is_defined ||
        ctype_innermost(decl->type)->kind != CTYPE_POINTER)
        return false;
    Node *initialiser = ast_kid(ast_definition(unit, decl), 0);
    Nodes names = {0};
    ast_collect(unit->arena, initialiser, NODE_NAME, &names);
    LIST_FOR (name, names)
        if (!(*name)->decl->is_const && !(*name)->decl->is_function) return false;
    return initialiser && !ast_contains(initialiser, NODE_CALL);
}

static bool is_error_stream(const Decl *decl)
{
    return decl->is_in_system_header &&
           (!strcmp(decl->name, "stderr") || !strcmp(decl->name, "cerr") ||
            !strcmp(decl->name, "clog"));
}

/* Device code needs no argument for constants, for `declare target` variables, or for an error
 * stream, whose use is a trap. */
static bool is_known_on_device(const Captures *c, Decl *decl)
{
    if (!decl || is_core(c)) return false;
    return source_residence(source_of(c->l), decl) != ON_HOST || is_constant(c, decl) ||
           points_at_constants(c->l->unit, decl) || is_error_stream(decl);
}

/* The body of a core's region (its software twin) may be host code. The C++ streams and containers
 * that it uses are not mapped. */
static bool stays_on_host(const Captures *c, Variable variable)
{
    if (!is_core(c) || variable.key == variable_this) return is_core(c);
    const CType *type = ctype_innermost(variable.type);
    return (variable.decl && variable.decl->is_in_system_header) ||
           (c->l->unit->is_cxx && type->kind == CTYPE_RECORD && !clang_isPODType(type->source));
}

static void capture(Captures *c, Variable variable)
{
    bool is_pointer = variable.type->kind == CTYPE_POINTER;
    const Item *mapped = item_of(c->offload, variable.key);
    bool is_linked =
        variable.decl && source_residence(source_of(c->l), variable.decl) == ON_DEVICE_WHEN_MAPPED;
    if (is_linked && (!mapped || mapped->passing == BY_VALUE))
        maps_add_implicit(c->l, c->offload, variable, TROIKA_TO | TROIKA_FROM | TROIKA_IMPLICIT);
    if (mapped || is_linked || stays_on_host(c, variable)) return;
    if (clause_listing(c, CLAUSE_IS_DEVICE_PTR, variable.key) ||
        clause_listing(c, CLAUSE_HAS_DEVICE_ADDR, variable.key))
        add_device_address(c, variable,
                           is_pointer && !maps_lies_on_device(c->l, c->offload, variable));
    else if (clause_listing(c, CLAUSE_FIRSTPRIVATE, variable.key) && !is_constant(c, variable.decl))
        add_firstprivate(c, variable);
    else if (variable.key == variable_this)
        maps_add_implicit(c->l, c->offload, variable, TROIKA_TO | TROIKA_FROM | TROIKA_IMPLICIT);
    else if (!is_known_on_device(c, variable.decl))
        add_by_default(c, variable);
}

/* ---- Pointers inside structs and lambdas ---- */

/* These items are addressed by offsets, not by members' names, so that the text is valid in every
 * instance of a template. */
static void add_inner(Captures *c, Item item, const char *slot, unsigned flags)
{
    item.base = item.begin = arena_printf(c->l->arena, "*(void**)%s", slot);
    item.pointer = slot;
    item.fixed.flags = TROIKA_IMPLICIT | flags;
    item.loops = "";
    Items *items = c->offload->directive->keys.count ? &c->offload->repeated : &c->offload->items;
    LIST_PUSH(c->l->arena, *items, item);
}

/* If the region itself maps an object, the object's pointers to mapped data are attached. Whatever
 * a lambda captures by reference is mapped with it. */
static void add_inner_pointers(Captures *c, const char *name, const char *address, CType *type)
{
    Unit *unit = c->l->unit;
    if (type->kind == CTYPE_POINTER)
        add_inner(c, item_of_pointer(unit, (Variable){NULL, name, "", type}), address, 0);
    bool is_closure = ctype_is_closure(unit, type);
    Fields fields = ctype_fields(unit, type);
    LIST_FOR (field, fields) {
        if (type->is_union ||
            (field->is_reference && (!is_closure || field->type->size_bytes <= 0)))
            continue;
        const char *inner =
            *field->name ? arena_printf(unit->arena, "%s.%s", name, field->name) : name;
        const char *slot =
            arena_printf(unit->arena, "((char*)%s+%d)", address, (int)(field->offset_bits / 8));
        if (field->is_reference) {
            Item item = item_of_storage(unit, (Variable){NULL, inner, "", field->type}, 0);
            item.size_bytes = arena_printf(unit->arena, "%lld", (long long)field->type->size_bytes);
            CXType target = clang_getPointeeType(clang_getCursorType(field->cursor));
            bool is_const = clang_isConstQualifiedType(clang_getCanonicalType(target));
            add_inner(c, item, slot, is_const ? TROIKA_TO : TROIKA_TO | TROIKA_FROM);
            slot = arena_printf(unit->arena, "*(void**)%s", slot);
        }
        add_inner_pointers(c, inner, slot, field->type);
    }
}

static void mark_parameter(Captures *c, Item *item)
{
    Variable variable = item->variable;
    if (!variable.key || item != item_of(c->offload, variable.key)) return;
    if (item->fixed.kind == TROIKA_MAP && is_known_on_device(c, variable.decl) &&
        !clause_listing(c, CLAUSE_FIRSTPRIVATE, variable.key))
        return;
    item->fixed.flags |= TROIKA_PARAMETER;

    /* The kernel reaches all sections of a variable from one base address. */
    LIST_FOR (other, c->offload->items) {
        if (other == item || other->variable.key != variable.key || other->passing != item->passing)
            continue;
        other->fixed.flags |= TROIKA_MEMBER;
        item->fixed.flags |= TROIKA_MEMBER;
    }
}

void capture_variables(Lower *l, Offload *o)
{
    Captures c = {l, o};
    map_results(&c);
    use_what_peers_pass(&c);
    walk_probe(&c, o->probe);
    LIST_FOR (variable, c.used) {
        capture(&c, *variable);
        if (is_constant(&c, variable->decl)) LIST_PUSH(l->arena, o->constants, variable->decl);
    }
    if (is_core(&c)) offer_numbers_in_scope(&c);
    LIST_FOR (item, o->items) mark_parameter(&c, item);
    LIST_FOR (variable, c.used) {
        const Item *item = item_of(o, variable->key);
        if (!item || item->fixed.kind != TROIKA_MAP || !(item->fixed.flags & TROIKA_TO)) continue;
        if (variable->key == variable_this)
            add_inner_pointers(&c, "(*this)", "this", variable->type->element);
        else if (variable->type->kind == CTYPE_RECORD ||
                 (variable->type->kind == CTYPE_POINTER && peers_differ_on(&c, variable->name)))
            add_inner_pointers(&c, variable->name, item->base, variable->type);
    }
}
