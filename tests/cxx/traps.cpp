/* Paths that no device can take may be in a region. Taking one fails the launch, with its line. */
#include <array>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>

struct Base {
    virtual void run() const
    {
    }
};

struct Reader : Base {
    void run() const override
    {
        __asm__ volatile("");
    }
};

static int checked(int way, int (*function)(int))
{
    std::array<int, 4> list{};
    Base base;
    Reader reader;
    const Base *objects[] = {&base, &reader};
    if (way == 1) throw std::runtime_error("bad way " + std::to_string(way));
    if (way == 2) return list.at(way + 2);
    if (way == 3) fprintf(stderr, "way %d is closed\n", way);
    if (way == 4) std::cerr << "closed" << std::endl;
    if (way == 5) exit(3);
    if (way == 6) std::terminate();
    if (way == 7) quick_exit(way);
    if (way == 8) return function(way);
    assert(way != 9);
    objects[way == 10]->run();
    return 42;
}

int main(int count, char **words)
{
    int way = count > 1 ? atoi(words[1]) : 0, result = 0;
#pragma omp target map(from : result)
    {
        if (way == 11) fputs("the region is closed", stderr);
        if (way == 12) std::cerr << "closed";
        result = checked(way, reinterpret_cast<int (*)(int)>(16L * way));
    }
    return result == 42 ? 0 : 2;
}
