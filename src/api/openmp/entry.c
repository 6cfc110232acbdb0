/* Device numbers as the program sees them, and the data environment that each selects.
 *
 * Normally there is one device, number 0, and the host is number 1. But a program that says
 * device(1) without ever having asked for the host's number means a GPU, as older compilers
 * numbered them. Such a program is given two devices, so that it never falls back to the host
 * silently. OpenMP leaves the default device to the implementation, so the default is 1 for as long
 * as such a program names only device 1. */
#include "api/openmp/entry.h"

#include "api/openmp/device_numbers.h"
#include "api/openmp/mistakes/mistakes.h"
#include "api/openmp/modules.h"
#include "base/settings.h"

#include <pthread.h>
#include <stdatomic.h>

/* The host's OpenMP library, if the program has one, keeps the default device of each task. */
extern int omp_get_default_device(void) __attribute__((weak));
extern void omp_set_default_device(int device) __attribute__((weak));

enum { FIRST_PINNED = TROIKA_DEFAULT_DEVICE - ENVIRONMENT_COUNT };

OpenmpState openmp = {
    .started = PTHREAD_ONCE_INIT,
    .device_count = UNSETTLED,
    .first_default_device = TROIKA_DEFAULT_DEVICE,
    .last_default_device = TROIKA_DEFAULT_DEVICE,
    .first_number = UNSETTLED,
    .linker =
        {"put its definition under `#pragma omp declare target` and build that file with troika"},
    .numbers_module = {TROIKA_ABI_VERSION, 0, "libtroika", NULL, 1, &device_numbers_global},
};

static bool read_offload_policy(Error *err)
{
    enum { DEFAULT, MANDATORY, DISABLED };
    static const char *const policies[] = {"default", "mandatory", "disabled", NULL};
    int policy = setting_choice("OMP_TARGET_OFFLOAD", policies, DEFAULT);
    if (policy == DISABLED) openmp.device_count = 0;
    return policy >= 0 ||
           error_set(err, "OMP_TARGET_OFFLOAD is '%s'; set it to mandatory, disabled or default",
                     setting_text("OMP_TARGET_OFFLOAD", ""));
}

static void start(void)
{
    Error err;
    session_start();
    session_at_exit(mistakes_at_exit);
    if (!read_offload_policy(&err) || !setting_integer("OMP_DEFAULT_DEVICE", TROIKA_HOST, INT32_MAX,
                                                       &openmp.first_default_device, &err))
        session_fail(&err);
    openmp.last_default_device = (int)openmp.first_default_device;
}

/* Fixes the number of devices at the first proposal, so that the program always gets the same
 * answer. */
static int settle_device_count(int proposal)
{
    int settled = UNSETTLED;
    return atomic_compare_exchange_strong(&openmp.device_count, &settled, proposal) ? proposal
                                                                                    : settled;
}

int entry_device_count(void)
{
    pthread_once(&openmp.started, start);
    return settle_device_count(1);
}

/* The default device that the program has chosen, or TROIKA_DEFAULT_DEVICE. The host's library
 * cannot simply be asked. Where none was chosen it answers 0, or from gcc 13 on omp_invalid_device
 * if offloading is mandatory, since it has no device itself. It may also turn a negative choice
 * into 0. */
static int chosen_default_device(void)
{
    int last = openmp.last_default_device;
    if (!omp_get_default_device || (last < 0 && last != TROIKA_DEFAULT_DEVICE)) return last;
    int device = omp_get_default_device();
    return device > 0 || last != TROIKA_DEFAULT_DEVICE ? device : TROIKA_DEFAULT_DEVICE;
}

int entry_resolve(int device)
{
    pthread_once(&openmp.started, start);
    if (device == TROIKA_DEFAULT_DEVICE) device = chosen_default_device();
    if (device == TROIKA_INVALID_DEVICE) {
        Error err;
        error_set(&err, "the device number is omp_invalid_device; use 0, or omp_initial_device "
                        "for the host");
        session_fail(&err);
    }
    if (device == 1) settle_device_count(openmp.first_default_device == 1 ? 1 : 2);
    int host = openmp.device_count;
    return device == host || host == 0 ? TROIKA_HOST : device;
}

static int implied_default_device(void)
{
    return openmp.first_number == 1 && !openmp.has_named_zero;
}

int troika_omp_get_default_device(void)
{
    if (sandbox_is_inside()) return 0; /* as in device code */
    pthread_once(&openmp.started, start);
    int device = chosen_default_device();
    session_lock();
    if (device == TROIKA_DEFAULT_DEVICE) device = implied_default_device();
    session_unlock();
    return device;
}

/* TROIKA_HOST is replaced by the host's device number, which is not negative, so that the host's
 * library can keep it for each task. */
void troika_omp_set_default_device(int device)
{
    pthread_once(&openmp.started, start);
    if (device == TROIKA_HOST) device = entry_device_count();
    openmp.last_default_device = device;
    if (omp_set_default_device) omp_set_default_device(device);
}

/* ---- Data environments ---- */

static bool holds_mapped_data(void)
{
    for (const Mapping *m = mapping_after(NULL); m; m = mapping_after(m))
        if (m->references != MAPPED_FOR_EVER && !mapping_is_temporary(m)) return true;
    return false;
}

/* The data environment of a device number. The first number that the program names gets environment
 * 0, which holds whatever went to the default device until then. The exception is a device 1 that
 * starts by mapping data of its own while other data is mapped: it gets the second environment. A
 * number that no device has means the default device. */
static int environment_of(int device, bool expects_data)
{
    if (device >= FIRST_PINNED && device < TROIKA_DEFAULT_DEVICE) return device - FIRST_PINNED;
    openmp.has_named_zero |= device == 0;
    if (device != 0 && device != 1)
        device = implied_default_device();
    else if (openmp.first_number == UNSETTLED)
        openmp.first_number = device == 1 && (expects_data || !holds_mapped_data());
    return openmp.first_number != UNSETTLED && device != openmp.first_number;
}

int entry_selected_device(void)
{
    return mapping_environment() ^ (openmp.first_number == 1);
}

int entry_device_count_so_far(void)
{
    return openmp.device_count == UNSETTLED ? 1 : openmp.device_count;
}

int entry_pinned_device(void)
{
    return FIRST_PINNED + mapping_environment();
}

__attribute__((noinline)) static Queue *open_home(void)
{
    Error err;
    Queue *q = runtime_default_queue(&session_runtime, &err);
    if (!q || !modules_place_globals(q, &err)) session_fail(&err);
    return q;
}

static Queue *home(void)
{
    bool is_ready = session_runtime.default_queue && !openmp.lacks_globals[openmp.selected];
    return is_ready ? session_runtime.default_queue : open_home();
}

Queue *entry_begin(void)
{
    session_lock();
    return home();
}

Queue *entry_begin_on(int device, bool expects_data)
{
    session_lock();
    mapping_select(environment_of(device, expects_data));
    return home();
}
