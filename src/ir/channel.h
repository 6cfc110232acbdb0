/* Channels between kernels that run at the same time, expressed with the rest of the IR.
 *
 * A channel is a global that holds a ChannelHead and then its elements; an array of channels is
 * several of those. A kernel that must wait calls CHANNEL_WAIT(address of the channel, whether it
 * writes) in a loop. No module defines that function. The runtime joins such kernels into one (see
 * opt/adapt/coroutines.h), in which the call yields to the next kernel. */
#ifndef TROIKA_IR_CHANNEL_H
#define TROIKA_IR_CHANNEL_H

#include <stdint.h>

#define CHANNEL_GLOBAL "channel." /* followed by the channel's name */
#define CHANNEL_WAIT "channel.wait"

typedef struct ChannelHead {
    int32_t first, count;
} ChannelHead;

#endif
