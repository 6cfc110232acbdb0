/* A board behind a serial line, whose other end is rtl/board/troika_link.v.
 *
 *   request  FLAG  kind  number  address:3  value:4  sum:4     then, for a store:  bytes  sum:4
 *   reply    FLAG  number  data  sum:4
 *
 * Fields are little-endian, with their sizes in bytes after the colon. Each sum is the CRC-32 of
 * the part before it. `value` is a register's new value, or the number of bytes to load or store.
 * The reply's data is a register's value, or the bytes of a load. Inside a frame, a byte equal to
 * FLAG or ESCAPE is sent as ESCAPE and the byte with bit 5 flipped, so a lost byte spoils only one
 * frame. A request is repeated with the same sequence number until an intact reply has that
 * number. */
#include "base/clock.h"
#include "base/process.h"
#include "base/settings.h"
#include "device/fpga/links/link.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>
#include <zlib.h>

enum { FLAG = 0x7e, ESCAPE = 0x7d, FLIP = 0x20, FIELD_BYTES = 9, WORD_BYTES = 4 };
enum { LEAST_PIECE_BYTES = 16, MOST_PIECE_BYTES = 4096, FRAME_ROOM = 2 * (MOST_PIECE_BYTES + 32) };
enum { TRIES = 20, TRIES_TO_PROBE = 2, TRIES_TO_REOPEN = 50 };

typedef enum Kind { LOAD, STORE, READ_REGISTER, WRITE_REGISTER } Kind;

typedef struct Request {
    Kind kind;
    uint32_t address, value;
    void *bytes; /* the bytes to store, or where the reply's data goes */
} Request;

typedef struct Frame {
    uint8_t bytes[FRAME_ROOM];
    size_t length;
} Frame;

struct Link {
    Arena *arena;
    const Board *board;
    const char *path;
    int fd;
    double patience_seconds;
    uint8_t number;
    size_t piece_bytes; /* the size of one load or store; shrinks on a noisy line */
};

/* ---- The line ---- */

static speed_t speed_of(int64_t baud)
{
    static const int speeds[][2] = {{9600, B9600},       {19200, B19200},     {38400, B38400},
                                    {57600, B57600},     {115200, B115200},   {230400, B230400},
                                    {460800, B460800},   {500000, B500000},   {921600, B921600},
                                    {1000000, B1000000}, {1500000, B1500000}, {2000000, B2000000},
                                    {2500000, B2500000}, {3000000, B3000000}, {4000000, B4000000}};
    for (int i = 0; i < COUNT_OF(speeds); i++)
        if (speeds[i][0] == baud) return (speed_t)speeds[i][1];
    return B0;
}

static bool open_line(Link *l, Error *err)
{
    speed_t speed = speed_of(l->board->baud);
    if (speed == B0)
        return error_set(err,
                         "Linux has no rate of %" PRId64
                         " baud; choose a usual one, such as 115200 or 1000000",
                         l->board->baud);
    if ((l->fd = link_open_device(l->path, O_NONBLOCK, err)) < 0) return false;
    struct termios mode = {.c_cflag = CLOCAL | CREAD};
    cfmakeraw(&mode);
    cfsetspeed(&mode, speed);
    if (tcsetattr(l->fd, TCSANOW, &mode) == 0 && tcflush(l->fd, TCIOFLUSH) == 0) return true;
    error_set(err, "%s is no serial port (%s); name the board's in " LINK_SETTING, l->path,
              strerror(errno));
    close(l->fd);
    l->fd = -1;
    return false;
}

static bool is_ready(const Link *l, short events, double deadline)
{
    for (double left; (left = deadline - clock_seconds()) > 0;)
        if (poll(&(struct pollfd){l->fd, events}, 1, (int)(1000 * left) + 1) > 0) return true;
    return false;
}

/* ---- Frames ---- */

static void put_escaped(Frame *frame, const uint8_t *bytes, size_t count)
{
    for (const uint8_t *byte = bytes; byte < bytes + count; byte++) {
        bool is_special = *byte == FLAG || *byte == ESCAPE;
        if (is_special) frame->bytes[frame->length++] = ESCAPE;
        frame->bytes[frame->length++] = is_special ? *byte ^ FLIP : *byte;
    }
}

