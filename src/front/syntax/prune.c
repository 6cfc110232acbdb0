/* Finds the library's unused declarations, by marking names from the program's own code outwards;
 * see prune.h. */
#include "front/syntax/prune.h"

#include "front/syntax/outline.h"

#include <ctype.h>
#include <string.h>

/* The compiler looks these up by itself. */
static const char implicit_names[] =
    "begin end get tuple_size tuple_element type value initializer_list type_info align_val_t "
    "nothrow_t nothrow bad_alloc destroying_delete_t byte size_t terminate source_location __impl "
    "strong_ordering weak_ordering partial_ordering less equal equivalent greater unordered "
    "coroutine_traits coroutine_handle from_address address promise_type await_ready "
    "await_suspend await_resume await_transform initial_suspend final_suspend get_return_object "
    "get_return_object_on_allocation_failure return_value return_void yield_value "
    "unhandled_exception";

static const char string_suffix[] = "\"\"";   /* stands for the name of any, as in "a"s */
static const char probe_mark[] = "\"troika:"; /* code with a directive always stays */

/* A declaration that stays once all the names that it waits for are used. */
typedef struct Candidate {
    const Outline *outline;
    Span class_name; /* if it defines a class */
    Span owner;      /* the class, if it is a member function */
    int unused_count;
} Candidate;

typedef struct Name {
    Span spelling;
    bool is_used, is_class, is_alias;
    bool is_prebuilt; /* a class whose code is in the host's library, such as a stream */
    LIST(Candidate *) waiting;
    struct Name *next;
} Name;

enum { BUCKETS = 1 << 14 };

typedef struct Pruner {
    Arena *arena;
    const char *text;
    char *pruned;
    const char *markers_read; /* how far is_in_system_header has read the text */
    bool is_in_system_header;
    Name **names;
    LIST(Candidate *) candidates, kept;
} Pruner;

static bool are_equal(Span a, Span b)
{
    return a.end - a.begin == b.end - b.begin &&
           !memcmp(a.begin, b.begin, (size_t)(a.end - a.begin));
}

