// For families that use the standard containers: a memory resource that gives each structure its
// own allocating function.
#pragma once

#include <memory_resource>

#include "families.h"

namespace families {

class SiteResource : public std::pmr::memory_resource {
public:
    explicit SiteResource(Site& site) : site_(site) {}

private:
    void* do_allocate(size_t size, size_t /*alignment*/) override { return site_.allocate(size); }
    void do_deallocate(void* block, size_t size, size_t /*alignment*/) override {
        site_.release(block, size);
    }
    bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }

    Site& site_;
};

class Containers : public Structure {
protected:
    explicit Containers(const Setting& setting) : Structure(setting), memory_(setting.site) {}

    std::pmr::string new_text() { return {sizes_.draw(random_), 'x', &memory_}; }

    SiteResource memory_;
};

inline size_t count_of(double value, size_t lowest) {
    return std::max(lowest, static_cast<size_t>(value));
}

}  // namespace families
