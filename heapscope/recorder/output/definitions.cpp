#include "heapscope/recorder/output/definitions.h"

namespace heapscope::recorder {

template <typename Define>
std::uint32_t Definitions::Table::number(std::uint32_t id, Define define) {
    numbers.grow_to(id + 1);
    if (numbers[id] == 0) {
        define(pending.add_item());
        numbers[id] = ++count;
    }
    return numbers[id] - 1;
}

std::uint32_t Definitions::number_of(StringId string) {
    if (string == StringId::empty) {
        return 0;
    }
    return 1 + string_table_.number(index_of(string),
                                    [&](Encoder& item) { item.text(frames_.strings[string]); });
}

std::uint32_t Definitions::number_of(FrameId id) {
    return frame_table_.number(index_of(id), [&](Encoder& item) {
        const Frame& frame = frames_[id];
        item.uint(frame.address).uint(number_of(frame.object)).uint(frame.location_count);
        caller_tags_.uint(index_of(format::tag_of(frame.run_time_address)));
        for (const Location& location : frames_.locations(frame)) {
            item.uint(number_of(location.function));
            item.uint(number_of(location.file)).uint(location.line);
        }
    });
}

std::uint32_t Definitions::number_of(StackId stack) {
    return stack_table_.number(index_of(stack), [&](Encoder& item) {
        item.uint(sites_.frames(stack).size());
        for (const FrameId frame : sites_.frames(stack)) {
            item.uint(number_of(frame));
        }
    });
}

std::uint32_t Definitions::number_of(SiteId site) {
    constexpr std::size_t record_bytes = std::size_t{64} << 10;
    if (stack_table_.pending.size() + string_table_.pending.size() > record_bytes) {
        flush();
    }
    return site_table_.number(index_of(site), [&](Encoder& item) {
        item.uint(number_of(sites_[site].stack)).uint(sites_[site].thread);
        const std::uint64_t flags = sites_[site].flags;
        item.uint(flags | (sites_.belongs_to_parent(site) ? format::site_flag::inherited : 0));
    });
}

std::uint32_t Definitions::add_inherited_sum(std::uint32_t thread) {
    if (!sum_stack_) {
        // One frame, with no address and no object file, whose function's name says what it is.
        string_table_.pending.add_item().text("(inherited, stacks not kept)");
        Encoder& frame = frame_table_.pending.add_item().uint(0).uint(0).uint(1);
        frame.uint(++string_table_.count).uint(0).uint(0);
        caller_tags_.uint(index_of(format::CallerTag::unknown));
        stack_table_.pending.add_item().uint(1).uint(frame_table_.count++);
        sum_stack_ = stack_table_.count++;
    }
    site_table_.pending.add_item()
        .uint(*sum_stack_)
        .uint(thread)
        .uint(format::site_flag::inherited);
    return site_table_.count++;
}

void Definitions::flush() {
    using enum format::RecordType;
    for (const auto& [type, table] : {std::pair{strings, &string_table_},
                                      {frames, &frame_table_},
                                      {stacks, &stack_table_},
                                      {sites, &site_table_}}) {
        if (!table->pending.empty()) {
            table->pending.move_to(payload_);
            if (type == frames) {
                payload_.raw(caller_tags_.bytes());
                caller_tags_.clear();
            }
            out_.record(type, payload_);
        }
    }
}

}  // namespace heapscope::recorder
