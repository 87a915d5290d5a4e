#include "tests/unit/threaded_process.h"

#include <gtest/gtest.h>

#include "tests/unit/fake_host.h"

namespace heapscope::native {
namespace {

template <std::uint64_t step_ns>
std::uint64_t stepping_clock() {
    // Relaxed, or the clock would order the threads and hide their races from the sanitizer.
    static std::atomic<std::uint64_t> now_ns = 1;
    return now_ns.fetch_add(step_ns, std::memory_order_relaxed);
}

recorder::Commons::Clock clock_for(Pace pace) {
    if (pace == Pace::real) {
        return monotonic_ns;
    }
    return pace == Pace::slow ? stepping_clock<500'000'000> : stepping_clock<1>;
}

bool is_temporary(const LiveBlock& live) {
    return live.block.bytes % 2 == 0;
}

}  // namespace

// No test has a signal handler.
void catch_up_with_handlers() {
    std::abort();
}

ThreadedProcess::ThreadedProcess(Pace pace, std::initializer_list<std::string_view> arguments) {
    host::world = {};
    TextBuffer cause;
    options_.time_unit = protocol::TimeUnit::milliseconds;
    for (const std::string_view argument : arguments) {
        EXPECT_EQ(protocol::parse_option(options_, argument, cause),
                  protocol::ParseResult::accepted);
    }
    program_.arguments.push_back("program");
    recorder::Recorder& recorder = shared_.emplace(options_, program_, clock_for(pace)).recorder();
    EXPECT_TRUE(recorder.open(cause));
    recorder.begin();
}

ThreadedProcess::Thread& ThreadedProcess::add_thread() {
    const std::lock_guard lock(threads_mutex_);
    return threads_.emplace_back(*this, static_cast<std::uint32_t>(threads_.size() + 1));
}

profile::Profile ThreadedProcess::finish() {
    shared_->lock(Parts::all, nullptr);
    shared_->recorder().finish(format::EndReason::exit);
    shared_->unlock(Parts::all);
    return recorder::parse(host::world.files.at("heapscope.100.hsp"));
}

ThreadedProcess::Thread::Thread(ThreadedProcess& process, std::uint32_t number)
    : shared_(*process.shared_), member_(shared_), number_(number) {
    shared_.enrol(member_);
}

recorder::Block ThreadedProcess::Thread::new_block(std::uint64_t address, std::uint64_t bytes) {
    recorder::Recorder& recorder = shared_.recorder();
    const auto [known, is_new] = sites_.try_emplace(address, recorder::SiteId::unrecorded);
    if (is_new && address != 0) {
        shared_.lock(Parts::tables, &member_);
        const recorder::FrameId frame = recorder.frames().at(address);
        shared_.unlock(Parts::tables);
        recorder::StackBuilder builder(recorder.frames(), recorder.options());
        builder.add(frame);
        shared_.lock(Parts::tables, &member_);
        known->second = recorder.site_of(builder, number_);
        shared_.unlock(Parts::tables);
    }
    // Any number will do as the tag of an unrecorded block's caller.
    return recorder.heap_block(known->second, recorder::Stamp{address == 0 ? number_ : 0}, bytes);
}

bool ThreadedProcess::Thread::try_fast_path(LiveBlock& live, std::int64_t sign) {
    if (shared_.recorder().options().time_unit == protocol::TimeUnit::bytes) {
        return false;
    }
    const SharedRecorder::InEvent event(member_);
    if (live.address == 0) {
        return shared_.try_count_before_start(event, static_cast<std::int64_t>(live.block.bytes),
                                              sign);
    }
    return sign > 0 ? shared_.try_allocated(event, live.block)
                    : shared_.try_freed(event, live.block, is_temporary(live));
}

LiveBlock ThreadedProcess::Thread::allocate(std::uint64_t address, std::uint64_t bytes) {
    LiveBlock live{address, new_block(address, bytes)};
    if (!try_fast_path(live, 1)) {
        live.block.stamp = shared_.allocated(member_, live.block);
    }
    return live;
}

void ThreadedProcess::Thread::free(LiveBlock live) {
    if (!try_fast_path(live, -1)) {
        shared_.freed(member_, live.block, is_temporary(live));
    }
}

LiveBlock ThreadedProcess::Thread::resize(const LiveBlock& live, std::uint64_t address,
                                          std::uint64_t bytes) {
    LiveBlock resized{address, new_block(address, bytes)};
    resized.block.stamp = shared_.reallocated(member_, live.block, resized.block, false);
    return resized;
}

void ThreadedProcess::Thread::request_snapshot() {
    shared_.lock(Parts::all, &member_);
    if (!shared_.recorder().is_finished()) {
        shared_.recorder().request_snapshot("step");
    }
    shared_.unlock(Parts::all);
}

void ThreadedProcess::Thread::set_recording(bool on) {
    shared_.lock(Parts::tables_and_accounts, &member_);
    shared_.recorder().set_recording(on);
    shared_.unlock(Parts::tables_and_accounts);
}

}  // namespace heapscope::native