static void put_part(Frame *frame, const uint8_t *bytes, size_t count)
{
    uint32_t sum = htole32((uint32_t)crc32_z(0, bytes, count));
    put_escaped(frame, bytes, count);
    put_escaped(frame, (const uint8_t *)&sum, sizeof sum);
}

static bool send_frame(const Link *l, const Frame *frame, double deadline)
{
    for (size_t sent = 0; sent < frame->length;) {
        if (!is_ready(l, POLLOUT, deadline)) return false;
        ssize_t count = write(l->fd, frame->bytes + sent, frame->length - sent);
        if (count < 0 && errno != EAGAIN && errno != EINTR) return false;
        if (count > 0) sent += (size_t)count;
    }
    return true;
}

static bool is_reply(const Link *l, const Frame *frame)
{
    enum { INTACT = 0x2144df1c }; /* the CRC-32 of any bytes followed by their own CRC-32 */
    return frame->bytes[0] == l->number && crc32_z(0, frame->bytes, frame->length) == INTACT;
}

/* Waits for the reply to the current request. Skips damaged replies and those to earlier
 * requests. */
static bool receive_reply(const Link *l, void *data, size_t data_bytes, double deadline)
{
    Frame frame = {.length = FRAME_ROOM}; /* this length means "not inside a frame" */
    size_t wanted = 1 + data_bytes + WORD_BYTES;
    uint8_t piece[512], before = 0;
    while (is_ready(l, POLLIN, deadline)) {
        ssize_t count = read(l->fd, piece, sizeof piece);
        if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) return false;
        for (ssize_t i = 0; i < count; before = piece[i++]) {
            if (piece[i] == FLAG) frame.length = 0;
            if (piece[i] == FLAG || piece[i] == ESCAPE || frame.length >= wanted) continue;
            frame.bytes[frame.length++] = before == ESCAPE ? piece[i] ^ FLIP : piece[i];
            if (frame.length < wanted || !is_reply(l, &frame)) continue;
            memcpy(data, frame.bytes + 1, data_bytes);
            return true;
        }
    }
    return false;
}

static bool try_once(const Link *l, const Request *r)
{
    uint8_t fields[FIELD_BYTES] = {r->kind, l->number};
    for (int i = 0; i < 3; i++) fields[2 + i] = (uint8_t)(r->address >> 8 * i);
    for (int i = 0; i < WORD_BYTES; i++) fields[5 + i] = (uint8_t)(r->value >> 8 * i);
    Frame frame = {{FLAG}, 1};
    put_part(&frame, fields, sizeof fields);
    if (r->kind == STORE) put_part(&frame, r->bytes, r->value);

    size_t data_bytes = r->kind == LOAD ? r->value : r->kind == STORE ? 0 : WORD_BYTES;
    double line_seconds = 10.0 * (double)(frame.length + 2 * data_bytes) / (double)l->board->baud;
    double deadline = clock_seconds() + line_seconds + l->patience_seconds;
    return send_frame(l, &frame, deadline) && receive_reply(l, r->bytes, data_bytes, deadline);
}

static bool report_no_answer(const Link *l, Error *err)
{
    return error_set(err,
                     "the board at %s does not answer; see that it is connected and powered, "
                     "and that " LINK_SETTING " names its serial port",
                     l->path);
}

static bool send_request(Link *l, Request request, int tries, Error *err)
{
    l->number++;
    for (int i = 0; i < tries; i++)
        if (try_once(l, &request)) return true;
    return report_no_answer(l, err);
}

/* ---- The link ---- */

/* Loads or stores memory in pieces. Repeating a load or store is harmless, so each retry is a new
 * request, and may be for a smaller piece. */
