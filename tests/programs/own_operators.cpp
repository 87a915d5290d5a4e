// Replaces only the two basic operators, on which the runtime builds the others.
#include <cstdio>
#include <cstdlib>
#include <new>

namespace {

constexpr std::size_t header_bytes = 16;
int calls = 0;

}  // namespace

void* operator new(std::size_t bytes) {
    ++calls;
    char* header = static_cast<char*>(std::malloc(header_bytes + bytes));
    return header + header_bytes;
}

void operator delete(void* block) noexcept {
    ++calls;
    std::free(static_cast<char*>(block) - header_bytes);
}

int main() {
    operator delete[](operator new[](100));
    operator delete(operator new(200, std::nothrow), 200);
    std::printf("%d\n", calls);
}
