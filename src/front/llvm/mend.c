/* Removes the code that clang rejects; see mend.h.
 *
 * In the user's functions only the offending statement goes, since the others may hold regions, or
 * make the instances of templates that do. A declaration outside functions goes only if its absence
 * cannot silently change the meaning of other code. */
#include "front/llvm/mend.h"

#include "base/text.h"
#include "front/syntax/edits.h"
#include "front/syntax/lines.h"
#include "front/syntax/unit.h"

#include <stdlib.h>
#include <string.h>

/* Removing a declaration makes errors of its uses, which the next round removes. After a few rounds
 * whole bodies go, which ends that sooner. */
enum { ROUNDS_OF_STATEMENTS = 4, MOST_ROUNDS = 12 };

#define DEVICE_MARK "__attribute__((annotate("
#define DECLARATION "void " BITCODE_ERROR "(int)__asm__(\"" BITCODE_ERROR "\");\n"

typedef struct Removal {
    Span span;
    const char *replacement;
    BitcodeError *cause; /* NULL if it declares nothing that other code can use */
} Removal;

typedef struct Round {
    Mender *mender;
    Arena *arena;
    Outline file;
    LIST(Removal) removals;
    Map removed; /* by the start of each removal */
} Round;

/* The error to report. One that follows from an earlier removal is reported as what caused that. */
static BitcodeError *cause_of(Round *r, const Diagnostic *diagnostic)
{
    const Position *shown = diagnostic->positions.at;
    BitcodeError *cause =
        ir_name_find(&r->mender->causes, span_string(r->arena, token_next(shown->at)));
    if (cause) return cause;
    LIST_FOR (position, diagnostic->positions)
        if (shown->is_in_system_header && !position->is_in_system_header) shown = position;
    cause = NEW(r->arena, BitcodeError);
    *cause = (BitcodeError){shown->place, diagnostic->message};
    return cause;
}

static void remove_span(Round *r, Span span, const char *replacement, BitcodeError *cause)
{
    map_put(r->arena, &r->removed, span.begin, r);
    LIST_PUSH(r->arena, r->removals, {span, replacement, cause});
}

/* Notes the names that a removed declaration may have declared. */
static void blame(Round *r, Span removed, BitcodeError *cause)
{
    for (Span t = token_next(removed.begin); *t.begin && t.begin < removed.end;
         t = token_next(t.end)) {
        if (!span_is_identifier(t)) continue;
        void **slot = ir_name_slot(&r->mender->causes, span_string(r->arena, t));
        if (!*slot) *slot = cause;
    }
}

static const char *error_call(Round *r, const BitcodeError *cause)
{
    Bitcode *code = r->mender->code;
    LIST_PUSH(r->arena, code->errors, *cause);
    return arena_printf(r->arena, BITCODE_ERROR "(%d);", code->errors.count - 1);
}

static void remove_body(Round *r, Span body, const BitcodeError *cause)
{
    remove_span(r, body,
                arena_printf(r->arena, "{%s__builtin_unreachable();}", error_call(r, cause)), NULL);
}

static bool mend_function(Round *r, const Outline *function, Position position, BitcodeError *cause)
{
    Span body = function->body;
    bool has_region = span_has_text(body, UNIT_REGION_MARK);
    bool keeps_rest =
        has_region || (!position.is_in_system_header && r->mender->rounds <= ROUNDS_OF_STATEMENTS &&
                       !span_has_text((Span){function->whole.begin, body.begin}, DEVICE_MARK));
    Span statement = keeps_rest ? outline_statement_at(body, position.at) : (Span){0};
    if (statement.begin && !starts_with(statement.begin, BITCODE_ERROR)) {
        if (span_has_text(statement, UNIT_REGION_MARK)) return false;
        if (!map_get(&r->removed, statement.begin))
            remove_span(r, statement, arena_printf(r->arena, " %s", error_call(r, cause)), cause);
        return true;
    }
    if (has_region || starts_with(body.begin, "{" BITCODE_ERROR)) return false;
    if (!map_get(&r->removed, body.begin)) remove_body(r, body, cause);
    return true;
}

/* Without a member that may be data, its class would have another layout. */
static bool may_go_alone(const Outline *member)
{
    static const char *const keywords[] = {"typedef",       "using",          "template", "friend",
                                           "static_assert", "_Static_assert", "static"};
    Span first = token_next(member->whole.begin);
    for (int i = 0; i < COUNT_OF(keywords); i++)
        if (span_is(first, keywords[i])) return true;
    return member->body.begin && member->name.begin && !span_has_text(member->whole, "virtual");
}

/* In C++ another overload or template could take the place of a removed one. So in the user's code
 * its name is poisoned, which makes an error of each later use. */
static bool mend_declaration(Round *r, const Outline *outline, Position position,
                             BitcodeError *cause)
{
    Span all = outline->whole, first = token_next(all.begin);
    if (span_has_text(all, UNIT_REGION_MARK) || span_has_text(all, DEVICE_MARK)) return false;
    const char *replacement = "";
    if (!position.is_in_system_header) {
        /* Only in CUDA does the host's compiler see another text, and so may miss its failure. */
        if (span_is(first, "static_assert") || span_is(first, "_Static_assert")) {
            if (r->mender->code->input->language == FRONT_CUDA) return false;
        } else if (outline->has_parameters || span_is(first, "template")) {
            if (!outline->name.begin) return false;
            replacement = arena_printf(r->arena, "_Pragma(\"GCC poison %s\")",
                                       span_string(r->arena, outline->name));
        }
    }
    if (!map_get(&r->removed, all.begin)) remove_span(r, all, replacement, cause);
    return true;
}

