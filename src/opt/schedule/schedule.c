/* Reads the words of a step and hands them to the rewrite. */
#include "opt/schedule/schedule.h"

#include "opt/rewrite/rewrite.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_WORDS = 64, MAX_GAP = 64 };

typedef struct Step {
    Opt *o;
    IrNode *nest;
    Strings words;
    int next;
} Step;

IrNode *schedule_find_loop(IrNode *nest, const char *name)
{
    if (nest->op == IR_FOR && strcmp(nest->var->name, name) == 0) return nest;
    LIST_FOR (kid, nest->kids) {
        IrNode *found = ir_is_statement(*kid) ? schedule_find_loop(*kid, name) : NULL;
        if (found) return found;
    }
    return NULL;
}

/* What cannot be in a name: steps are cut at spaces, and rewrites make names with the rest. */
static const char *plain_name(Opt *o, const char *name)
{
    char *plain = arena_strdup(o->arena, *name ? name : "loop");
    for (char *c = plain; (c = strpbrk(c, " \t\r\n#.':"));) *c = '_';
    return plain;
}

/* Rewrites name their copies with a prime; later copies of the same loop get more. */
static void tell_copies_apart(Opt *o, IrNode *nest)
{
    IrNodes loops = {0};
    ir_collect(o->arena, nest, IR_FOR, &loops);
    LIST_FOR (loop, loops)
        while (schedule_find_loop(nest, (*loop)->var->name) != *loop)
            (*loop)->var->name = arena_printf(o->arena, "%s'", (*loop)->var->name);
}

void schedule_name_loops(Opt *o, IrNode *nest)
{
    IrNodes loops = {0};
    ir_collect(o->arena, nest, IR_FOR, &loops);
    LIST_FOR (loop, loops) (*loop)->var->name = plain_name(o, (*loop)->var->name);
    LIST_FOR (loop, loops) {
        const char *name = (*loop)->var->name;
        for (int n = 2; schedule_find_loop(nest, (*loop)->var->name) != *loop; n++)
            (*loop)->var->name = arena_printf(o->arena, "%s_%d", name, n);
    }
}

static const char *origin_name(Opt *o, const IrNode *access)
{
    const IrVar *origin = effect_origin(ir_kid(access, 0));
    return plain_name(o, origin ? origin->name : "unknown");
}

const char *schedule_access_name(Opt *o, IrNode *around, const IrNode *access)
{
    IrNodes accesses = {0};
    opt_accesses(o, around, &accesses);
    const char *name = origin_name(o, access);
    int nth = 1;
    for (IrNode **earlier = accesses.at; *earlier != access; earlier++)
        nth += strcmp(origin_name(o, *earlier), name) == 0;
    return nth == 1 ? name : arena_printf(o->arena, "%s:%d", name, nth);
}

/* ---- words ---- */

static bool at_end(const Step *s)
{
    return s->next == s->words.count;
}

static bool accept(Step *s, const char *word)
{
    bool matches = !at_end(s) && strcmp(s->words.at[s->next], word) == 0;
    s->next += matches;
    return matches;
}

static bool expected(const Step *s, const char *what)
{
    if (at_end(s)) return error_set(s->o->err, "expected %s at the end of the step", what);
    return error_set(s->o->err, "expected %s, not '%s'", what, s->words.at[s->next]);
}

static bool expect(Step *s, const char *word)
{
    return accept(s, word) || expected(s, arena_printf(s->o->arena, "'%s'", word));
}

static bool take_size(Step *s, int64_t *size)
{
    char *end = NULL;
    if (!at_end(s)) *size = strtoll(s->words.at[s->next], &end, 10);
    if (!end || *end || *size < 0) return expected(s, "a size");
    s->next++;
    return true;
}

static bool take_loop(Step *s, IrNode **loop)
{
    *loop = at_end(s) ? NULL : schedule_find_loop(s->nest, s->words.at[s->next]);
    s->next += *loop != NULL;
    if (*loop) return true;
    IrNodes loops = {0};
    ir_collect(s->o->arena, s->nest, IR_FOR, &loops);
    Text choices = {.arena = s->o->arena};
    text_printf(&choices, "one of the loops");
    LIST_FOR (choice, loops) text_printf(&choices, " %s", (*choice)->var->name);
    return expected(s, text_string(&choices));
}

