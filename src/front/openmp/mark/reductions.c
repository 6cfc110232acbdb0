/* The copies that reductions accumulate in, and the code of their operators where the IR has none:
 * for declared reductions, and for complex numbers and wide integers. */
#include "front/openmp/mark/marker.h"
#include "front/openmp/visibility.h"

#include <string.h>

/* The kids of the probe of a `declare reduction`. */
enum { INITIALIZER, OMP_OUT, OMP_IN, OMP_PRIV, OMP_ORIG, COMBINER };

static const struct {
    const char *spelling;
    IrCombine combine;
} operators[] = {
    {"+", IR_COMBINE_ADD},   {"-", IR_COMBINE_ADD},  {"*", IR_COMBINE_MUL}, {"min", IR_COMBINE_MIN},
    {"max", IR_COMBINE_MAX}, {"&", IR_COMBINE_AND},  {"|", IR_COMBINE_OR},  {"^", IR_COMBINE_XOR},
    {"&&", IR_COMBINE_ALL},  {"||", IR_COMBINE_ANY},
};

static bool find_built_in(const char *name, IrCombine *combine)
{
    for (int i = 0; i < COUNT_OF(operators); i++) {
        *combine = operators[i].combine;
        if (!strcmp(name, operators[i].spelling)) return true;
    }
    return false;
}

bool reduction_is_built_in(const char *name)
{
    return find_built_in(name, &(IrCombine){0});
}

Node *reduction_variable(Node *base)
{
    while (base->kind == NODE_SUBSCRIPT) base = ast_bare(ast_kid(base, 0));
    return base;
}

/* ---- Finding a declaration ---- */

/* Whether a qualified name such as `sums::pick` can refer to the declaration, given that its last
 * part matches. */
static bool is_in_named_scope(Marker *m, const Node *declaration, const char *name)
{
    const char *colon = strrchr(name, ':');
    if (!colon) return true;
    const Decl *holder = map_get(&m->source->functions, declaration);
    const char *path = arena_printf(m->arena, "::%s", ast_qualified_name(m->unit, holder));
    Text wanted = {.arena = m->arena};
    if (*name != ':') text_printf(&wanted, "::");
    for (Span t = token_next(name); t.begin < colon; t = token_next(t.end))
        text_printf(&wanted, "%s", span_string(m->arena, t));
    text_printf(&wanted, "%s", holder->name);
    const char *found = strstr(path, text_string(&wanted));
    return found && (found == path || *name != ':');
}

/* The declaration with this name and type that the directive sees, or NULL. */
static Node *declared_reduction(Marker *m, const Node *user, const char *name, const CType *type)
{
    const char *colon = strrchr(name, ':');
    const char *own = span_string(m->arena, span_of(colon ? colon + 1 : name));
    Nodes fitting = {0};
    for (int i = 0; i < m->site->directive->number; i++) {
        const Directive *d = m->source->directives.at[i];
        if (!(d->leaves & LEAF_DECLARE_REDUCTION) || !d->instances.count) continue;
        Span declared = {d->argument, token_find(span_of(d->argument), ':')};
        if (strcmp(span_string(m->arena, declared), own) != 0) continue;
        LIST_FOR (probe, d->instances)
            if (is_in_named_scope(m, *probe, name) &&
                ((*probe)->kids.count <= COMBINER || ast_kid(*probe, OMP_OUT)->type == type))
                LIST_PUSH(m->arena, fitting, *probe);
    }
    Node *nearest = visibility_nearest(m->l, user, fitting);
    if (!nearest) return NULL;
    const Directive *d = source_directive(m->source, nearest);
    const UnitError *error = unit_error_within(m->unit, nearest->begin, nearest->end);
    if (error || d->error || nearest->kids.count <= COMBINER)
        lower_fail(m->l, d->place, "in this reduction: %s",
                   error      ? error->message
                   : d->error ? d->error
                              : "the combiner is not a valid expression");
    return nearest;
}

/* ---- The code of a declaration ---- */

static Spans parts_of(Marker *m, const Directive *declaration)
{
    return token_split(m->arena, span_of(declaration->argument ? declaration->argument : ""), ':');
}

static const char *in_terms_of_pointers(Marker *m, const char *code, const char *out,
                                        const char *in)
{
    code = token_replace_name(m->arena, code, out, "(*__troika_out)");
    return token_replace_name(m->arena, code, in, "(*__troika_in)");
}

