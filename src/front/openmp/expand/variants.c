/* Resolves `declare variant`, `begin declare variant` and `dispatch`.
 *
 * A function between `begin` and `end` gets a name of its own. Each call of the base function is
 * then rewritten for its context. Tokens cannot tell which overload a call means, so for an
 * overloaded name the definitions change instead, which allows one choice for each side. */
#include "front/openmp/expand/expander.h"
#include "front/syntax/lines.h"

#include <stdlib.h>
#include <string.h>

typedef struct Variant {
    const Pragma *pragma;
    const Declared *declared; /* the base for `declare variant`, or else the variant itself */
    bool is_delimited;        /* it stands between `begin` and `end` */
    Choice choice;
} Variant;

typedef LIST(Variant) Variants;

typedef struct Resolver {
    Expander *x;
    DeclaredList functions;
    Variants variants;
} Resolver;

static const char *selector_of(Expander *x, const Pragma *pragma)
{
    const Term *match = terms_find(pragma->terms, "match");
    if (match && match->argument.begin) return span_string(x->arena, match->argument);
    expand_fail(x, pragma->line.begin, "`declare variant` needs a `match` clause; add one");
    return "user={condition(0)}";
}

static const Pragma *end_of(Expander *x, const Pragma *begin)
{
    int depth = 0;
    for (const Pragma *end = begin; end < x->pragmas.at + x->pragmas.count; end++) {
        depth += pragma_is(end, "begin declare variant") - pragma_is(end, "end declare variant");
        if (!depth) return end;
    }
    expand_fail(x, begin->line.begin, "this `begin declare variant` has no `end declare variant`");
    return begin;
}

/* What no side can select need not even compile. */
void expand_unmatched_variants(Expander *x)
{
    const char *done = x->text;
    LIST_FOR (pragma, x->pragmas) {
        if (pragma->line.begin < done || !pragma_is(pragma, "begin declare variant") ||
            selector_may_match(x, pragma->line.begin, selector_of(x, pragma)))
            continue;
        done = end_of(x, pragma)->line.end;
        edits_replace(&x->edits, (int)(pragma->line.begin - x->text), (int)(done - x->text),
                      lines_only(x->arena, (Span){pragma->line.begin, done}));
    }
}

/* ---- Finding the variants ---- */

static bool have_same_name(Span a, Span b)
{
    return a.end - a.begin == b.end - b.begin &&
           !memcmp(a.begin, b.begin, (size_t)(a.end - a.begin));
}

/* The name depends only on the selector, so that another file can define the variant. */
static const char *own_name(Expander *x, Span name, const char *selector)
{
    unsigned hash = 0;
    for (const char *c = selector; *c; c++)
        if (*c != ' ') hash = hash * 31 + (unsigned char)*c;
    return arena_printf(x->arena, "%s_variant_%08x", span_string(x->arena, name), hash);
}

static void find_delimited(Resolver *r, const Declared *function)
{
    Expander *x = r->x;
    Variant variant = {.declared = function, .is_delimited = true};
    LIST_FOR (pragma, x->pragmas) {
        if (pragma->line.begin > function->name.begin) break;
        if (!pragma_is(pragma, "begin declare variant") ||
            end_of(x, pragma)->line.begin < function->name.begin)
            continue;
        const char *outer = variant.choice.selector;
        variant.pragma = pragma;
        variant.choice.selector = arena_printf(x->arena, "%s%s%s", outer ? outer : "",
                                               outer ? "," : "", selector_of(x, pragma));
    }
    if (!variant.pragma) return;
    variant.choice.text = own_name(x, function->name, variant.choice.selector);
    LIST_PUSH(x->arena, r->variants, variant);
}

static void find_declared(Resolver *r, const Pragma *pragma)
{
    Expander *x = r->x;
    const Declared *base = r->functions.at;
    while (base < r->functions.at + r->functions.count && base->name.begin < pragma->line.end)
        base++;
    const Term *adjusts = terms_find(pragma->terms, "adjust_args");
    if (base == r->functions.at + r->functions.count || base->begin > pragma->line.begin ||
        !pragma->terms.at[1].argument.begin)
        expand_fail(x, pragma->line.begin,
                    "`declare variant` must name a function, and stand before the declaration of "
                    "another that is outside all functions and is no operator");
    else if (terms_find(pragma->terms, "append_args") ||
             (adjusts && strstr(pragma->words, "need_device")))
        expand_fail(x, pragma->line.begin,
                    "troika does not change a variant's arguments; pass them yourself, with "
                    "`use_device_ptr` for addresses on the device");
    else
        LIST_PUSH(x->arena, r->variants,
                  {pragma,
                   base,
                   false,
                   {selector_of(x, pragma), span_string(x->arena, pragma->terms.at[1].argument)}});
}