static bool transfer(Link *l, Kind kind, uint64_t offset, char *bytes, size_t size_bytes,
                     Error *err)
{
    int failures = 0;
    for (size_t done = 0; done < size_bytes;) {
        size_t count = size_bytes - done < l->piece_bytes ? size_bytes - done : l->piece_bytes;
        if (send_request(l,
                         (Request){kind, (uint32_t)(offset + done), (uint32_t)count, bytes + done},
                         1, err)) {
            done += count;
            failures = 0;
            l->piece_bytes += l->piece_bytes / 4;
            if (l->piece_bytes > MOST_PIECE_BYTES) l->piece_bytes = MOST_PIECE_BYTES;
        } else {
            if (++failures == TRIES) return false;
            l->piece_bytes = count / 2 > LEAST_PIECE_BYTES ? count / 2 : LEAST_PIECE_BYTES;
        }
    }
    return true;
}

static bool serial_write(Link *l, uint64_t offset, const void *bytes, size_t size_bytes, Error *err)
{
    return transfer(l, STORE, offset, (void *)bytes, size_bytes, err);
}

static bool serial_read(Link *l, uint64_t offset, void *bytes, size_t size_bytes, Error *err)
{
    return transfer(l, LOAD, offset, bytes, size_bytes, err);
}

static bool serial_write_register(Link *l, int offset, uint32_t value, Error *err)
{
    return send_request(l, (Request){WRITE_REGISTER, (uint32_t)offset, value, &(uint32_t){0}},
                        TRIES, err);
}

static bool serial_read_register(Link *l, int offset, uint32_t *value, Error *err)
{
    bool ok = send_request(l, (Request){READ_REGISTER, (uint32_t)offset, 0, value}, TRIES, err);
    *value = le32toh(*value);
    return ok;
}

/* Sends an empty load to tell the board our sequence number. Otherwise it might mistake the next
 * request for a repeat of its last one. */
static bool synchronise(Link *l, int tries, Error *err)
{
    return send_request(l, (Request){LOAD, .bytes = &(char){0}}, tries, err);
}

/* Loads a bitstream. The loader takes the USB device away from the serial driver, which needs a
 * moment to get it back, so reopening the line is retried. */
static bool run_loader(Link *l, const char *bitstream, Error *err)
{
    close(l->fd);
    l->fd = -1;
    Process loader = {0};
    PROCESS_ADD(l->arena, &loader, "openFPGALoader", "--board", l->board->loader, "--bitstream",
                bitstream);
    if (!process_check(l->arena, &loader, err))
        return error_note(err, "while loading %s; Debian's package is openfpgaloader", bitstream);
    for (int i = 0; i < TRIES_TO_REOPEN; i++, usleep(100000))
        if (open_line(l, err)) return true;
    return false;
}

static bool serial_choose(Link *l, const LinkDesign *design, Error *err)
{
    uint64_t held;
    if (synchronise(l, TRIES_TO_PROBE, err) && link_read_identity(&link_serial, l, &held, err) &&
        held == design->identity)
        return true;
    const char *bitstream = link_find_file(l->arena, design, "design.bit", err);
    return bitstream && run_loader(l, bitstream, err) && synchronise(l, TRIES, err);
}

static bool serial_reserve(Link *l, uint64_t size_bytes, LinkAperture *aperture, Error *err)
{
    *aperture = (LinkAperture){0, (uint64_t)l->board->memory_bytes};
    return true;
}

static bool serial_open(Arena *arena, const Board *board, const char *address, Link **out,
                        Error *err)
{
    Link *l = *out = NEW(arena, Link);
    *l = (Link){arena, board, address, .patience_seconds = 0.1, .piece_bytes = MOST_PIECE_BYTES};
    return setting_real("TROIKA_FPGA_PATIENCE", 0.001, 1000, &l->patience_seconds, err) &&
           open_line(l, err);
}

static void serial_close(Link *l)
{
    if (l->fd >= 0) close(l->fd);
}

const LinkOps link_serial = {
    .name = "a serial line",
    .open = serial_open,
    .close = serial_close,
    .choose = serial_choose,
    .reserve = serial_reserve,
    .write = serial_write,
    .read = serial_read,
    .write_register = serial_write_register,
    .read_register = serial_read_register,
};