/* `form` follows omp_priv in the initialiser, as `= 0` or `(1, 2)` do. */
static const char *constructing(Marker *m, const char *form)
{
    if (!m->unit->is_cxx)
        return arena_printf(
            m->arena,
            "__troika_reduced __troika_first%s;__builtin_memcpy((void*)__troika_out,"
            "(void*)&__troika_first,sizeof __troika_first);",
            *form ? form : "={0}");
    if (*form == '=')
        form = token_next(form + 1).begin;
    else if (*form)
        return arena_printf(m->arena, "::new(__troika_here(),__troika_out)__troika_reduced %s;",
                            form);
    return arena_printf(m->arena, "::new(__troika_here(),__troika_out)__troika_reduced%s%s%s;",
                        *form == '{' ? "" : "(", form, *form == '{' ? "" : ")");
}

/* Statements that start *__troika_out from *__troika_in, or that combine the second into the first.
 * Both point to a __troika_reduced. With __troika_ends, the second is then destroyed. */
static const char *code_of(Marker *m, const Directive *declaration, PieceKind kind)
{
    if (kind == PIECE_COMBINE)
        return arena_printf(
            m->arena, "%s;%s",
            in_terms_of_pointers(m, span_string(m->arena, parts_of(m, declaration).at[2]),
                                 "omp_out", "omp_in"),
            m->unit->is_cxx ? "if(__troika_ends)__troika_in->~__troika_reduced();" : "");
    const Clause *clause = directive_clause(declaration, CLAUSE_INITIALIZER);
    const char *text = clause && clause->value.text ? clause->value.text : "omp_priv";
    Span first = token_next(text);
    if (span_is(first, "omp_priv"))
        return constructing(
            m, in_terms_of_pointers(m, token_next(first.end).begin, "omp_priv", "omp_orig"));
    return arena_printf(m->arena, "%s%s;",
                        m->unit->is_cxx ? "::new(__troika_here(),__troika_out)__troika_reduced;"
                                        : "",
                        in_terms_of_pointers(m, text, "omp_priv", "omp_orig"));
}

static bool is_in_function(const Marker *m, const Directive *declaration)
{
    return m->unit->text[declaration->shadow_begin] == '{';
}

/* Outside a function, the code must stand where its names mean what the user meant. In C++ a second
 * overload takes the types of other instances of the user, and the results' sizes tell the two
 * apart. */
void reductions_define(Marker *m, const Directive *declaration)
{
    Spans parts = parts_of(m, declaration);
    if (is_in_function(m, declaration) || parts.count != 3 || !declaration->instances.count) return;
    LIST_FOR (probe, declaration->instances)
        if (unit_error_within(m->unit, (*probe)->begin, (*probe)->end)) return;
    Spans types = token_split_types(m->arena, parts.at[1]);
    for (int i = 0; i < types.count; i++)
        for (PieceKind kind = PIECE_START; kind <= PIECE_COMBINE; kind++) {
            const char *type =
                arena_printf(m->arena, "__typeof__(%s)", span_string(m->arena, types.at[i]));
            const char *name =
                arena_printf(m->arena, "__troika_reduce%d_%d_%d", declaration->number, i, kind);
            marker_put(m,
                       "static char %s(%s*__troika_out,%s*__troika_in,int __troika_ends){typedef "
                       "%s __troika_reduced;%sreturn 0;}",
                       name, type, type, type, code_of(m, declaration, kind));
            if (m->unit->is_cxx) marker_put(m, "static long %s(...){return 0;}", name);
        }
}

/* One use of a declaration: whether it fits the elements' type, and its code. */
typedef struct Use {
    const char *fits, *code[2];
} Use;