static bool is_delimited(const Resolver *r, const Declared *function)
{
    LIST_FOR (variant, r->variants)
        if (variant->is_delimited && variant->declared == function) return true;
    return false;
}

/* ---- Calls ---- */

/* The qualifiers before a name, and whether `.` or `->` comes before those. */
typedef struct Call {
    Span name;
    const char *begin;
    bool is_of_member;
    const Declared *caller;
    const Pragma *dispatch;
} Call;

static const char *qualified(Expander *x, const Call *call, const char *name)
{
    if (strstr(name, "::")) return name;
    return arena_printf(x->arena, "%.*s%s", (int)(call->name.begin - call->begin), call->begin,
                        name);
}

static const char *callee_in(Expander *x, const Call *call, Choices all, Context context)
{
    Choices chosen = selector_choose(x, call->begin, all, context);
    const char *text = qualified(x, call, chosen.at[chosen.count - 1].text);
    for (int i = chosen.count - 2; i >= 0; i--)
        text = arena_printf(x->arena, "(%s?%s:%s)", chosen.at[i].condition,
                            qualified(x, call, chosen.at[i].text), text);
    return text;
}

static const char *unless(Expander *x, const Term *clause, const char *exception, const char *rule)
{
    if (!clause || !clause->argument.begin) return rule;
    return arena_printf(x->arena, "((%s)?%s:%s)", span_string(x->arena, clause->argument),
                        exception, rule);
}

static const char *callee_on(Expander *x, const Call *call, Choices all, bool is_device)
{
    Context context = selector_context(x, call->begin, is_device);
    const char *plain = callee_in(x, call, all, context);
    if (!call->dispatch) return plain;
    LIST_PUSH(x->arena, context.constructs, "dispatch");
    Terms clauses = call->dispatch->terms;
    return unless(
        x, terms_find(clauses, "novariants"), qualified(x, call, span_string(x->arena, call->name)),
        unless(x, terms_find(clauses, "nocontext"), plain, callee_in(x, call, all, context)));
}

/* A variant that calls its base does not call itself. */
static void rewrite_call(Expander *x, Call *call, Variants variants)
{
    Choices all = {0};
    LIST_FOR (variant, variants) {
        bool is_caller = call->caller && (variant->is_delimited
                                              ? variant->declared == call->caller
                                              : span_is(call->caller->name, variant->choice.text));
        if (variant->declared->name.begin < call->begin && !is_caller)
            LIST_PUSH(x->arena, all, variant->choice);
    }
    LIST_PUSH(x->arena, all, {NULL, span_string(x->arena, call->name)});
    LIST_FOR (pragma, x->pragmas)
        if (pragma_is(pragma, "dispatch") && pragma->line.end < call->begin &&
            token_next(token_group(token_next(call->name.end).begin).end).end ==
                statement_end(pragma->line.end))
            call->dispatch = pragma;
    const char *for_host = callee_on(x, call, all, false);
    const char *for_device = x->has_device_directive ? callee_on(x, call, all, true) : for_host;
    if (call->is_of_member && (*for_host == '(' || *for_device == '('))
        expand_fail(x, call->begin,
                    "troika cannot choose a method's variant when the program runs; test the "
                    "condition with an `if`");
    x->result->has_variants |= strcmp(for_host, for_device) != 0;
    expand_by_side(x, (Span){call->begin, call->name.end}, for_device, for_host);
}

static const char *end_of_function(const Declared *function)
{
    return function->body.begin ? function->body.end : function->parameters.end;
}

/* Whether a name that is not called declares a parameter or a variable, which hides the function.
 */
static bool declares(const Call *call, Span before)
{
    if (call->caller && call->name.begin < call->caller->parameters.end) return true;
    if (span_is(before, "*")) return *token_next(call->name.end).begin == ')';
    return span_is_identifier(before) && !span_is_among(before, "return else do");
}

