/* libFuzzer's way in. FUZZ_TARGET names the parser. */
#include "targets.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    fuzz_try(getenv("FUZZ_TARGET"), bytes, size_bytes);
    return 0;
}