static Use use_of(Marker *m, const Node *probe, const char *element)
{
    const Directive *d = source_directive(m->source, probe);
    Map earlier = {0};
    LIST_FOR (other, d->instances)
        if ((*other)->begin < probe->begin)
            map_put(m->arena, &earlier, m->unit->text + (*other)->begin, *other);
    int index = (int)earlier.used;
    const char *type = element, *scope = "";
    Use use = {"1"};
    if (is_in_function(m, d)) {
        Span listed = token_split_types(m->arena, parts_of(m, d).at[1]).at[index];
        type = arena_printf(m->arena, "__typeof__(%s)", span_string(m->arena, listed));
        if (m->unit->is_cxx) use.fits = arena_printf(m->arena, "__is_same(%s,%s)", type, element);
    } else if (!visibility_is_around(m->l, m->site->probe, probe)) {
        const Decl *holder = map_get(&m->source->functions, probe);
        const char *qualified = ast_qualified_name(m->unit, holder);
        scope = arena_strndup(m->arena, qualified, strlen(qualified) - strlen(holder->name));
    }
    for (PieceKind kind = PIECE_START; kind <= PIECE_COMBINE; kind++) {
        const char *name =
            arena_printf(m->arena, "%s__troika_reduce%d_%d_%d", scope, d->number, index, kind);
        if (!is_in_function(m, d))
            use.fits =
                arena_printf(m->arena, "sizeof(%s((%s*)0,(%s*)0,0))==1", name, element, element);
        use.code[kind - PIECE_START] = arena_printf(
            m->arena,
            "typedef %s "
            "__troika_reduced;__troika_reduced*__troika_out=(__troika_reduced*)__troika_given_"
            "address(%d),"
            "*__troika_in=(__troika_reduced*)__troika_given_address(%d);int "
            "__troika_ends=(int)__troika_given(%d);%s",
            type, GIVEN_OUT, GIVEN_IN, GIVEN_ENDS,
            is_in_function(m, d)
                ? code_of(m, d, kind)
                : arena_printf(m->arena, "%s(__troika_out,__troika_in,__troika_ends);", name));
    }
    return use;
}

/* ---- List items ---- */

typedef struct Listed {
    const Clause *clause;
    const ListItem *item;
    Variable variable;
    ReductionForm form;
    const char *element; /* the name of the type that is combined */
    const char *original, *offset,
        *count;    /* the first element, as an lvalue; and for an array, numbers */
    bool is_plain; /* a number in each instance */
} Listed;

/* One dimension of a list item. A plain subscript has the length 1; NULL means all the rest. */
typedef struct Extent {
    const char *lower, *length;
} Extent;

typedef LIST(Extent) Extents;

static void add_subscripts(Marker *m, Node *base, Extents *extents)
{
    if (base->kind != NODE_SUBSCRIPT) return;
    add_subscripts(m, ast_bare(ast_kid(base, 0)), extents);
    LIST_PUSH(m->arena, *extents, {marker_node(m, ast_kid(base, 1)), "1"});
}

static Extents extents_of(Marker *m, const ListItem *item)
{
    Extents extents = {0};
    add_subscripts(m, ast_kid(m->site->probe, item->base.kid), &extents);
    LIST_FOR (section, item->sections)
        LIST_PUSH(m->arena, extents,
                  {section->lower.kid ? marker_operand(m, section->lower) : "0",
                   section->length.kid ? marker_operand(m, section->length) : NULL});
    if (!extents.count) LIST_PUSH(m->arena, extents, {"0"});
    return extents;
}

/* The private copy spans from the section's first element to its last. Each dimension after the
 * first shortens the last row to its own range. */
static void find_section(Marker *m, Listed *r)
{
    Place place = m->site->directive->place;
    const char *array = marker_variable(m, r->variable), *whole = array, *offset = "0LL",
               *bytes = NULL;
    const CType *type = r->variable.type;
    Extents extents = extents_of(m, r->item);
    LIST_FOR (extent, extents) {
        if (type->kind != CTYPE_ARRAY && bytes)
            lower_fail(m->l, place,
                       "'%s' is not a part of one array, so it cannot be reduced into; put the "
                       "pointer to its row in a variable",
                       r->item->text);
        if (type->kind != CTYPE_ARRAY && !extent->length)
            lower_fail(m->l, place, "the length of '%s' is unknown; write %s[0:n]", r->form.name,
                       r->form.name);
        const char *skipped = marker_new_name(m);
        const char *row_bytes = arena_printf(m->arena, "(long long)sizeof(%s[0])", whole);
        marker_put(m, "long long %s=%s*%s;", skipped, extent->lower, row_bytes);
        const char *taken =
            extent->length ? arena_printf(m->arena, "%s*%s", extent->length, row_bytes)
                           : arena_printf(m->arena, "(long long)sizeof(%s)-%s", whole, skipped);
        offset = arena_printf(m->arena, "%s+%s", offset, skipped);
        bytes = bytes ? arena_printf(m->arena, "%s+%s-(long long)sizeof(%s)", taken, bytes, whole)
                      : taken;
        whole = arena_printf(m->arena, "%s[0]", whole);
        type = type->element;
    }
    for (; type->kind == CTYPE_ARRAY; type = type->element)
        whole = arena_printf(m->arena, "%s[0]", whole);
    r->offset = marker_new_name(m), r->count = marker_new_name(m), r->original = marker_new_name(m);
    marker_put(m, "typedef __typeof__(%s)%s;long long %s=%s,%s=(%s)/(long long)sizeof(%s);", whole,
               r->element, r->offset, offset, r->count, bytes, r->element);
    marker_put(m, "%s*%s=(%s*)((char*)%s+%s);", r->element, r->original, r->element, array,
               r->offset);
    r->original = arena_printf(m->arena, "(*%s)", r->original);
}

