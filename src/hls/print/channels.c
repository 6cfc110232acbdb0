/* Shares the shell's read channels among the streams of different loops.
 *
 * A loop consumes every beat that its streams have requested before it ends, and an idle stream
 * neither requests nor consumes any. So one channel, with its FIFO, can serve one stream of each
 * loop. */
#include "hls/print/printer.h"

typedef LIST(HwStream *) Streams;

static Streams readers_of(HwPrinter *p, int channel)
{
    Streams readers = {0};
    LIST_FOR (step, p->machine->steps)
        LIST_FOR (stream, (*step)->streams)
            if (!(*stream)->writes && (*stream)->channel == channel)
                LIST_PUSH(p->arena, readers, *stream);
    return readers;
}

/* The step's read stream with the deepest FIFO among those that have no channel yet, or NULL. */
static HwStream *deepest_reader(const HwStep *step)
{
    HwStream *deepest = NULL;
    LIST_FOR (each, step->streams) {
        HwStream *stream = *each;
        if (stream->writes || stream->channel >= 0) continue;
        if (!deepest || stream->depth_beats > deepest->depth_beats) deepest = stream;
    }
    return deepest;
}

void hw_share_read_channels(HwPrinter *p)
{
    LIST_FOR (step, p->machine->steps)
        LIST_FOR (stream, (*step)->streams) (*stream)->channel = -1;
    for (;;) {
        HlsChannel channel = {0};
        LIST_FOR (step, p->machine->steps) {
            HwStream *stream = deepest_reader(*step);
            if (!stream) continue;
            stream->channel = p->design->channels.count;
            channel.name = channel.name ? hw_new_name(p, "reads") : stream->signal;
            if (stream->depth_beats > channel.depth_beats)
                channel.depth_beats = stream->depth_beats;
        }
        if (!channel.name) return;
        LIST_PUSH(p->arena, p->design->channels, channel);
    }
}

static const char *channel_of(const HwPrinter *p, const HwStream *stream)
{
    return p->design->channels.at[stream->channel].name;
}

/* A stream that has a channel to itself drives the channel's ports directly, and needs no wires. */
void hw_declare_requests(HwPrinter *p, const HwStream *stream)
{
    const char *name = stream->signal;
    if (channel_of(p, stream) == name) return;
    HW_LINE(p, "wire %s_req_valid, %s_ready;", name, name);
    HW_LINE(p, "wire [63:0] %s_req_address;", name);
    HW_LINE(p, "wire [31:0] %s_req_bytes;", name);
}

void hw_connect_reader(HwPrinter *p, const HwStream *stream)
{
    hw_connect_channel(p, stream->signal, channel_of(p, stream), false);
}

void hw_print_shared_channels(HwPrinter *p)
{
    static const struct {
        const char *name;
        int bits;
    } ports[] = {{"req_valid", 1}, {"req_address", 64}, {"req_bytes", 32}, {"ready", 1}};
    for (int channel = 0; channel < p->design->channels.count; channel++) {
        const char *name = p->design->channels.at[channel].name;
        Streams readers = readers_of(p, channel);
        if (readers.count < 2) continue;
        hw_section(p, HW_TEXT(p, "%s, a channel that streams share", name));
        for (int i = 0; i < COUNT_OF(ports); i++) {
            Strings terms = {0};
            LIST_FOR (each, readers) {
                const char *reader = (*each)->signal;
                const char *gate = ports[i].bits > 1
                                       ? HW_TEXT(p, "{%d{%s_req_valid}} & ", ports[i].bits, reader)
                                       : "";
                LIST_PUSH(p->arena, terms, HW_TEXT(p, "%s%s_%s", gate, reader, ports[i].name));
            }
            HW_LINE(p, "assign %s_%s = %s;", name, ports[i].name, hw_join(p, terms, " |", ""));
        }
    }
}
