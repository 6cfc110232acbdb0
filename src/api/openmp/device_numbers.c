/* It is declared like a `link` variable, so a program whose regions never ask pays nothing for it.
 */
#include "api/openmp/device_numbers.h"

static int32_t numbers[2];

static const TroikaGlobal declared = {
    "__troika_device_numbers", "the device numbers", "[2]i32", numbers, sizeof numbers,
    TROIKA_GLOBAL_LINK};

void numbers_register(void)
{
    static TroikaModule module = {TROIKA_ABI_VERSION, 0, "libtroika", NULL, 1, &declared};
    troika_register(&module);
}

bool numbers_are(const TroikaGlobal *global)
{
    return global->address == numbers;
}

bool numbers_pass(Queue *q, IrArg *arg, Error *err)
{
    static Buffer *buffer;
    if (!buffer) buffer = buffer_new(q, sizeof numbers, 0, err);
    if (!buffer) return false;
    buffer->label = (Label){declared.name, declared.layout, buffer->span.start, .is_private = true};
    numbers[0] = entry_selected_device();
    numbers[1] = entry_device_count_so_far();
    *arg = buffer_argument(buffer, buffer->span.start);
    return queue_write(q, buffer->span.start, numbers, sizeof numbers, NULL, err);
}
