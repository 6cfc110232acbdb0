/* Constructors, destructors, operators and lambdas leave only their arithmetic. */
struct Point {
    double x, y;
    Point operator+(Point other) const
    {
        return {x + other.x, y + other.y};
    }
};

struct Result {
    Point value, &place;
    ~Result()
    {
        place = value;
    }
};

void shift(int n, Point *points, double by)
{
    auto moved = [by](Point point) { return point + Point{by, 0.5}; };
#pragma omp target teams distribute parallel for map(tofrom : points[0 : n])
    for (int i = 0; i < n; i++) Result result{moved(points[i]), points[i]};
}
