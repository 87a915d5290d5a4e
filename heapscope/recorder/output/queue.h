#pragma once

#include <atomic>
#include <optional>

#include "heapscope/base/text_buffer.h"
#include "heapscope/format/inspection.h"
#include "heapscope/recorder/accounts/frees.h"
#include "heapscope/recorder/accounts/site_changes.h"
#include "heapscope/recorder/mappings/mappings.h"
#include "heapscope/recorder/output/holders.h"
#include "heapscope/recorder/resident/sampler.h"

namespace heapscope::recorder {

struct State {
    format::StateKind kind = format::StateKind::checkpoint;
    std::uint64_t flags = 0;
    StringId name = StringId::empty;
    format::Gauges gauges;
};

struct InspectedSite {
    SiteId site;
    format::SiteUses use;
};

struct InspectionResult {
    format::InspectionHead head;
    Vector<InspectedSite> sites;
    Holders holders;
};

/// One item for the files. Items are reused, so only the fields that belong to its kind are valid.
struct OutputItem {
    enum class Kind : std::uint8_t { state, recording_switch, thread, warning, title, inspection };

    Kind kind = Kind::state;

    /// Of a state or a switch.
    State state;
    /// A peak that came since the state before.
    std::optional<State> peak;
    Measure measure = Measure::nothing;
    std::int64_t whole_bytes = 0;
    Vector<SiteChanges::Change> changes;
    Frees frees;
    Vector<MappingChange> mapping_changes;

    InspectionResult inspection;

    std::uint32_t thread = 0;
    std::uint64_t system_id = 0;
    /// A thread's name, or a warning.
    TextBuffer text;
    TextBuffer code;

    OutputItem* next = nullptr;
};

/// Takes items from any thread without a lock, and gives them in order to one thread at a time.
class OutputQueue {
public:
    OutputQueue() = default;
    OutputQueue(const OutputQueue&) = delete;
    OutputQueue& operator=(const OutputQueue&) = delete;
    ~OutputQueue();

    /// An item to fill and `push`.
    OutputItem& prepare(OutputItem::Kind kind);
    void push(OutputItem& item);
    bool empty() const { return newest_.load() == nullptr; }

    template <typename Use>
    void drain(Use use) {
        for (OutputItem* item = take_all(); item != nullptr;) {
            use(*item);
            recycle(std::exchange(item, item->next));
        }
    }

private:
    /// Empties the queue, and returns its items as a list with the oldest first.
    OutputItem* take_all();
    void recycle(OutputItem* item);

    std::atomic<OutputItem*> newest_ = nullptr;
    /// One used item is kept with the capacity of its lists, so that a snapshot need not allocate.
    std::atomic<OutputItem*> spare_ = nullptr;
};

}  // namespace heapscope::recorder