static CType *element_type(const Listed *r, Node *probe)
{
    CType *type = reduction_variable(ast_kid(probe, r->item->base.kid))->type;
    return r->form.is_array && type->element ? ctype_innermost(type->element) : type;
}

static void read_operator(Marker *m, Listed *r)
{
    Place place = m->site->directive->place;
    Strings words = r->clause->words;
    if (!words.count)
        lower_fail(m->l, place, "this reduction lacks its operator; write reduction(+: %s)",
                   r->form.name);
    for (int i = 0; i + 1 < words.count; i++) {
        r->form.is_scan |= !strcmp(words.at[i], "inscan");
        if (!r->form.is_scan && strcmp(words.at[i], "task") != 0 &&
            strcmp(words.at[i], "default") != 0)
            lower_fail(m->l, place,
                       "'%s' is no modifier of a reduction; use inscan, task or default",
                       words.at[i]);
    }
    r->form.operator_name = words.at[words.count - 1];
    r->form.is_built_in = find_built_in(r->form.operator_name, &r->form.combine);
}

static Listed read_listed(Marker *m, const Clause *clause, const ListItem *item)
{
    const Site *site = m->site;
    Node *base = ast_kid(site->probe, item->base.kid), *name = reduction_variable(base);
    Listed r = {clause, item, variable_of(m->unit, name), .element = marker_new_name(m),
                .is_plain = true};
    if (!r.variable.key)
        lower_fail(
            m->l, site->directive->place,
            "'%s' is not a variable or a section of one, so it cannot be reduced into; use a "
            "variable and assign it afterwards",
            item->text);
    r.form.name = r.variable.name;
    r.form.is_array = name->type->kind == CTYPE_ARRAY ||
                      (name->type->kind == CTYPE_POINTER && (name != base || item->sections.count));
    read_operator(m, &r);
    r.form.type_name = ctype_name(m->unit, element_type(&r, site->probe));
    LIST_FOR (probe, site->directive->instances) {
        const CType *element = element_type(&r, *probe);
        r.is_plain &= element->kind == CTYPE_NUMBER;
        if (element->align_bytes > r.form.align_bytes) r.form.align_bytes = element->align_bytes;
    }
    if (r.form.is_array) {
        find_section(m, &r);
    } else {
        r.original = marker_original(m, r.variable);
        marker_put(m, "typedef __typeof__(%s)%s;", r.original, r.element);
    }
    return r;
}

/* ---- The scope ---- */

/* Returns whether one of the declarations fits, as a constant expression. */
static const char *put_operator(Marker *m, const Listed *r, int index)
{
    LIST(Use) uses = {0};
    Map seen = {0};
    LIST_FOR (probe, m->site->directive->instances) {
        Node *declared =
            declared_reduction(m, *probe, r->form.operator_name, element_type(r, *probe));
        if (!declared || map_get(&seen, m->unit->text + declared->begin)) continue;
        map_put(m->arena, &seen, m->unit->text + declared->begin, declared);
        LIST_PUSH(m->arena, uses, use_of(m, declared, r->element));
    }
    if (r->is_plain && !uses.count) return "0";
    const char *is_declared = "0", *large[2];
    for (int given = GIVEN_OUT; given <= GIVEN_IN; given++)
        large[given] = arena_printf(
            m->arena, "__troika_if_large((*(%s*)__troika_given_address(%d)))", r->element, given);
    bool multiplies = r->form.combine == IR_COMBINE_MUL;
    for (PieceKind kind = PIECE_START; kind <= PIECE_COMBINE; kind++) {
        marker_open(m, kind, index);
        LIST_FOR (use, uses)
            marker_put(m, "if(%s){%s}else ", use->fits, use->code[kind - PIECE_START]);
        if (kind == PIECE_START)
            marker_put(m, "%s=%d;}", large[GIVEN_OUT], multiplies);
        else
            marker_put(m, "%s%s=%s;}", large[GIVEN_OUT], multiplies ? "*" : "+", large[GIVEN_IN]);
    }
    LIST_FOR (use, uses) is_declared = arena_printf(m->arena, "%s||%s", is_declared, use->fits);
    return is_declared;
}

