/* `troika devices`: tries each device and the rest of the set-up, and prints what it is or why it
 * cannot be had. */
#include "base/settings.h"
#include "cli/commands.h"
#include "cli/diagnose.h"
#include "runtime/device_choice.h"
#include "runtime/multi/multi_device.h"

#include <stdio.h>
#include <string.h>

enum { NAME_WIDTH = 9, MOST_OF_A_KIND = 64 };

/* Further lines of the text line up with its first. */
static void print_row(const char *name, const char *text)
{
    for (const char *line = text; *line; name = "") {
        int length = (int)strcspn(line, "\n");
        printf("%-*s %.*s\n", NAME_WIDTH, name, length, line);
        line += length + strspn(line + length, "\n ");
    }
}

static bool print_device(Arena *arena, const char *name, bool even_if_missing)
{
    Device *device;
    Error why;
    if (!(strchr(name, '+') ? multi_open : dev_open)(name, &device, &why)) {
        if (even_if_missing) print_row(name, arena_printf(arena, "missing: %s", error_cause(&why)));
        return false;
    }
    print_row(name, device->description);
    bool works = diagnose_device(arena, device, &why);
    if (!works) print_row("", arena_printf(arena, "broken: %s", error_cause(&why)));
    dev_close(device);
    return works;
}

static bool print_set_up(Arena *arena)
{
    bool all_work = true;
    for (const Diagnosis *part = diagnoses; part->name; part++) {
        Error why;
        const char *found = part->try(arena, &why);
        print_row(part->name, found ? found : arena_printf(arena, "broken: %s", error_cause(&why)));
        all_work &= found != NULL;
    }
    return all_work;
}

static void print_kind(Arena *arena, const DeviceOps *kind)
{
    bool found = print_device(arena, kind->name, true);
    bool may_have_several = !kind->host_addressable && !kind->counts_cycles;
    for (int ordinal = 1; found && may_have_several && ordinal < MOST_OF_A_KIND; ordinal++)
        found = print_device(arena, arena_printf(arena, "%s:%d", kind->name, ordinal), false);
}

int command_devices(Arena *arena, Strings args, Error *err)
{
    if (args.count) {
        bool all_found = true;
        LIST_FOR (name, args) all_found &= print_device(arena, *name, true);
        return !all_found;
    }
    for (const DeviceOps *const *kind = dev_kinds; *kind; kind++) print_kind(arena, *kind);
    putchar('\n');
    bool is_healthy = print_set_up(arena);
    fflush(stdout);

    Device *chosen;
    if (!device_choice_open(&chosen, err)) return COMMAND_FAILED;
    const char *asked = setting_text("TROIKA_DEVICE", NULL);
    if (asked)
        printf("\nPrograms run on %s, as TROIKA_DEVICE says.\n", asked);
    else
        printf("\nPrograms run on %s; TROIKA_DEVICE chooses another.\n", chosen->ops->name);
    is_healthy &= diagnose_device(arena, chosen, err);
    dev_close(chosen);
    return !is_healthy;
}
