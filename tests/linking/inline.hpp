/* Of each of these variables the program has one, except where it says `static` outside a body. */
#pragma omp declare target
inline int next_number()
{
    static int count = 100;
    return ++count;
}

template <class T> T next_of()
{
    static T count;
    return ++count;
}

struct Tickets {
    int first;
    explicit Tickets(int from);
    int take() const
    {
        static int taken[2];
        return first + ++taken[1];
    }
    int price(int count) const;
    static inline int sold = 5, never_used = 1;
    static int next_private() { return ++secret; }

private:
    static int secret;
};

template <class T> struct Counts {
    static T outside;
    static inline T inside[2] = {0, 30};
};
template <class T> T Counts<T>::outside = 20;

static inline int next_in_file()
{
    static int count;
    return ++count;
}

inline int setting = 7;
int advance_elsewhere();
#pragma omp end declare target