static void put_reduction(Marker *m, const Listed *r, int index)
{
    const char *is_declared = put_operator(m, r, index), *copy = "0";
    if (!r->form.is_array) {
        const char *name = marker_redeclare(m, r->variable, true);
        marker_put(m, "%s", marker_alignment(m, r->variable));
        if (r->is_plain || !m->unit->is_cxx)
            marker_put(m, "%s %s;", r->element, name);
        else
            marker_put(m, "__troika_storage<%s>%s$$;%s&%s=%s$$.value;", r->element, name,
                       r->element, name, name);
        copy = arena_printf(m->arena, "__builtin_addressof(%s)", name);
    }
    marker_put(m,
               "__troika_place_reduction(__troika_kind(%s),%s,__builtin_addressof(%s),%s,%s,%s);",
               r->original, is_declared, r->original, copy, r->form.is_array ? r->offset : "0",
               r->form.is_array ? r->count : "0");
}

static void rebind_array(Marker *m, const Listed *r, int index)
{
    if (*marker_alignment(m, r->variable))
        lower_fail(
            m->l, m->site->directive->place,
            "`allocate` cannot align the copies of an array that is reduced into; remove '%s' "
            "from that clause",
            r->variable.name);
    const char *type = marker_new_name(m), *moved = marker_new_name(m);
    marker_put(m, "typedef %s %s;void*%s=__troika_reduced_array(%d,%s);",
               marker_type(m, r->variable), type, moved, index, marker_variable(m, r->variable));
    const char *name = marker_redeclare(m, r->variable, true);
    if (r->variable.type->kind == CTYPE_POINTER) {
        marker_put(m, "%s %s=(%s)%s;", type, name, type, moved);
    } else if (m->unit->is_cxx) {
        marker_put(m, "%s&%s=*(%s*)%s;", type, name, type, moved);
    } else {
        marker_put(m, "%s*%s$$=(%s*)%s;", type, name, type, moved);
        m->spellings.at[m->spellings.count - 1].text = arena_printf(m->arena, "(*%s$$)", name);
    }
}

/* The first `scan` directive in the construct says which kind of scan it is. */
static void read_scan(Marker *m)
{
    const Site *site = m->site;
    for (int i = site->directive->number + 1; i < m->source->directives.count; i++) {
        const Directive *d = m->source->directives.at[i];
        if (d->shadow_begin >= site->probe->end) break;
        if (!directive_clause(d, CLAUSE_SCAN)) continue;
        site->marking->is_exclusive_scan = directive_has_clause(d, "exclusive");
        return;
    }
    lower_fail(m->l, site->directive->place,
               "an `inscan` reduction needs a `scan` directive in its loop; add one");
}

void reductions_open_scope(Marker *m)
{
    const Directive *d = m->site->directive;
    LIST(Listed) all = {0};
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items) {
            bool is_of_task =
                clause->kind == CLAUSE_TASK_REDUCTION && d->leaves & (LEAF_TASK | LEAF_TASKLOOP);
            if (clause->kind != CLAUSE_REDUCTION && !is_of_task) continue;
            Listed r = read_listed(m, clause, item);
            LIST_FOR (earlier, all) {
                if (earlier->variable.key == r.variable.key) break;
                r.form.first_of_array++;
            }
            if (r.form.first_of_array < all.count && !r.form.is_array)
                lower_fail(m->l, d->place, "'%s' is reduced into twice here; keep one",
                           r.form.name);
            if (r.form.is_scan) read_scan(m);
            LIST_PUSH(m->arena, all, r);
            LIST_PUSH(m->arena, m->site->marking->reductions, r.form);
        }
    if (!all.count) return;
    marker_open_scope(m, PIECE_REDUCTION);
    for (int i = 0; i < all.count; i++) put_reduction(m, &all.at[i], i);
    for (int i = 0; i < all.count; i++)
        if (all.at[i].form.is_array && all.at[i].form.first_of_array == i)
            rebind_array(m, &all.at[i], i);
}
