// The two pages that `attach` adds to a process: one of code, and one of data behind it. They stay,
// since a thread or a fork handler may be in them at any time, and a later attach uses them again.
#pragma once

#include "heapscope/attach/borrowed_thread.h"
#include "heapscope/native/stopping/transfers.h"
#include "heapscope/protocol/attach.h"

namespace heapscope::attach {

class Stub {
public:
    static std::optional<Stub> find(const Target& target);
    /// Adds the pages. This makes only system calls, so the thread need not be at a safe point.
    static Stub add(const Target& target, BorrowedThread& thread);

    /// Starts a thread that loads the library and calls its entry point. The borrowed one must be
    /// at a safe point.
    void start_loading(BorrowedThread& thread, const ProcessImage& image,
                       const std::string& library, const protocol::CommandAddress& command) const;
    /// Returns why the loading has failed, or an empty string if it has not.
    std::string loading_error() const;

    /// The stack that `finish_transfer` takes below the red zone.
    static std::size_t room_for(const native::Transfer& rest);
    /// Changes a thread's registers so that it moves the rest, and then returns the whole count.
    void finish_transfer(const native::Transfer& rest, user_regs_struct& registers) const;

private:
    Stub(const Target& target, std::uintptr_t code) : target_(&target), code_(code) {}

    std::uintptr_t address_of(const char* label) const;
    std::uintptr_t data_at(std::size_t offset) const;

    const Target* target_;
    std::uintptr_t code_;
};

}  // namespace heapscope::attach
