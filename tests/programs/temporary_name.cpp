// A snapshot's name in a temporary, which spoils its text as it ends.
#include <valgrind/heapscope.h>

struct Name {
    ~Name() { *static_cast<volatile char*>(text) = 'X'; }
    const char* c_str() const { return text; }

    char text[5] = "step";
};

int main() {
    VALGRIND_TAKE_NAMED_SNAPSHOT(Name().c_str());
}
