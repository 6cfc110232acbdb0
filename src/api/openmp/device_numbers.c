/* Defines the global and passes it to kernels. It is declared like a `declare target link`
 * variable, so a program whose regions never ask for a device number pays nothing for it. */
#include "api/openmp/device_numbers.h"

const TroikaGlobal device_numbers_global = {
    "__troika_device_numbers", "the device numbers", "[2]i32", openmp.numbers,
    sizeof openmp.numbers,     TROIKA_GLOBAL_LINK};

bool device_numbers_is_global(const TroikaGlobal *global)
{
    return global->address == openmp.numbers;
}

bool device_numbers_pass(Queue *q, IrArg *arg, Error *err)
{
    if (!openmp.numbers_buffer)
        openmp.numbers_buffer = buffer_new(q, sizeof openmp.numbers, 0, err);
    if (!openmp.numbers_buffer) return false;
    openmp.numbers_buffer->label = (Label){device_numbers_global.name, device_numbers_global.layout,
                                           openmp.numbers_buffer->span.start, .is_private = true};
    openmp.numbers[0] = entry_selected_device();
    openmp.numbers[1] = entry_device_count_so_far();
    *arg = buffer_argument(openmp.numbers_buffer, openmp.numbers_buffer->span.start);
    return queue_write(q, openmp.numbers_buffer->span.start, openmp.numbers, sizeof openmp.numbers,
                       NULL, err);
}
