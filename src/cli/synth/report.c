/* The report of `troika synth`, as text for a terminal and as one self-contained HTML page. */
#include "base/file.h"
#include "cli/synth/synth.h"

#include <string.h>

enum { LINES_BEFORE = 3, LINES_AFTER = 4 }; /* lines of source shown around each remark */

typedef struct Remark {
    const char *file;
    long long line;
    const char *text, *style;
} Remark;

typedef LIST(Remark) Remarks;

static const char *about_cycles(Arena *arena, const json_t *counted)
{
    if (!json_object_get(counted, "stalls"))
        return arena_printf(arena, "%lld cycles", synth_number(counted, "cycles"));
    return arena_printf(arena, "%lld cycles, %lld of them stalled for memory",
                        synth_number(counted, "cycles"), synth_number(counted, "stalls"));
}

static const char *about_loop(Arena *arena, const json_t *loop)
{
    Text text = {.arena = arena};
    long long loops = synth_number(loop, "loops"), lanes = synth_number(loop, "lanes");
    if (loops > 1) text_printf(&text, "%lld loops as one: ", loops);
    text_printf(&text, "interval %lld", synth_number(loop, "interval"));
    if (*synth_text(loop, "limit"))
        text_printf(&text, ", limited by %s", synth_text(loop, "limit"));
    text_printf(&text, "; latency %lld", synth_number(loop, "stages"));
    if (lanes > 1) text_printf(&text, "; %lld lanes", lanes);
    if (synth_number(loop, "interleave") > 1)
        text_printf(&text, "; %lld iterations %s", synth_number(loop, "interleave"),
                    json_is_true(json_object_get(loop, "rotates")) ? "take turns" : "interleaved");
    return text_string(&text);
}

static void add_remarks(Arena *arena, Remarks *remarks, const json_t *list, const char *style)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *each = json_array_get(list, i);
        LIST_PUSH(arena, *remarks,
                  {synth_text(each, "file"), synth_number(each, "line"), synth_text(each, "text"),
                   style});
    }
}

static Remarks remarks_on(Arena *arena, const json_t *design)
{
    Remarks remarks = {0};
    const json_t *loops = json_object_get(design, "loops");
    for (size_t i = 0; i < json_array_size(loops); i++) {
        const json_t *loop = json_array_get(loops, i);
        const char *file = synth_text(loop, "file");
        long long line = synth_number(loop, "line");
        LIST_PUSH(arena, remarks,
                  {file, line, about_loop(arena, loop),
                   synth_number(loop, "interval") > 1 ? "slow" : "fast"});
        if (json_object_get(loop, "cycles"))
            LIST_PUSH(arena, remarks, {file, line, about_cycles(arena, loop), "detail"});
        add_remarks(arena, &remarks, json_object_get(loop, "accesses"), "detail");
    }
    add_remarks(arena, &remarks, json_object_get(design, "remarks"), "slow");
    return remarks;
}

static const char *about_time(Arena *arena, const json_t *design)
{
    long long launches = synth_number(design, "launches");
    if (!launches) return "Not simulated; `troika synth -- PROGRAM` adds the cycles of a run";
    return arena_printf(arena, "Simulated: %s in %lld launch%s", about_cycles(arena, design),
                        launches, launches == 1 ? "" : "es");
}

static const char *about_budget(Arena *arena, const json_t *design)
{
    if (!json_object_get(design, "loops")) return "Your own core, wrapped";
    return arena_printf(arena, "Budget used: %lld multipliers, %lld bytes of on-chip RAM",
                        synth_number(design, "multipliers"), synth_number(design, "ram_bytes"));
}

/* NULL for a part that was not routed. */
static const char *about_clock(Arena *arena, const json_t *design, const json_t *part)
{
    double mhz = json_number_value(json_object_get(part, "mhz"));
    if (mhz <= 0) return NULL;
    if (json_object_get(part, "clock_hz"))
        return arena_printf(arena, "%.1f MHz, which meets the board's %g", mhz,
                            1e-6 * (double)synth_number(part, "clock_hz"));
    return arena_printf(arena, "%.1f MHz, at which those cycles take %.3g ms", mhz,
                        (double)synth_number(design, "cycles") / mhz / 1000);
}

static const char *title_of(Arena *arena, const json_t *design)
{
    return arena_printf(arena, "%s:%lld: %s", synth_text(design, "file"),
                        synth_number(design, "line"), synth_text(design, "kernel"));
}

void synth_print_summary(Text *text, const json_t *design)
{
    Remarks remarks = remarks_on(text->arena, design);
    text_line(text, "%s", title_of(text->arena, design));
    LIST_FOR (remark, remarks)
        text_line(text, "  line %-4lld %s%s", remark->line,
                  strcmp(remark->style, "detail") ? "" : "  ", remark->text);
    text_line(text, "  %s", about_time(text->arena, design));
    text_line(text, "  %s", about_budget(text->arena, design));
    const json_t *parts = json_object_get(design, "parts");
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        const char *clock = about_clock(text->arena, design, part);
        text_printf(text, "  %s:", synth_text(part, "part"));
        for (int k = 0; k < SYNTH_RESOURCE_COUNT; k++)
            text_printf(text, "%s %lld %s", k ? "," : "",
                        synth_number(part, synth_resources[k].key), synth_resources[k].name);
        text_printf(text, "%s%s\n", clock ? "\n    routed at " : "", clock ? clock : "");
    }
}