static bool is_word(Span token)
{
    char c = *token.begin;
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

#define IS_ONE_OF(token, ...) span_is_one_of(token, (const char *const[]){__VA_ARGS__, NULL})

static bool is_attribute(Span token)
{
    return IS_ONE_OF(token, "__attribute__", "__attribute");
}

/* ---- Names ---- */

static Name *name_of(Pruner *p, Span spelling)
{
    size_t hash = 0;
    for (const char *c = spelling.begin; c < spelling.end; c++)
        hash = hash * 31 + (unsigned char)*c;
    Name **slot = &p->names[hash % BUCKETS];
    while (*slot && !are_equal((*slot)->spelling, spelling)) slot = &(*slot)->next;
    if (!*slot) *slot = arena_copy(p->arena, &(Name){spelling}, sizeof(Name));
    return *slot;
}

static void use_names(Pruner *p, const char *begin, const char *end)
{
    for (Span t = token_next(begin); t.begin < end; t = token_next(t.end)) {
        bool has_suffix = t.end[-1] == '"' && is_word((Span){t.end, t.end + 1});
        Name *name = is_word(t)   ? name_of(p, t)
                     : has_suffix ? name_of(p, span_of(string_suffix))
                                  : NULL;
        if (!name || name->is_used) continue;
        name->is_used = true;
        LIST_FOR (candidate, name->waiting)
            if (!--(*candidate)->unused_count) LIST_PUSH(p->arena, p->kept, *candidate);
    }
}

static void wait_for(Pruner *p, Candidate *candidate, Span spelling)
{
    Name *name = name_of(p, spelling);
    if (name->is_used) return;
    candidate->unused_count++;
    LIST_PUSH(p->arena, name->waiting, candidate);
}

/* ---- What a declaration waits for ---- */

/* Extends a token over the brackets that it opens. A `<` that is never closed is a comparison,
 * which gives an empty span at the end of the text. */
static Span whole_token(Span first)
{
    if (*first.begin && strchr("([{", *first.begin)) return token_group(first.begin);
    if (*first.begin != '<') return first;
    for (Span t = token_next(first.end); *t.begin && !strchr(";{})", *t.begin);
         t = token_next(whole_token(t).end))
        if (*t.begin == '>') return (Span){first.begin, t.end};
    return span_of("");
}

static Span after(Span token)
{
    return token_next(whole_token(token).end);
}

static bool mentions(Span text, Span word)
{
    for (Span t = token_next(text.begin); t.begin < text.end; t = token_next(t.end))
        if (are_equal(t, word)) return true;
    return false;
}

/* A template's parameter of the form `C<T>`, and a specialisation's argument of that form, match
 * only instances of the class C. There are none unless C is named elsewhere. */
static void wait_for_patterns(Pruner *p, Candidate *candidate, Span header, Span list)
{
    bool starts = true;
    if (!*list.begin || token_find(span_inside(list), '=') || token_find(span_inside(list), '.'))
        return; /* a default argument or a pack needs nothing to match */
    for (Span t = token_next(list.begin + 1); *t.begin && t.begin < list.end; t = after(t)) {
        if (IS_ONE_OF(t, "const", "std", "::")) continue;
        Span next = token_next(t.end);
        if (starts && is_word(t) && *next.begin == '<' &&
            (is_word(after(next)) || strchr("&*,>)", *after(next).begin))) {
            const Name *name = name_of(p, t);
            if (name->is_class && !name->is_alias && !mentions(header, t)) {
                wait_for(p, candidate, t);
                wait_for_patterns(p, candidate, header, whole_token(next));
            }
        }
        starts = *t.begin == ',';
    }
}

static void read_class(Pruner *p, Candidate *candidate, Span header, Span keyword)
{
    Span name = token_next(keyword.end);
    while (is_attribute(name)) name = after(token_next(name.end));
    if (starts_with(name.begin, "__cxx11::")) name = token_next(name.end + strlen("::"));
    Span arguments = token_next(name.end);
    Span next = *arguments.begin == '<' ? after(arguments) : arguments;
    if (!is_word(name) || !(IS_ONE_OF(next, "{", ";", ":", "final"))) return;
    Span last = next;
    while (*last.begin && !strchr("{;", *last.begin)) last = after(last);
    if (*last.begin == '{') last = after(last);
    if (last.end != candidate->outline->whole.end || *last.begin != ';' ||
        (*next.begin == ':' && *next.end == ':'))
        return;
    candidate->class_name = name;
    wait_for(p, candidate, name);
    if (candidate->outline->is_class_member) return;
    name_of(p, name)->is_class = true;
    if (*arguments.begin == '<') wait_for_patterns(p, candidate, header, whole_token(arguments));
}

/* Confirms the outline's guess, given what follows a declarator's name or parameters. */
static bool ends_as_outlined(const Outline *outline, Span t)
{
    const char *end = outline->whole.end;
    for (; *t.begin && t.begin < end; t = token_next(t.end)) {
        if (strchr("([{", *t.begin)) t = token_group(t.begin);
        bool may_go_on = *token_next(t.end).begin && strchr(",;{", *token_next(t.end).begin);
        if (span_is(t, "requires") && span_is(token_next(t.end), "requires")) return false;
        if (*t.begin == '{' && t.end < end && !may_go_on) return false;
        if (t.end == end) return *t.begin == ';' || !strchr("{&|,", *token_next(end).begin);
    }
    return false;
}

/* An operator for a class that nothing names has no operand to apply to. */
static void wait_for_operand(Pruner *p, Candidate *candidate, Span parameters)
{
    Span type = token_next(parameters.begin + 1);
    if (span_is(type, "const")) type = token_next(type.end);
    const Name *name = name_of(p, type);
    if (name->is_class && !name->is_alias && *token_next(type.end).begin == '&')
        wait_for(p, candidate, type);
}

/* `name` is the word `operator` for an operator, which can be called without being spelled. */
static void read_function(Pruner *p, Candidate *candidate, Span header, Span owner, Span name,
                          Span open)
{
    Span parameters = token_group(open.begin), next = token_next(parameters.end);
    bool is_function =
        (*next.begin && strchr(";{&-=:", *next.begin)) ||
        IS_ONE_OF(next, "const", "volatile", "noexcept", "throw", "requires", "__attribute__");
    if (!is_function || !ends_as_outlined(candidate->outline, next)) return;
    if (!span_is(name, "operator"))
        wait_for(p, candidate, name);
    else if (starts_with(token_next(name.end).begin, string_suffix) &&
             token_find(span_inside(parameters), ','))
        wait_for(p, candidate, span_of(string_suffix));
    if (owner.begin) wait_for(p, candidate, candidate->owner = owner);
    if (owner.begin || candidate->outline->is_class_member) return;
    if (header.begin < header.end)
        wait_for_patterns(p, candidate, header, parameters);
    else if (span_is(name, "operator"))
        wait_for_operand(p, candidate, parameters);
}

/* Reads a function, a variable, a typedef or an alias. */
static void read_declarator(Pruner *p, Candidate *candidate, Span header, Span first)
{
    const Outline *outline = candidate->outline;
    Span name = {0}, owner = {0}, t = first;
    bool is_qualified = false;
    for (; *t.begin && !strchr("(=;,{", *t.begin); t = after(t)) {
        if (IS_ONE_OF(t, "virtual", "enum", "struct", "class", "union", "namespace", "requires"))
            return;
        if (is_attribute(t) || span_is(t, "decltype")) {
            t = token_next(t.end);
        } else if (is_word(t)) {
            owner = !is_qualified ? (Span){0} : owner.begin ? owner : name;
            name = t;
        }
        is_qualified = *t.begin == ':' || (is_qualified && *t.begin == '~');
        if (!span_is(t, "operator")) continue;
        t = token_next(token_next(t.end).end);
        while (*t.begin && !strchr("(;", *t.begin)) t = token_next(t.end);
        break;
    }
    if (!name.begin) return;
    if (*t.begin == '(') {
        read_function(p, candidate, header, owner, name, t);
        return;
    }
    bool is_alias = span_is(first, "typedef") || (span_is(first, "using") && *t.begin == '=');
    Span rest = {t.begin, outline->whole.end};
    name_of(p, name)->is_alias |= is_alias && !mentions(rest, name); /* unlike pmr::vector */
    bool declares_one =
        (header.begin < header.end || span_is(first, "using") || !token_find(rest, ',')) &&
        token_find(rest, ';') == rest.end - 1;
    if (owner.begin && name_of(p, owner)->is_class && declares_one && !is_alias &&
        !outline->is_class_member)
        wait_for(p, candidate, owner);
    if (declares_one && (is_alias || !outline->is_class_member) && !span_is(name, "operator"))
        wait_for(p, candidate, name);
}

/* Returns the token after a `requires` clause that joins only names and parentheses. For any other
 * clause it returns the keyword, so that the declaration is not recognised. */
static Span after_constraints(Span keyword)
{
    for (Span t = token_next(keyword.end); *t.begin; t = token_next(t.end + 1)) {
        if (span_is(t, "::")) t = token_next(t.end);
        if (span_is(t, "requires") || !(is_word(t) || *t.begin == '(')) break;
        t = after(t);
        while (*t.begin == '<' || span_is(t, "::"))
            t = after(*t.begin == '<' ? t : token_next(t.end));
        if (!starts_with(t.begin, "&&") && !starts_with(t.begin, "||")) return t;
    }
    return keyword;
}

static void consider(Pruner *p, const Outline *outline, Span owner)
{
    Candidate *candidate =
        arena_copy(p->arena, &(Candidate){outline, .owner = owner}, sizeof *candidate);
    LIST_PUSH(p->arena, p->candidates, candidate);
    Span t = token_next(outline->whole.begin), header = {t.begin, t.begin};
    bool is_extern_template = span_is(t, "extern") && span_is(token_next(t.end), "template");
    if (is_extern_template) {
        t = token_next(token_next(t.end).end);
        header.end = t.begin;
    }
    while (span_is(t, "template") && *token_next(t.end).begin == '<') {
        t = after(token_next(t.end));
        if (span_is(t, "requires")) t = after_constraints(t);
        if (*t.begin) header.end = t.begin;
    }

    Span subject = token_next(t.end);
    if (is_extern_template && span_is(t, "class") &&
        !IS_ONE_OF(subject, "basic_string", "allocator"))
        name_of(p, subject)->is_prebuilt = true;

    /* `extern template` only saves work, and makes clang instantiate the class. */
    if (is_extern_template && span_has_text(outline->whole, "wchar_t"))
        candidate->unused_count = 1;
    else if (span_has_text(outline->whole, probe_mark))
        candidate->unused_count = 0;
    else if (!IS_ONE_OF(t, "struct", "class", "union"))
        read_declarator(p, candidate, header, t);
    else
        read_class(p, candidate, header, t);
    if (!candidate->unused_count) LIST_PUSH(p->arena, p->kept, candidate);
}

static void blank(Pruner *p, Span span)
{
    for (const char *line = span.begin, *next; line < span.end; line = next + 1) {
        next = strchrnul(line, '\n');
        if (line[strspn(line, " \t")] != '#')
            memset(p->pruned + (line - p->text), ' ',
                   (size_t)((next < span.end ? next : span.end) - line));
    }
}

/* Leaves a member function of a prebuilt class only declared, unless its body gives it a type or a
 * constant value. No device can run a stream, whose state is the host's. */
static bool drop_definition(Pruner *p, const Outline *outline)
{
    Span head = {outline->whole.begin, outline->body.begin};
    if (!head.end || span_has_text(head, "constexpr") || span_has_text(head, "auto") ||
        span_has_text(head, "friend") || span_has_text(outline->body, probe_mark) ||
        !ends_as_outlined(outline, token_next(head.end)))
        return false;
    blank(p, outline->is_class_member ? outline->body : outline->whole);
    if (!outline->is_class_member) return true;
    p->pruned[head.end - p->text] = ';';
    use_names(p, head.begin, head.end);
    return true;
}

/* The name of a class is used by now, so its constructors and its destructor stay. A virtual
 * function stays too, and with its name so do those that override it. */
static void keep(Pruner *p, const Candidate *candidate)
{
    const Outline *outline = candidate->outline;
    if (candidate->owner.begin && name_of(p, candidate->owner)->is_prebuilt &&
        drop_definition(p, outline))
        return;
    const char *done = outline->whole.begin;
    for (int i = 0; candidate->class_name.begin && i < outline->members.count; i++) {
        const Outline *member = &outline->members.at[i];
        use_names(p, done, member->whole.begin);
        consider(p, member, candidate->class_name);
        done = member->whole.end;
    }
    use_names(p, done, outline->whole.end);
}

/* ---- The file ---- */

/* Takes positions in ascending order. The line marker of a system header has the flag 3. */
static bool is_in_system_header(Pruner *p, const char *at)
{
    const char *marker = at;
    while ((marker = memrchr(p->markers_read, '#', (size_t)(marker - p->markers_read))) &&
           !(marker[1] == ' ' && isdigit((unsigned char)marker[2])))
        continue;
    p->markers_read = at;
    if (!marker) return p->is_in_system_header;
    const char *end = strchrnul(marker, '\n'),
               *quote = memrchr(marker, '"', (size_t)(end - marker));
    return p->is_in_system_header = quote && memchr(quote, '3', (size_t)(end - quote));
}

/* The C library declares thousands of functions. Text that troika writes later may call its own. */
static bool is_system_prototype(Pruner *p, const Outline *outline)
{
    Span name = outline->name;
    return name.begin && !outline->body.begin &&
           span_is(token_next(outline->whole.begin), "extern") && !span_has_text(name, "troika") &&
           !span_has_text(name, "omp_") && is_in_system_header(p, name.begin);
}

static void read_scope(Pruner *p, const Outline *scope, bool is_library)
{
    LIST_FOR (member, scope->members) {
        Span first = token_next(member->whole.begin);
        if (span_is(first, "inline")) first = token_next(first.end);
        Span second = token_next(first.end);
        bool is_namespace = span_is(first, "namespace") && member->whole.end[-1] == '}';
        if (is_namespace || (member->members.count && !member->members.at[0].is_class_member))
            read_scope(p, member,
                       is_library || (IS_ONE_OF(second, "std", "__gnu_cxx", "__pstl") &&
                                      is_in_system_header(p, first.begin)));
        else if (is_library || is_system_prototype(p, member))
            consider(p, member, (Span){0});
        else
            use_names(p, member->whole.begin, member->whole.end);
    }
}

const char *prune_library(Arena *arena, const char *text, const char *original)
{
    if (!strstr(text, "namespace std")) return text;
    Pruner p = {arena, text,  arena_strdup(arena, text),
                text,  false, NEW_ARRAY(arena, Name *, BUCKETS)};
    use_names(&p, implicit_names, implicit_names + strlen(implicit_names));
    for (const char *at = original; (at = strstr(at, "\n#pragma omp")); at++)
        use_names(&p, at + strlen("\n#"), strchrnul(at + 1, '\n'));
    Outline file = outline_of(arena, text);
    read_scope(&p, &file, false);
    for (int i = 0; i < p.kept.count; i++) keep(&p, p.kept.at[i]);
    LIST_FOR (each, p.candidates)
        if ((*each)->unused_count) blank(&p, (*each)->outline->whole);
    return p.pruned;
}
