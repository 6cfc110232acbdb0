/* replay FOLDER gives each of a parser's inputs to it: those named good-* must be taken, and those
 * named bad-* refused. */
#include "base/file.h"
#include "targets.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    Arena *arena = arena_new();
    Strings names = file_list(arena, argv[1]);
    int wrong = !names.count;
    LIST_FOR (name, names) {
        size_t size_bytes = 0;
        const char *bytes = file_read(arena, arena_printf(arena, "%s/%s", argv[1], *name),
                                      &size_bytes, &(Error){0});
        bool is_taken = bytes && fuzz_try(basename(argv[1]), bytes, size_bytes);
        printf("%s is %s\n", *name, is_taken ? "taken" : "refused");
        wrong += is_taken != !strncmp(*name, "good-", strlen("good-"));
    }
    arena_free(arena);
    return wrong;
}
