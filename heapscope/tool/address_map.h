#pragma once

#include <new>

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// An ordered map whose key is a node's first member, an address. Nodes never move.
template <typename Node>
class AddressMap {
public:
    Node* find(Addr key) const {
        return set_ != nullptr ? static_cast<Node*>(VG_(OSetGen_Lookup)(set_, &key)) : nullptr;
    }

    /// The first node whose key is `key` or more.
    Node* at_or_after(Addr key) const {
        if (set_ == nullptr) {
            return nullptr;
        }
        VG_(OSetGen_ResetIterAt)(set_, &key);
        return static_cast<Node*>(VG_(OSetGen_Next)(set_));
    }

    /// Its key must be new.
    Node* insert(const Node& node) {
        if (set_ == nullptr) {
            set_ = VG_(OSetGen_Create)(0, nullptr, VG_(malloc), "heapscope", VG_(free));
        }
        Node* copy = new (VG_(OSetGen_AllocNode)(set_, sizeof(Node))) Node(node);
        VG_(OSetGen_Insert)(set_, copy);
        return copy;
    }

    void erase(Node* node) {
        VG_(OSetGen_FreeNode)(set_, VG_(OSetGen_Remove)(set_, node));
        if (VG_(OSetGen_Size)(set_) == 0) {
            VG_(OSetGen_Destroy)(set_);
            set_ = nullptr;
        }
    }

    bool empty() const { return set_ == nullptr; }

private:
    OSet* set_ = nullptr;
};

}  // namespace heapscope::tool
