// The requests of <valgrind/heapscope.h>.
#include "heapscope/native/control/requests.h"

#include <valgrind/heapscope.h>

#include <cstring>

#include "heapscope/base/text.h"
#include "heapscope/native/counting/events.h"
#include "heapscope/native/inspections/inspection.h"

namespace heapscope::native {
namespace {

/// Returns as much of the text as can be read, since the program may pass a bad pointer.
std::string_view read_name(const char* text, ReadablePages& readable) {
    std::size_t length = 0;
    while (length < recorder::max_snapshot_name_bytes &&
           readable.contains(reinterpret_cast<std::uintptr_t>(text) + length) &&
           text[length] != '\0') {
        ++length;
    }
    return {text, length};
}

bool is_switch(unsigned long code) {
    return code == VG_USERREQ__HEAPSCOPE_START_RECORDING ||
           code == VG_USERREQ__HEAPSCOPE_STOP_RECORDING;
}

unsigned long serve(recorder::Recorder& recorder, unsigned long code, const void* argument) {
    switch (code) {
        case VG_USERREQ__HEAPSCOPE_START_RECORDING:
        case VG_USERREQ__HEAPSCOPE_STOP_RECORDING: {
            const bool was_on =
                recorder.set_recording(code == VG_USERREQ__HEAPSCOPE_START_RECORDING);
            publish_switch();
            return was_on ? 1 : 0;
        }
        case VG_USERREQ__HEAPSCOPE_TAKE_SNAPSHOT:
            recorder.request_snapshot(
                read_name(static_cast<const char*>(argument), current_thread().readable));
            return 0;
        case VG_USERREQ__HEAPSCOPE_RECORDED_BYTES:
            return static_cast<unsigned long>(recorder.accounts().own().bytes);
        case VG_USERREQ__HEAPSCOPE_INSPECT:
            recorder.request_inspection(format::InspectionReason::request);
            return 0;
        default:
            return 0;
    }
}

unsigned long serve_now(unsigned long code, const void* argument) {
    const SessionUse use;
    if (!is_counting()) {
        return 0;
    }
    const InContext nested(Context::nested);
    current_thread();
    recorder_after_timers();
    // A snapshot is in the file when its macro returns. Another thread may have finished the files.
    const RecorderGuard guard(
        code == VG_USERREQ__HEAPSCOPE_TAKE_SNAPSHOT ? Parts::all : Parts::tables_and_accounts);
    return is_counting() ? serve(the_recorder(), code, argument) : 0;
}

unsigned long defer(Thread& thread, unsigned long code, const void* argument) {
    if (code == VG_USERREQ__HEAPSCOPE_RECORDED_BYTES) {
        return static_cast<unsigned long>(the_shared_recorder->recent_own_bytes(thread));
    }
    DeferredRequests& deferred = thread.deferred;
    bool was_on = the_switches.recording;
    const std::size_t place = deferred.count++;
    for (const auto& earlier :
         std::span(deferred.requests).first(std::min(place, deferred.requests.size()))) {
        was_on = is_switch(earlier.code) ? earlier.code == VG_USERREQ__HEAPSCOPE_START_RECORDING
                                         : was_on;
    }
    if (place < deferred.requests.size()) {
        DeferredRequests::Request& request = deferred.requests[place] = {code};
        if (code == VG_USERREQ__HEAPSCOPE_TAKE_SNAPSHOT) {
            ReadablePages readable;
            std::ranges::copy(first_chars(read_name(static_cast<const char*>(argument), readable),
                                          request.name.size() - 1),
                              request.name.begin());
        }
    }
    this_thread.has_deferred = true;
    return is_switch(code) && was_on ? 1 : 0;
}

}  // namespace

void serve_deferred_requests() {
    Thread* thread = this_thread.state;
    if (thread == nullptr || std::exchange(thread->deferred.is_being_served, true)) {
        return;
    }
    // A handler may add more meanwhile.
    DeferredRequests& deferred = thread->deferred;
    unsigned served = 0;
    for (unsigned count = 0; !deferred.count.compare_exchange_strong(count, 0); count = ++served) {
        if (served < deferred.requests.size()) {
            serve_now(deferred.requests[served].code, deferred.requests[served].name.data());
        } else if (served == deferred.requests.size()) {
            warn("requests-missed",
                 "too many requests came from signal handlers at once, and some were dropped.");
        }
    }
    deferred.is_being_served = false;
}

HS_EXPORT unsigned long heapscope_native_request(unsigned long code, const void* argument) {
    ensure_started();
    const SessionUse use;
    if (!is_counting()) {
        return 0;
    }
    if (!holds_lock()) {
        const unsigned long result = serve_now(code, argument);
        // In a handler that has interrupted the allocator, the profiler's thread inspects later.
        if (the_recorder().is_inspection_due() && is_outside_profiler()) {
            inspect_if_due();
        }
        return result;
    }
    return this_thread.state != nullptr ? defer(*this_thread.state, code, argument) : 0;
}

/// <valgrind/heapscope.h> calls this obsolete function of glibc to find the one above, if the
/// linker has dropped its weak symbol.
HS_REPLACE(void*, __strsep_g, (char** text, const char* delimiters)) {
    if (*text == nullptr && std::string_view(delimiters) == "heapscope") {
        return reinterpret_cast<void*>(heapscope_native_request);
    }
    return strsep(text, delimiters);
}

}  // namespace heapscope::native
