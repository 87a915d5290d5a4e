#include "heapscope/native/counting/readers_gate.h"

#include <gtest/gtest.h>

namespace heapscope::native {
namespace {

TEST(ReadersGate, TurnsReadersAwayWhileClosed) {
    ReadersGate gate;
    ASSERT_TRUE(gate.close());
    EXPECT_FALSE(gate.try_enter());
    gate.open();
    EXPECT_TRUE(gate.try_enter());
}

TEST(ReadersGate, GivesUpOnAReaderThatStaysInside) {
    ReadersGate gate;
    ASSERT_TRUE(gate.try_enter());
    EXPECT_FALSE(gate.close(1000));
    gate.leave();
    EXPECT_TRUE(gate.close(1000));
}

}  // namespace
}  // namespace heapscope::native