/* At least one, up to the end of the step. */
static bool take_loops(Step *s, IrNodes *loops)
{
    do {
        IrNode *loop;
        if (!take_loop(s, &loop)) return false;
        if (edit_lists(*loops, loop))
            return error_set(s->o->err, "'%s' is listed twice", loop->var->name);
        LIST_PUSH(s->o->arena, *loops, loop);
    } while (!at_end(s));
    return true;
}

static bool find_access(Step *s, IrNode *around, const char *name, IrNode **found)
{
    IrNodes accesses = {0};
    opt_accesses(s->o, around, &accesses);
    LIST_FOR (access, accesses) {
        *found = *access;
        if (strcmp(schedule_access_name(s->o, around, *access), name) == 0) return true;
    }
    if (around->op != IR_FOR) return error_set(s->o->err, "the nest has no access to '%s'", name);
    return error_set(s->o->err, "loop '%s' has no access to '%s'", around->var->name, name);
}

/* ---- steps ---- */

static bool split(Step *s)
{
    IrNode *loop;
    int64_t sizes[MAX_WORDS];
    int count = 0;
    if (!take_loop(s, &loop)) return false;
    do {
        if (!take_size(s, &sizes[count++])) return false;
    } while (!at_end(s));
    return rewrite_split(s->o, s->nest, loop, sizes, count);
}

static bool reorder(Step *s)
{
    IrNodes loops = {0};
    return take_loops(s, &loops) && rewrite_reorder(s->o, s->nest, loops);
}

static bool bind_with_copies(Step *s, const char *name, IrRole role)
{
    IrNodes loops = {0};
    ir_collect(s->o->arena, s->nest, IR_FOR, &loops);
    LIST_FOR (loop, loops) {
        const char *other = (*loop)->var->name;
        if (strncmp(other, name, strlen(name)) != 0) continue;
        const char *primes = other + strlen(name);
        if (!primes[strspn(primes, "'")] && !rewrite_bind(s->o, s->nest, *loop, role)) return false;
    }
    return true;
}

static bool bind(Step *s)
{
    static const char *const roles[IR_ROLE_COUNT] = {
        [IR_SEQUENTIAL] = "sequential", [IR_PARALLEL] = "parallel",
        [IR_GROUP] = "group",           [IR_ITEM] = "item",
        [IR_VECTORISED] = "vector",     [IR_UNROLLED] = "unrolled"};
    IrRole role = 0;
    while (role < IR_ROLE_COUNT && !accept(s, roles[role])) role++;
    if (role == IR_ROLE_COUNT) return expected(s, "group, item, vector, unrolled or sequential");
    IrNodes loops = {0};
    if (!take_loops(s, &loops)) return false;
    LIST_FOR (loop, loops)
        if (!bind_with_copies(s, (*loop)->var->name, role)) return false;
    return true;
}

static bool stage(Step *s)
{
    Stage stage = {0};
    if (at_end(s)) return expected(s, "an array");
    const char *name = s->words.at[s->next++];
    if (!expect(s, "around") || !take_loop(s, &stage.around)) return false;
    stage.local = accept(s, "local");
    stage.prefetch = stage.local && accept(s, "prefetch");
    int64_t gap = 0;
    IrNode *gap_after = NULL;
    if (accept(s, "gap") && !(take_size(s, &gap) && expect(s, "after") && take_loop(s, &gap_after)))
        return false;
    stage.gap_after = gap_after;
    if (gap > MAX_GAP) return error_set(s->o->err, "a gap is at most %d elements", MAX_GAP);
    stage.gap = (int)gap;
    if (!at_end(s) && !(expect(s, "over") && take_loops(s, &stage.layout))) return false;
    return find_access(s, stage.around, name, &stage.access) &&
           rewrite_stage(s->o, s->nest, &stage);
}

static bool privatise(Step *s)
{
    IrNode *loop, *access;
    IrNodes lanes = {0};
    if (accept(s, "around"))
        return take_loop(s, &loop) && expect(s, "over") && take_loops(s, &lanes) &&
               rewrite_privatise(s->o, s->nest, loop, lanes);
    if (at_end(s)) return expected(s, "an array or 'around'");
    const char *name = s->words.at[s->next++];
    if (!expect(s, "in") || !take_loop(s, &loop) || !find_access(s, loop, name, &access))
        return false;
    if (!at_end(s)) return expected(s, "the end of the step");
    IrVar *origin = effect_origin(ir_kid(access, 0));
    if (!origin)
        return rewrite_refuse(s->o, loop, "privatise in", "the pointer may reach any array");
    return rewrite_privatise_atomics(s->o, s->nest, loop, origin);
}

