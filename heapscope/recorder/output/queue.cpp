#include "heapscope/recorder/output/queue.h"

#include <new>

namespace heapscope::recorder {

OutputQueue::~OutputQueue() {
    drain([](const OutputItem& /*item*/) {});
    recycle(nullptr);
}

OutputItem& OutputQueue::prepare(OutputItem::Kind kind) {
    OutputItem* item = spare_.exchange(nullptr);
    if (item == nullptr) {
        item = new (host::resize_memory(nullptr, sizeof(OutputItem))) OutputItem;
    }
    item->kind = kind;
    return *item;
}

void OutputQueue::push(OutputItem& item) {
    item.next = newest_.load();
    while (!newest_.compare_exchange_weak(item.next, &item)) {
    }
}

OutputItem* OutputQueue::take_all() {
    OutputItem* oldest = nullptr;
    for (OutputItem* item = newest_.exchange(nullptr); item != nullptr;) {
        OutputItem* older = std::exchange(item->next, oldest);
        oldest = std::exchange(item, older);
    }
    return oldest;
}

void OutputQueue::recycle(OutputItem* item) {
    if (OutputItem* surplus = spare_.exchange(item)) {
        surplus->~OutputItem();
        host::free_memory(surplus);
    }
}

}  // namespace heapscope::recorder
