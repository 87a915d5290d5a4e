#pragma once

#include <unistd.h>

namespace heapscope::control {

/// Owns a file descriptor, or -1.
class Descriptor {
public:
    explicit Descriptor(int number) : number_(number) {}
    ~Descriptor() {
        if (is_open()) {
            close(number_);
        }
    }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    bool is_open() const { return number_ >= 0; }
    int get() const { return number_; }

private:
    int number_;
};

}  // namespace heapscope::control