static bool pad(Step *s)
{
    IrNode *loop;
    int64_t count;
    if (!take_loop(s, &loop) || !take_size(s, &count)) return false;
    return at_end(s) ? rewrite_pad(s->o, s->nest, loop, count) : expected(s, "the end of the step");
}

static bool stream(Step *s)
{
    IrNode *access;
    if (at_end(s)) return expected(s, "an array");
    if (!find_access(s, s->nest, s->words.at[s->next++], &access)) return false;
    if (access->op != IR_STORE)
        return error_at(s->o->err, access->place, "only a store can stream");
    access->streams = true;
    return at_end(s) || expected(s, "the end of the step");
}

static const struct {
    const char *verb;
    bool (*run)(Step *s);
} verbs[] = {{"split", split},         {"reorder", reorder}, {"bind", bind},    {"stage", stage},
             {"privatise", privatise}, {"pad", pad},         {"stream", stream}};

/* Up to a comment. */
static Strings words_of(Arena *arena, const char *line)
{
    static const char blanks[] = " \t\r";
    Strings words = {0};
    for (line += strspn(line, blanks); *line && *line != '\n' && *line != '#';
         line += strspn(line, blanks)) {
        size_t length = strcspn(line, " \t\r\n#");
        LIST_PUSH(arena, words, arena_strndup(arena, line, length));
        line += length;
    }
    return words;
}

/* All lanes would share a copy that a step has put inside a vector loop. */
static bool lanes_are_still_apart(Opt *o, IrNode *nest)
{
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, nest, IR_VECTORISED, &loops);
    LIST_FOR (loop, loops)
        if (ir_find(*loop, IR_ARRAY))
            return rewrite_refuse(o, *loop, "make a copy inside",
                                  "it is a vector loop; make the copy around it");
    return true;
}

static bool run_step(Opt *o, IrNode *nest, Strings words)
{
    Step s = {o, nest, words, 0};
    if (words.count > MAX_WORDS) return error_set(o->err, "a step has at most %d words", MAX_WORDS);
    int verb = 0;
    while (verb < COUNT_OF(verbs) && !accept(&s, verbs[verb].verb)) verb++;
    if (verb == COUNT_OF(verbs))
        return expected(&s, "split, reorder, bind, stage, privatise, pad or stream");
    if (!verbs[verb].run(&s) || !lanes_are_still_apart(o, nest)) return false;
    tell_copies_apart(o, nest);
    for (int i = 0; i < words.count; i++)
        text_printf(&o->schedule, "%s%s", i ? " " : "    ", words.at[i]);
    text_printf(&o->schedule, "\n");
    return true;
}

bool schedule_step(Opt *o, IrNode *nest, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *line = arena_vprintf(o->arena, format, args);
    va_end(args);
    return run_step(o, nest, words_of(o->arena, line));
}

bool schedule_replay(Opt *o, IrNode *nest, int number)
{
    const char *text = o->wanted_schedule;
    size_t header = strlen(SCHEDULE_HEADER);
    if (strncmp(text, SCHEDULE_HEADER, header) != 0 || !strchr("\r\n", text[header]))
        return error_set(o->err, "a schedule starts with the line '%s'", SCHEDULE_HEADER);
    opt_remark(o, ir_kid(nest, 0)->place, true, "the nest follows the steps of a stored schedule");
    long current = 0;
    for (int line = 2; (text = strchr(text, '\n')); line++) {
        Strings words = words_of(o->arena, ++text);
        if (words.count == 2 && strcmp(words.at[0], "nest") == 0)
            current = strtol(words.at[1], NULL, 10);
        else if (words.count && current == number && !run_step(o, nest, words))
            return o->schedule_path ? error_at(o->err, (Place){o->schedule_path, line}, "%s",
                                               error_cause(o->err))
                                    : error_note(o->err, "in line %d of the schedule", line);
    }
    return true;
}