static void print_element(Text *page, const char *tag, const char *style, const char *text)
{
    text_printf(page, "<%s class=\"%s\">", tag, style);
    for (const char *c = text; *c; c++) {
        if (strchr("<>&\"'", *c))
            text_printf(page, "&#%d;", *c);
        else
            text_append(page, c, 1);
    }
    text_printf(page, "</%s>\n", tag);
}

/* The lines of one file that have remarks, with a few around them. */
static void print_source(Text *page, const char *file, Remarks remarks)
{
    Error unread;
    char *rest = file_read(page->arena, file, NULL, &unread);
    long long last = 0, shown = 0;
    LIST_FOR (remark, remarks)
        if (!strcmp(remark->file, file) && remark->line > last) last = remark->line;
    print_element(page, "h3", "file", file);
    text_printf(page, "<table>\n");
    for (long long number = 1; number <= last || (rest && number <= last + LINES_AFTER); number++) {
        const char *line = rest ? strsep(&rest, "\n") : "";
        bool is_near = false;
        LIST_FOR (remark, remarks)
            is_near |= !strcmp(remark->file, file) && number >= remark->line - LINES_BEFORE &&
                       number <= remark->line + LINES_AFTER;
        if (!is_near) continue;
        text_printf(page, "<tr%s><th>%lld</th>",
                    shown && shown + 1 < number ? " class=\"gap\"" : "", number);
        shown = number;
        print_element(page, "td", "code", line);
        text_printf(page, "<td>");
        LIST_FOR (remark, remarks)
            if (!strcmp(remark->file, file) && remark->line == number)
                print_element(page, "div", remark->style, remark->text);
        text_printf(page, "</td></tr>\n");
    }
    text_printf(page, "</table>\n");
}

static void print_parts(Text *page, const json_t *design)
{
    const json_t *parts = json_object_get(design, "parts");
    if (!parts) return;
    text_printf(page, "<table class=\"parts\">\n<tr><th></th>");
    for (int k = 0; k < SYNTH_RESOURCE_COUNT; k++)
        print_element(page, "th", "count", synth_resources[k].name);
    text_printf(page, "<th>clock after place and route</th></tr>\n");
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        const char *clock = about_clock(page->arena, design, part);
        text_printf(page, "<tr>");
        print_element(page, "td", "part", synth_text(part, "part"));
        for (int k = 0; k < SYNTH_RESOURCE_COUNT; k++)
            text_printf(page, "<td class=\"count\">%lld</td>",
                        synth_number(part, synth_resources[k].key));
        text_printf(page, "<td>%s</td></tr>\n", clock ? clock : "not routed");
    }
    text_printf(page, "</table>\n");
}

static void print_design(Text *page, const json_t *design)
{
    Arena *arena = page->arena;
    Remarks remarks = remarks_on(arena, design);
    print_element(page, "h2", "kernel", title_of(arena, design));
    print_element(page, "p", "total", about_time(arena, design));
    print_element(page, "p", "total", about_budget(arena, design));
    print_element(page, "p", "total",
                  arena_printf(arena, "Verilog: %s/", synth_text(design, "folder")));
    print_parts(page, design);
    LIST_FOR (remark, remarks) {
        const Remark *first = remarks.at;
        while (strcmp(first->file, remark->file) != 0) first++;
        if (first == remark) print_source(page, remark->file, remarks);
    }
}

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>troika synth</title>\n"
    "<style>\n"
    "body { font: 15px/1.4 system-ui, sans-serif; margin: 2em; color: #1c2430; background: #fff }\n"
    "h2 { margin-top: 2em; border-top: 1px solid #c8cfd8; padding-top: 1em }\n"
    "h3, .code, th { font: 13px/1.5 ui-monospace, monospace }\n"
    ".total { margin: .2em 0 }\n"
    "table { border-collapse: collapse }\n"
    "th, td { vertical-align: top; padding: 0 .8em }\n"
    "th { color: #66707c; text-align: right }\n"
    ".parts { margin-top: 1em } .parts tr { border-bottom: 1px solid #e1e5ea }\n"
    ".parts th { font: inherit; text-align: left } .count { text-align: right }\n"
    ".code { white-space: pre; background: #f5f7f9 }\n"
    ".gap > * { border-top: 1px dashed #66707c }\n"
    "td div { font-size: 13px; padding: 0 .5em; border-left: 4px solid #c8cfd8 }\n"
    "td .fast { border-color: #1a7f4b; background: #e4f5ea }\n"
    "td .slow { border-color: #b35c00; background: #fdf0dc }\n"
    "</style>\n<h1>Generated hardware</h1>\n"
    "<p>A loop starts one iteration in each of its lanes every <em>interval</em> cycles, and each "
    "takes <em>latency</em> cycles, unless memory stalls it. Cycles are simulated, memory traffic "
    "included.</p>\n";

void synth_print_page(Text *page, const json_t *designs)
{
    text_printf(page, "%s", head);
    for (size_t i = 0; i < json_array_size(designs); i++)
        print_design(page, json_array_get(designs, i));
    text_printf(page, "</html>\n");
}
