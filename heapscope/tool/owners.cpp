#include "heapscope/tool/owners.h"

#include "heapscope/tool/address_map.h"
#include "heapscope/tool/session.h"

namespace heapscope::tool {
namespace {

struct Member {
    Addr block;
};

struct Owner {
    Addr address;
    AddressMap<Member> members;
    bool was_default;
};

struct Membership {
    Addr block;
    Owner* owner;
};

constinit AddressMap<Owner> owners;
constinit AddressMap<Membership> memberships;
constinit bool has_warned = false;

Owner* find_or_add(Addr address) {
    Owner* owner = owners.find(address);
    return owner != nullptr ? owner : owners.insert({address, {}, false});
}

}  // namespace

void add_owned_block(Addr owner, Addr block) {
    Owner* found = find_or_add(owner);
    found->members.insert({block});
    memberships.insert({block, found});
    has_owned_blocks = true;
}

void remove_owned_block(Addr block) {
    if (Membership* membership = memberships.find(block)) {
        AddressMap<Member>& members = membership->owner->members;
        members.erase(members.find(block));
        memberships.erase(membership);
        has_owned_blocks = !memberships.empty();
    }
}

void end_owner(ThreadId thread, Addr owner, void (*free_block)(ThreadId, void*)) {
    Owner* found = find_or_add(owner);
    while (const Member* member = found->members.at_or_after(0)) {
        const Addr block = member->block;
        remove_owned_block(block);
        if (free_block != nullptr) {
            free_block(thread, reinterpret_cast<void*>(block));
        }
    }
    if (free_block != nullptr && found->was_default && !std::exchange(has_warned, true)) {
        the_recorder->warn("uncounted-frees",
                           "mi_heap_destroy was called on a heap that had been the default. Its "
                           "blocks from calls that did not name it, such as mi_malloc, still count "
                           "as live. Use mi_heap_malloc for them, or `heapscope run --native`.");
    }
    owners.erase(found);
}

void note_default_owner(Addr owner) {
    find_or_add(owner)->was_default = true;
}

}  // namespace heapscope::tool
