#pragma OPENCL EXTENSION cl_intel_channels : enable

channel int unbuffered;
channel int shallow __attribute__((depth(3)));
channel int2 lanes[4] __attribute__((depth(2)));
channel int questions, answers;
channel int never;

kernel void count(int n)
{
    for (int i = 0; i < n; i++) write_channel_intel(unbuffered, i);
}

kernel void square(int n)
{
    while (n--) {
        int x = read_channel_intel(unbuffered);
        write_channel_intel(shallow, x * x);
    }
}

kernel void deal(int n)
{
    for (int i = 0; i < n; i++)
        write_channel_intel(lanes[i * 3 % 4], (int2)(i, read_channel_intel(shallow)));
}

kernel void collect(int n, global int *out)
{
    for (int i = 0; i < n; i++) {
        int2 pair = read_channel_intel(lanes[i * 3 % 4]);
        out[pair.x] = pair.y;
    }
}

kernel void ask(int n, global int *out)
{
    for (int i = 0; i < n; i++) {
        write_channel_intel(questions, i);
        out[i] = read_channel_intel(answers);
    }
}

kernel void answer(int n)
{
    for (int served = 0; served < n;) {
        bool has_come;
        int x = read_channel_nb_intel(questions, &has_come);
        if (has_come) write_channel_intel(answers, x * x), served++;
    }
}

kernel void give_up(int n, global int *out)
{
    int misses = 0;
    for (int i = 0; i < n; i++) {
        bool has_come;
        read_channel_nb_intel(never, &has_come);
        misses += !has_come;
    }
    *out = misses;
}

channel uint ticks, times;

// These two never end, and never have to wait for anybody else.
kernel void tick(int n)
{
    for (uint now = 0;; now++) write_channel_intel(ticks, now);
}

kernel void offer(int n)
{
    for (;;) write_channel_nb_intel(times, read_channel_intel(ticks));
}

kernel void sample(int n, global int *out)
{
    uint first = read_channel_intel(times);
    *out = read_channel_intel(times) > first;
}
