// Another processor may fetch an instruction while it is being changed, and must see all of the old
// one or all of the new. Two bytes within a cache line can be changed at once. So a longer edit
// first turns its first two bytes into a jump to itself, which holds up any thread that arrives.
// Then it changes the rest, and at last the first two. All processors are made to discard the
// instructions that they have fetched between these steps.
#include "heapscope/native/triggers/code_edits.h"

#include <linux/membarrier.h>
#include <sys/mman.h>

#include <cstring>

#include "heapscope/native/symbols/address_space.h"
#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

constexpr std::string_view jump_to_itself = "\xeb\xfe";
constexpr std::size_t head_bytes = jump_to_itself.size();

/// Writes the first one or two bytes with a single store, so that no processor sees half of them.
void write_head(std::uintptr_t address, std::string_view bytes) {
    if (bytes.size() == 1) {
        *reinterpret_cast<volatile char*>(address) = bytes[0];
        return;
    }
    std::uint16_t both = 0;
    std::memcpy(&both, bytes.data(), sizeof both);
    asm volatile("movw %1, (%0)" : : "r"(address), "r"(both) : "memory");
}

bool membarrier(int command) {
    return system_call(SYS_membarrier, command, 0, 0) == 0;
}

/// Whole mappings are made writable. Changing a part would split the mapping for good, and whoever
/// reads the list of mappings would take the pieces for other code.
class WritableCode {
public:
    explicit WritableCode(const std::vector<CodeEdit>& edits) {
        const std::vector<Mapping> mappings = read_mappings();
        for (const CodeEdit& edit : edits) {
            is_open_ = is_open_ && open(item_at(mappings, edit.address)) &&
                       open(item_at(mappings, edit.address + edit.after.size() - 1));
        }
    }
    ~WritableCode() {
        for (const AddressRange range : opened_) {
            protect(range, PROT_READ | PROT_EXEC);
        }
    }
    WritableCode(const WritableCode&) = delete;
    WritableCode& operator=(const WritableCode&) = delete;

    bool is_open() const { return is_open_; }

private:
    static bool protect(AddressRange range, int protection) {
        return mprotect(reinterpret_cast<void*>(range.begin), range.size(), protection) == 0;
    }

    bool open(const Mapping* mapping) {
        if (mapping == nullptr || !mapping->has('x') || !mapping->has('p')) {
            return false;
        }
        if (mapping->has('w') || std::ranges::count(opened_, mapping->range) != 0) {
            return true;
        }
        opened_.push_back(mapping->range);
        return protect(mapping->range, PROT_READ | PROT_WRITE | PROT_EXEC);
    }

    std::vector<AddressRange> opened_;
    bool is_open_ = true;
};

}  // namespace

bool is_in_memory(std::uintptr_t address, std::string_view bytes) {
    return std::string_view(reinterpret_cast<const char*>(address), bytes.size()) == bytes;
}

bool can_edit(std::uintptr_t address, std::size_t bytes) {
    constexpr std::uintptr_t cache_line_bytes = 64;
    return bytes == 1 || address % cache_line_bytes + head_bytes <= cache_line_bytes;
}

bool apply_edits(const std::vector<CodeEdit>& edits, CodeUse use) {
    if (edits.empty()) {
        return true;
    }
    if (use == CodeUse::running &&
        !membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE)) {
        return false;
    }
    const WritableCode code(edits);
    if (!code.is_open()) {
        return false;
    }
    const auto step = [&](std::size_t fewest_bytes, auto write) {
        for (const CodeEdit& edit : edits) {
            if (edit.after.size() >= fewest_bytes) {
                write(edit);
            }
        }
        if (use == CodeUse::running) {
            membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
        }
    };
    step(head_bytes + 1, [](const CodeEdit& edit) { write_head(edit.address, jump_to_itself); });
    step(head_bytes + 1, [](const CodeEdit& edit) {
        edit.after.copy(reinterpret_cast<char*>(edit.address + head_bytes), SIZE_MAX, head_bytes);
    });
    step(1, [](const CodeEdit& edit) { write_head(edit.address, edit.after); });
    return true;
}

}  // namespace heapscope::native
