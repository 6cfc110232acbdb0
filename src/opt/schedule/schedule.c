/* Prints a whole schedule, and replays one from its text. */
#include "opt/schedule/schedule.h"

#include "opt/schedule/names.h"
#include "opt/schedule/step.h"

#include <stdlib.h>
#include <string.h>

void schedule_print_nests(Text *out, const KernelSchedule *schedule)
{
    int number = 1;
    LIST_FOR (nest, schedule->nests) {
        text_printf(out, "nest %d  # line %d\n", number++, nest->line);
        LIST_FOR (step, nest->steps) {
            text_printf(out, "    ");
            step_print(out, *step);
            text_printf(out, "\n");
        }
    }
}

const char *schedule_text(Arena *arena, const KernelSchedule *schedule)
{
    if (!schedule) return "";
    Text text = {.arena = arena};
    text_printf(&text, "%s\n", SCHEDULE_HEADER);
    schedule_print_nests(&text, schedule);
    return text_string(&text);
}

/* A line is parsed only when its turn comes, because it may name loops that earlier steps make. */
static bool replay_line(Opt *o, IrNode *nest, Strings words, int line)
{
    Step step;
    if (step_parse(o->arena, words, schedule_loop_names(o, nest), &step, o->err) &&
        schedule_apply(o, nest, &step))
        return true;
    if (!o->schedule_path) return error_note(o->err, "in line %d of the schedule", line);
    return error_at(o->err, (Place){o->schedule_path, line}, "%s", error_cause(o->err));
}

bool schedule_replay(Opt *o, IrNode *nest)
{
    const char *text = o->wanted_schedule;
    size_t header = strlen(SCHEDULE_HEADER);
    if (strncmp(text, SCHEDULE_HEADER, header) != 0 || !strchr("\r\n", text[header]))
        return error_set(o->err, "a schedule starts with the line '%s'", SCHEDULE_HEADER);
    opt_remark(o, ir_kid(nest, 0)->place, true, "the nest follows the steps of a stored schedule");
    long wanted_nest = o->schedule->nests.count, nest_of_line = 0;
    for (int line = 2; (text = strchr(text, '\n')); line++) {
        Strings words = step_words(o->arena, ++text);
        if (words.count == 2 && strcmp(words.at[0], "nest") == 0)
            nest_of_line = strtol(words.at[1], NULL, 10);
        else if (words.count && nest_of_line == wanted_nest && !replay_line(o, nest, words, line))
            return false;
    }
    return true;
}