static void rewrite_calls(Resolver *r, Variants variants)
{
    Expander *x = r->x;
    const Declared *first = variants.at[0].declared, *next = r->functions.at;
    const Declared *last = r->functions.at + r->functions.count;
    const char *hidden_until = x->text;
    Span before = span_of(""), previous = before;
    Call call = {0};
    for (Span t = token_next(first->name.end); *t.begin; previous = t, t = token_next(t.end)) {
        if (!span_is(previous, "::") &&
            !(span_is(t, "::") && previous.end == t.begin && span_is_identifier(previous))) {
            before = previous;
            call.begin = t.begin;
        }
        if (!have_same_name(t, first->name) || t.begin < hidden_until) continue;
        while (next < last && end_of_function(next) < t.begin) next++;
        if (next < last && next->name.begin == t.begin) continue;
        call = (Call){t, call.begin,
                      span_is(before, ".") || (span_is(before, ">") && before.begin[-1] == '-'),
                      next < last && next->name.begin < t.begin ? next : NULL};
        if (call.is_of_member && !*first->scope) continue;
        Span after = token_next(t.end);
        if (span_is(after, "(") || (x->is_cxx && span_is(after, "<")))
            rewrite_call(x, &call, variants);
        else if (call.caller && declares(&call, before))
            hidden_until = end_of_function(call.caller);
    }
}

/* ---- Definitions ---- */

/* A function that one side never calls would draw a warning there. */
static void allow_no_calls(Expander *x, const Declared *function)
{
    if (function->name.begin[-1] != ':')
        expand_insert(x, function->name.begin, "__attribute__((unused)) ");
}

static void rename_function(Expander *x, const Declared *function, const char *for_device,
                            const char *for_host)
{
    allow_no_calls(x, function);
    expand_by_side(x, function->name, for_device, for_host);
}

static const Variant *winner_on(Expander *x, Variants variants, bool is_device)
{
    Choices all = {0};
    LIST_FOR (variant, variants) LIST_PUSH(x->arena, all, variant->choice);
    const char *at = variants.at[0].pragma->line.begin;
    Choices chosen =
        selector_choose(x, at, all, selector_context(x, at, is_device && x->has_device_directive));
    LIST_FOR (variant, variants)
        if (chosen.count && variant->choice.text == chosen.at[0].text) return variant;
    return NULL;
}

/* The statement with which the base passes its call on to a variant of another name. */
static const char *forwarding(Expander *x, const Declared *base, const Variant *variant)
{
    if (!variant || variant->is_delimited) return "";
    Text arguments = {.arena = x->arena};
    Spans parameters = token_split_types(x->arena, base->parameters);
    LIST_FOR (each, parameters) {
        if (span_is_blank(*each) || span_is(*each, "void")) continue;
        Span name = functions_parameter_name(*each);
        if (!name.begin) {
            expand_fail(x, base->name.begin,
                        "this overloaded function has a variant, so it must name each parameter");
            break;
        }
        const char *text = span_string(x->arena, name);
        text_printf(&arguments, "%sstatic_cast<decltype(%s)&&>(%s)%s", arguments.length ? "," : "",
                    text, text, token_find(*each, '.') ? "..." : "");
    }
    return arena_printf(x->arena, "return %s(%s);", variant->choice.text, text_string(&arguments));
}

/* On each side, a delimited variant that wins takes the base's name. */
static void rewrite_definitions(Resolver *r, Variants variants, const Declared *base)
{
    Expander *x = r->x;
    const char *name = span_string(x->arena, variants.at[0].declared->name);
    LIST_FOR (variant, variants)
        if (!selector_is_uniform(x, variant->pragma->line.begin, variant->choice.selector) ||
            (!variant->is_delimited && !(base && base->body.begin)))
            expand_fail(
                x, variant->pragma->line.begin,
                "'%s' is overloaded or has no base, so troika can choose its variant only by "
                "the device, and only where this file defines it; give it a name of its own",
                name);
    const Variant *device = winner_on(x, variants, true), *host = winner_on(x, variants, false);
    x->result->has_variants |= device != host;
    LIST_FOR (variant, variants) {
        const char *own = variant->choice.text;
        if (variant->is_delimited)
            rename_function(x, variant->declared,
                            device && !strcmp(device->choice.text, own) ? name : own,
                            host && !strcmp(host->choice.text, own) ? name : own);
    }
    if (!base || !base->body.begin) return;
    const char *displaced = own_name(x, base->name, "");
    rename_function(x, base, device && device->is_delimited ? displaced : name,
                    host && host->is_delimited ? displaced : name);
    expand_by_side(x, (Span){base->body.begin + 1, base->body.begin + 1},
                   forwarding(x, base, device), forwarding(x, base, host));
}

