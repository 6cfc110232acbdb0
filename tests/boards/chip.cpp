// A Verilated troika_board behind a pseudo-terminal, which is its standard input.
//
//   chip BIT_CYCLES ONE_IN     damages one byte in so many, each way; 0 for none
//
// At the end of its input it prints how many bytes it has changed, lost and added.
#include "Vchip.h"

#include <cstdio>
#include <deque>
#include <poll.h>
#include <random>
#include <unistd.h>

namespace
{

struct Noise {
    unsigned one_in;
    std::mt19937 random{1};
    int counts[3] = {};

    void pass(uint8_t byte, std::deque<uint8_t> &to)
    {
        enum { CHANGED, LOST, ADDED };
        if (!one_in || random() % one_in) return to.push_back(byte);
        unsigned kind = random() % 3;
        counts[kind]++;
        if (kind == CHANGED) to.push_back(random() % 4 ? byte ^ 1 << random() % 8 : 0x7e);
        if (kind == ADDED) to.insert(to.end(), {uint8_t(random()), byte});
    }
};

// Both ends of the line know the rate, and only this one starts its bits when it likes.
struct Line {
    int bit_cycles;
    std::deque<uint8_t> to_chip, from_chip;
    int sending = 0, receiving = 0; // cycles into the byte
    unsigned received = 0;

    bool send()
    {
        if (to_chip.empty()) return true;
        bool level = (to_chip.front() << 1 | 1 << 9) >> sending / bit_cycles & 1;
        if (++sending == 10 * bit_cycles) sending = 0, to_chip.pop_front();
        return level;
    }

    void receive(bool level, Noise &noise)
    {
        if (!receiving && level) return;
        if (receiving++ % bit_cycles != bit_cycles / 2) return;
        received = received >> 1 | level << 9;
        if (receiving < 9 * bit_cycles) return;
        if (level) noise.pass(uint8_t(received >> 1), from_chip);
        receiving = 0;
    }
};

} // namespace

int main(int, char **argv)
{
    Verilated::randReset(0); // as configuration leaves the flip-flops
    Vchip chip;
    Line line{atoi(argv[1])};
    Noise noise{unsigned(atoi(argv[2]))};
    for (int age = 0;; age++) {
        uint8_t bytes[256];
        pollfd input = {STDIN_FILENO, POLLIN};
        ssize_t count =
            age > 8 && poll(&input, 1, 0) > 0 ? read(STDIN_FILENO, bytes, sizeof bytes) : 0;
        if (count < 0 || (input.revents & POLLHUP && count == 0)) break;
        for (ssize_t i = 0; i < count; i++) noise.pass(bytes[i], line.to_chip);
        for (int cycle = 0; cycle < 100; cycle++) {
            chip.rx = line.send();
            for (int level : {0, 1}) chip.clk = level, chip.eval();
            line.receive(chip.tx, noise);
        }
        for (; !line.from_chip.empty(); line.from_chip.pop_front())
            if (write(STDIN_FILENO, &line.from_chip.front(), 1) != 1) break;
    }
    printf("%d %d %d\n", noise.counts[0], noise.counts[1], noise.counts[2]);
}
