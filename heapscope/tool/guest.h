// The program's registers by their roles, on the platforms where the tool works on them directly.
#pragma once

#include "heapscope/tool/valgrind.h"

#if defined(VGP_amd64_linux) || defined(VGP_arm64_linux)
#define HS_KNOWS_GUEST 1

namespace heapscope::tool::guest {

// Each is an offset in VEX's guest state. A client request has its address in `request`, and gets
// its `result`. It may destroy both.
#if defined(VGA_amd64)
inline constexpr Int instruction = offsetof(VexGuestAMD64State, guest_RIP);
inline constexpr Int stack_pointer = offsetof(VexGuestAMD64State, guest_RSP);
inline constexpr Int frame_pointer = offsetof(VexGuestAMD64State, guest_RBP);
inline constexpr Int first_argument = offsetof(VexGuestAMD64State, guest_RDI);
inline constexpr Int second_argument = offsetof(VexGuestAMD64State, guest_RSI);
inline constexpr Int request = offsetof(VexGuestAMD64State, guest_RAX);
inline constexpr Int result = offsetof(VexGuestAMD64State, guest_RDX);
/// The least by which the stack pointer can move.
inline constexpr Addr stack_step = 8;
#else
inline constexpr Int instruction = offsetof(VexGuestARM64State, guest_PC);
inline constexpr Int stack_pointer = offsetof(VexGuestARM64State, guest_XSP);
inline constexpr Int frame_pointer = offsetof(VexGuestARM64State, guest_X29);
inline constexpr Int link_register = offsetof(VexGuestARM64State, guest_X30);
inline constexpr Int first_argument = offsetof(VexGuestARM64State, guest_X0);
inline constexpr Int second_argument = offsetof(VexGuestARM64State, guest_X1);
inline constexpr Int request = offsetof(VexGuestARM64State, guest_X4);
inline constexpr Int result = offsetof(VexGuestARM64State, guest_X3);
inline constexpr Addr stack_step = 16;
#endif

}  // namespace heapscope::tool::guest

#else
#define HS_KNOWS_GUEST 0
#endif
