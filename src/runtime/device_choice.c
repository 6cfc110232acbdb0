/* Opens the device that the user names, and fails if that cannot be done. Only the default choice
 * falls back on another device. */
#include "runtime/device_choice.h"

#include "base/settings.h"
#include "runtime/multi/multi_device.h"

#include <stdio.h>
#include <string.h>

static bool open_named(const char *name, Device **out, Error *err)
{
    return (strchr(name, '+') ? multi_open : dev_open)(name, out, err) ||
           error_note(err, "TROIKA_DEVICE is '%s'; `troika devices` lists what this machine has",
                      name);
}

bool device_choice_open(Device **out, Error *err)
{
    const char *name = setting_text("TROIKA_DEVICE", NULL);
    if (name) return open_named(name, out, err);

    for (const DeviceOps *const *kind = dev_kinds; *kind; kind++)
        if ((*kind)->is_requested && (*kind)->is_requested())
            return dev_open((*kind)->name, out, err);
    for (const DeviceOps *const *kind = dev_kinds; *kind; kind++) {
        if (!(*kind)->is_present || !(*kind)->is_present()) continue;
        if (dev_open((*kind)->name, out, err)) return true;
        fprintf(stderr,
                "troika: warning: this machine has a GPU, but %s cannot use it: %s\n"
                "  set TROIKA_DEVICE=cpu to run on the CPU without this warning\n",
                (*kind)->name, error_cause(err));
    }
    return dev_open(dev_kind_for(ROLE_HOST)->name, out, err);
}
