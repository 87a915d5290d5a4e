// Ten virtual calls that reach their function through a thunk.
struct First {
    virtual ~First() = default;
};

struct Second {
    virtual ~Second() = default;
    virtual void step() = 0;
};

struct Solver : First, Second {
    void step() override { ++steps; }

    int steps = 0;
};

int main() {
    Solver solver;
    Second* volatile second = &solver;
    while (solver.steps < 10) {
        second->step();
    }
}
