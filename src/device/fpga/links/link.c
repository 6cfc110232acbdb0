/* Helpers that all kinds of link share. */
#include "device/fpga/links/link.h"

#include "hls/registers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

bool link_read_identity(const LinkOps *ops, Link *link, uint64_t *identity, Error *err)
{
    uint32_t low = 0, high = 0;
    bool ok = ops->read_register(link, REG_IDENTITY, &low, err) &&
              ops->read_register(link, REG_IDENTITY + 4, &high, err);
    *identity = (uint64_t)high << 32 | low;
    return ok;
}

int link_open_device(const char *path, int flags, Error *err)
{
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | flags);
    if (fd < 0) {
        error_set(err, "cannot open the board at %s: %s; %s", path, strerror(errno),
                  errno == EACCES ? "join the group that owns that file"
                                  : "connect it, or name its device in " LINK_SETTING);
        return -1;
    }
    if (flock(fd, LOCK_EX | LOCK_NB) == 0) return fd;
    close(fd);
    error_set(err, "another program is using the board at %s; wait for it to end", path);
    return -1;
}

const char *link_find_file(Arena *arena, const LinkDesign *design, const char *name, Error *err)
{
    const char *path = arena_printf(arena, "%s/%s", design->folder, name);
    if (access(path, R_OK) == 0) return path;
    if (access(design->folder, F_OK) == 0)
        error_set(err, "%s is missing; build it as docs/boards.md says", path);
    else
        error_set(
            err,
            "there is no %s; a design is made for a kernel and its sizes, so run `troika synth "
            "--board` again with this program and input, or with --any-size",
            design->folder);
    return NULL;
}