/* The function whose body holds the position, or else the smallest declaration that can go. */
static const Outline *holder_of(const Round *r, Position position, bool *is_in_body)
{
    const char *at = position.at;
    const Outline *holder = NULL;
    *is_in_body = false;
    for (const Outline *each = &r->file; (each = outline_member_at(each, at));) {
        *is_in_body = each->body.begin && at >= each->body.begin;
        if (*is_in_body || !each->is_class_member ||
            (position.is_in_system_header && may_go_alone(each)))
            holder = each;
    }
    return holder;
}

/* An error in an instance of a class is that of the function that needs the instance. clang names
 * that function only for the first such error, so `may_wait` leaves the others to the next round.
 */
static bool mend_error(Round *r, const Diagnostic *diagnostic, bool may_wait, Error *err)
{
    BitcodeError *cause = cause_of(r, diagnostic);
    const Outline *holder = NULL;
    bool is_in_body = false;
    Position position = {0};
    for (int i = 0; i < diagnostic->positions.count && !is_in_body; i++) {
        position = diagnostic->positions.at[i];
        holder = holder_of(r, position, &is_in_body);
    }
    if (!is_in_body && may_wait && diagnostic->positions.count == 1) return true;
    return (holder &&
            (is_in_body ? mend_function : mend_declaration)(r, holder, position, cause)) ||
           error_at(err, cause->place, "%s", cause->message);
}

static int outer_first(const void *left, const void *right)
{
    const Span *a = left, *b = right;
    if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
    return (a->end < b->end) - (a->end > b->end);
}

static const char *apply(Round *r, const char *text)
{
    Edits edits = {r->arena, text};
    if (!starts_with(text, DECLARATION)) edits_insert(&edits, 0, DECLARATION);
    qsort(r->removals.at, (size_t)r->removals.count, sizeof(Removal), outer_first);
    const char *done = text;
    LIST_FOR (removal, r->removals) {
        if (removal->span.begin < done) continue;
        done = removal->span.end;
        if (removal->cause) blame(r, removal->span, removal->cause);
        edits_replace(&edits, (int)(removal->span.begin - text), (int)(done - text),
                      arena_printf(r->arena, "%s%s", removal->replacement,
                                   lines_only(r->arena, removal->span)));
    }
    return edits_apply(&edits);
}

#define X86_BUILTIN "__builtin_ia32_"

static void remove_if_intrinsic(Round *r, const Outline *outline)
{
    LIST_FOR (member, outline->members) remove_if_intrinsic(r, member);
    Span body = outline->body;
    if (!body.begin || !outline->name.begin || *outline->name.begin != '_' ||
        !(span_has_text(body, X86_BUILTIN) || span_has_text(body, "__builtin_shuffle") ||
          span_has_text(body, "__builtin_prefetch")))
        return;
    const char *portable = sse_body(r->arena, outline->name);
    if (portable) remove_span(r, body, portable, NULL);
    if (portable || !span_has_text((Span){outline->whole.begin, body.begin}, "__gnu_inline__"))
        return;
    const char *message = arena_printf(
        r->arena, "'%s' is an instruction of the host's processor; write it in plain C",
        span_string(r->arena, outline->name));
    remove_body(r, body, &(BitcodeError){.message = message});
}

const char *mend_intrinsics(Mender *mender, const char *text)
{
    if (!strstr(text, X86_BUILTIN)) return text;
    Round r = {mender, mender->code->arena, outline_of(mender->code->arena, text)};
    remove_if_intrinsic(&r, &r.file);
    if (!r.removals.count) return text;

    /* clang has these built in, and lets nothing define them. */
    static const char *const names[] = {"__rdtsc",    "_mm_getcsr",  "_mm_setcsr",
                                        "_mm_sfence", "_mm_lfence",  "_mm_mfence",
                                        "_mm_pause",  "_mm_clflush", "_mm_prefetch"};
    Text renames = {.arena = r.arena};
    for (int i = 0; i < COUNT_OF(names); i++)
        text_printf(&renames, "#define %s __troika%s\n", names[i], names[i]);
    text_printf(&renames, "%s", sse_macros);
    remove_span(&r, (Span){text, text}, text_string(&renames), NULL);
    return apply(&r, text);
}

const char *mend_text(Mender *mender, const char *text, const char *messages, Error *err)
{
    Arena *arena = mender->causes.arena = mender->code->arena;
    const char *path = mender->code->input->path;
    Diagnostics all = diagnostics_read(arena, path, text, messages);
    if (!all.count) {
        error_set(err, "clang could not compile %s:\n%s", path, messages);
        return NULL;
    }
    mender->rounds++;
    Round r = {mender, arena, outline_of(arena, text)};
    if (mender->rounds > MOST_ROUNDS) {
        const BitcodeError *cause = cause_of(&r, all.at);
        error_at(err, cause->place, "%s", cause->message);
        return NULL;
    }
    bool follows_instance = false;
    LIST_FOR (diagnostic, all) {
        if (!mend_error(&r, diagnostic, follows_instance, err)) return NULL;
        follows_instance |= diagnostic->positions.count > 1;
    }
    return apply(&r, text);
}