static bool is_same_function(Expander *x, const Declared *a, const Declared *b)
{
    return have_same_name(a->name, b->name) && functions_are_same(x, a, b);
}

/* Does nothing unless this is its base's first variant. */
static void resolve(Resolver *r, const Variant *first)
{
    Expander *x = r->x;
    Variants variants = {0};
    LIST_FOR (variant, r->variants) {
        if (!is_same_function(x, variant->declared, first->declared)) continue;
        if (variant < first) return;
        LIST_PUSH(x->arena, variants, *variant);
    }
    LIST_FOR (variant, variants)
        LIST_FOR (function, r->functions)
            if (span_is(function->name, variant->choice.text)) allow_no_calls(x, function);
    const Declared *base = NULL;
    bool is_overloaded = false;
    LIST_FOR (function, r->functions) {
        if (!have_same_name(function->name, first->declared->name)) continue;
        if (!functions_are_same(x, function, first->declared))
            is_overloaded = true;
        else if (!is_delimited(r, function) && (!base || function->body.begin))
            base = function;
    }
    if (is_overloaded || !base) {
        rewrite_definitions(r, variants, base);
        return;
    }
    LIST_FOR (variant, variants)
        if (variant->is_delimited)
            rename_function(x, variant->declared, variant->choice.text, variant->choice.text);
    allow_no_calls(x, base);
    rewrite_calls(r, variants);
}

/* The call runs at once, which `nowait` allows. */
static void expand_dispatch(Expander *x, const Pragma *pragma)
{
    Text before = {.arena = x->arena};
    text_printf(&before, "{");
    LIST_FOR (term, pragma->terms)
        if (span_is(term->name, "depend"))
            text_printf(&before, "\n#pragma omp taskwait %s\n", span_string(x->arena, term->whole));
    const Term *device = terms_find(pragma->terms, "device");
    bool has_device = device && device->argument.begin;
    if (has_device) {
        expand_declare(x, "int", "troika_omp_get_default_device", "void");
        expand_declare(x, "void", "troika_omp_set_default_device", "int");
        text_printf(&before,
                    "int __troika_default=troika_omp_get_default_device();"
                    "troika_omp_set_default_device(%s);",
                    span_string(x->arena, device->argument));
    }
    expand_replace(x, pragma->line, text_string(&before));
    expand_insert(x, statement_end(pragma->line.end),
                  has_device ? "troika_omp_set_default_device(__troika_default);}" : "}");
}

/* A file for the host alone keeps its `declare variant`, which every host compiler knows. */
static bool has_work(const Expander *x)
{
    LIST_FOR (pragma, x->pragmas)
        if (pragma_is(pragma, "begin declare variant") || pragma_is(pragma, "dispatch") ||
            (pragma_is(pragma, "declare variant") && x->has_device_directive))
            return true;
    return false;
}

static int by_position(const void *left, const void *right)
{
    const Variant *a = left, *b = right;
    return a->declared != b->declared ? (int)(a->declared - b->declared)
                                      : (int)(a->pragma - b->pragma);
}

void expand_variants(Expander *x)
{
    if (!has_work(x)) return;
    Resolver r = {x, functions_find(x)};
    LIST_FOR (function, r.functions) find_delimited(&r, function);
    LIST_FOR (pragma, x->pragmas) {
        if (pragma_is(pragma, "dispatch")) expand_dispatch(x, pragma);
        if (pragma_is(pragma, "declare variant")) find_declared(&r, pragma);
        if (pragma_is(pragma, "declare variant") || pragma_is(pragma, "begin declare variant") ||
            pragma_is(pragma, "end declare variant"))
            expand_replace(x, pragma->line, "");
    }
    if (r.variants.count)
        qsort(r.variants.at, (size_t)r.variants.count, sizeof(Variant), by_position);
    LIST_FOR (variant, r.variants) resolve(&r, variant);
}
