/* Included ahead of each source file whose directives `troika cc` may rewrite. */
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)
#include "abi.h"
#pragma GCC visibility pop

/* A pointer from before an object's start has no room, though its elements may be inside. */
static __inline__ __attribute__((always_inline, unused)) void
__troika_compare_length(const TroikaConstruct *construct, int item, void *begin,
                        unsigned long size_bytes)
{
#if __GNUC__ >= 12 || __clang_major__ >= 9
    unsigned long room_bytes = __builtin_dynamic_object_size(begin, 0);
#else
    unsigned long room_bytes = __builtin_object_size(begin, 0);
#endif
    if (room_bytes && room_bytes < size_bytes)
        troika_overrun(construct, item, size_bytes, room_bytes);
}

#ifdef __cplusplus
}
#include "templates.h"
#endif
