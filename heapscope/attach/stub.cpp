#include "heapscope/attach/stub.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cstring>

// This code is only copied into the target and never runs here, so it is in .rodata. The offsets
// must match `Data` and `Detour` below.
asm(R"(
    .pushsection .rodata
    .set .Ldata, heapscope_stub + 4096
    .set .Lerrno_location, .Ldata
    .set .Lregister_atfork, .Ldata + 8
    .set .Lpthread_create, .Ldata + 16
    .set .Lpthread_join, .Ldata + 24
    .set .Lpthread_self, .Ldata + 32
    .set .Lpthread_detach, .Ldata + 40
    .set .Lattr_init, .Ldata + 48
    .set .Lattr_setstacksize, .Ldata + 56
    .set .Ldlopen, .Ldata + 64
    .set .Ldlsym, .Ldata + 72
    .set .Ldlerror, .Ldata + 80
    .set .Lstack_bytes, .Ldata + 88
    .set .Lentry_point, .Ldata + 96
    .set .Llibrary, .Ldata + 128
    .set .Lloading_error, .Ldata + 2176
    .set .Lthread_error, .Ldata + 3200
    .set .Lfork_wait_ms, .Ldata + 3208
    .set .Lis_registered, .Ldata + 3212
    .set .Lrequest, .Ldata + 3216
    .set .Lforwarded, .Lrequest + 24

    .balign 8
heapscope_stub:

# On the borrowed thread, which keeps its errno.
heapscope_stub_start_thread:
    push %rbx
    push %rbp
    push %rax
    call *.Lerrno_location(%rip)
    mov %rax, %rbx
    mov (%rax), %ebp
    lea .Lattach(%rip), %rdi
    call .Lcreate_thread
    mov %ebp, (%rbx)
    pop %rax
    pop %rbp
    pop %rbx
    ret

# Takes the thread's function. Gives its id, or 0. The stack has the attributes, the id and the
# function.
.Lcreate_thread:
    sub $88, %rsp
    mov %rdi, 72(%rsp)
    mov %rsp, %rdi
    call *.Lattr_init(%rip)
    mov %rsp, %rdi
    mov .Lstack_bytes(%rip), %rsi
    call *.Lattr_setstacksize(%rip)
    lea 64(%rsp), %rdi
    mov %rsp, %rsi
    mov 72(%rsp), %rdx
    xor %ecx, %ecx
    call *.Lpthread_create(%rip)
    mov %eax, %edx
    mov 64(%rsp), %rax
    test %edx, %edx
    jz 1f
    mov %edx, .Lthread_error(%rip)
    xor %eax, %eax
1:  add $88, %rsp
    ret

# The new thread. It has another load the library, and then calls the entry point.
.Lattach:
    endbr64
    push $0
    call *.Lpthread_self(%rip)
    mov %rax, %rdi
    call *.Lpthread_detach(%rip)
    movl $1000, .Lfork_wait_ms(%rip)
    lock btsl $0, .Lis_registered(%rip)
    jc 1f
    lea heapscope_stub_before_fork(%rip), %rdi
    lea heapscope_stub_in_parent(%rip), %rsi
    lea heapscope_stub_in_child(%rip), %rdx
    xor %ecx, %ecx
    call *.Lregister_atfork(%rip)
1:  lea .Lload(%rip), %rdi
    call .Lcreate_thread
    test %rax, %rax
    jz 2f
    mov %rax, %rdi
    mov %rsp, %rsi
    call *.Lpthread_join(%rip)
    cmpq $0, (%rsp)
    je 2f
    lea .Lrequest(%rip), %rdi
    call *(%rsp)
2:  movl $0, .Lfork_wait_ms(%rip)
    pop %rax
    xor %eax, %eax
    ret

# Gives the entry point, or 0. This thread gets an empty table of descriptors of its own, so that
# the loader takes no number that the program is about to use.
.Lload:
    endbr64
    push %rax
    xor %edi, %edi
    mov $-1, %esi
    mov $2, %edx                            # CLOSE_RANGE_UNSHARE
    mov $436, %eax                          # close_range
    syscall
    lea .Llibrary(%rip), %rdi
    mov $0x1002, %esi                       # RTLD_NOW | RTLD_NODELETE
    call *.Ldlopen(%rip)
    test %rax, %rax
    jz 1f
    mov %rax, %rdi
    lea .Lentry_point(%rip), %rsi
    call *.Ldlsym(%rip)
    test %rax, %rax
    jnz 4f
1:  call *.Ldlerror(%rip)
    lea .Lloading_error(%rip), %rdi
    xor %ecx, %ecx
2:  mov (%rax,%rcx), %dl
    mov %dl, (%rdi,%rcx)
    inc %ecx
    test %dl, %dl
    jz 3f
    cmp $1023, %ecx
    jb 2b
3:  xor %eax, %eax
4:  pop %rdx
    ret

# The fork handlers. The first waits for the library's, a millisecond at a time.
heapscope_stub_before_fork:
    endbr64
1:  mov .Lforwarded(%rip), %rax
    test %rax, %rax
    jnz 2f
    cmpl $0, .Lfork_wait_ms(%rip)
    jle 2f
    decl .Lfork_wait_ms(%rip)
    lea .Lmillisecond(%rip), %rdi
    xor %esi, %esi
    mov $35, %eax                           # nanosleep
    syscall
    jmp 1b
heapscope_stub_in_parent:
    endbr64
    mov .Lforwarded + 8(%rip), %rax
    jmp 2f
heapscope_stub_in_child:
    endbr64
    mov .Lforwarded + 16(%rip), %rax
2:  test %rax, %rax
    jz 3f
    jmp *%rax
3:  ret

# With the arguments of a system call, and the stack pointer at a Detour.
heapscope_stub_finish_transfer:
    syscall
    xor %ecx, %ecx
    test %rax, %rax
    cmovs %rcx, %rax
    add (%rsp), %rax
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    mov 24(%rsp), %rcx
    mov 32(%rsp), %rsp
    notrack jmp *%rcx

    .balign 8
.Lmillisecond:
    .quad 0, 1000000
heapscope_stub_end:
    .popsection
)");

extern "C" {
[[gnu::visibility("hidden")]] extern const char heapscope_stub[], heapscope_stub_end[],
    heapscope_stub_start_thread[], heapscope_stub_before_fork[], heapscope_stub_in_parent[],
    heapscope_stub_in_child[], heapscope_stub_finish_transfer[];
}

namespace heapscope::attach {
namespace {

constexpr std::size_t page_bytes = 4096;

constexpr std::array function_names{"__errno_location",
                                    "__register_atfork",
                                    "pthread_create",
                                    "pthread_join",
                                    "pthread_self",
                                    "pthread_detach",
                                    "pthread_attr_init",
                                    "pthread_attr_setstacksize",
                                    "dlopen",
                                    "dlsym",
                                    "dlerror"};

/// The new threads' stack, not counting the thread-local variables that the C library takes from
/// it.
constexpr std::size_t usable_stack_bytes = 1 << 20;

/// What each attach writes anew.
struct Parameters {
    std::array<std::uintptr_t, function_names.size()> functions;
    std::size_t stack_bytes;
    std::array<char, 32> entry_point;
    std::array<char, 2048> library;
    std::array<char, 1024> loading_error;
    std::int32_t thread_error;
};

struct Data {
    Parameters parameters;
    std::int32_t fork_wait_ms;
    std::int32_t is_registered;
    protocol::AttachRequest request;
};
static_assert(offsetof(Parameters, library) == 128 && offsetof(Parameters, thread_error) == 3200 &&
              offsetof(Data, request) == 3216 && offsetof(Data, request.forwarded) == 3216 + 24 &&
              sizeof(Data) <= page_bytes && sizeof(pthread_attr_t) <= 64);

/// The state of an interrupted transfer, on the thread's stack. The remaining `iovec`s follow it.
struct Detour {
    std::uint64_t moved_bytes;
    std::uint64_t rsi;
    std::uint64_t rdx;
    std::uint64_t rip;
    std::uint64_t rsp;
    msghdr message;
};

std::string_view stub_code() {
    return {heapscope_stub, reinterpret_cast<std::uintptr_t>(heapscope_stub_end) -
                                reinterpret_cast<std::uintptr_t>(heapscope_stub)};
}

std::uintptr_t map_pages(BorrowedThread& thread, std::uintptr_t at, std::size_t bytes,
                         unsigned protection) {
    const unsigned flags = MAP_PRIVATE | MAP_ANONYMOUS | (at != 0 ? MAP_FIXED : 0);
    const long result =
        thread.system_call(SYS_mmap, {at, bytes, protection, flags, UINTPTR_MAX, 0});
    if (result < 0) {
        throw std::runtime_error(fmt::format("it cannot map a page of code: {}",
                                             std::strerror(static_cast<int>(-result))));
    }
    return static_cast<std::uintptr_t>(result);
}

}  // namespace

std::optional<Stub> Stub::find(const Target& target) {
    std::string found(stub_code().size(), '\0');
    for (const Mapping& mapping : target.mappings()) {
        // The kernel may have joined it with a neighbour below.
        const std::uintptr_t page = mapping.range.end - page_bytes;
        if (mapping.permissions == "r-xp" && mapping.path.empty() &&
            target.read(page, found.data(), found.size()) && found == stub_code()) {
            return Stub(target, page);
        }
    }
    return std::nullopt;
}

// No page is ever writable and executable, or becomes executable, which a policy may forbid.
Stub Stub::add(const Target& target, BorrowedThread& thread) {
    const std::uintptr_t code = map_pages(thread, 0, 2 * page_bytes, PROT_READ | PROT_EXEC);
    map_pages(thread, code + page_bytes, page_bytes, PROT_READ | PROT_WRITE);
    thread.write_code(code, stub_code());
    return {target, code};
}

std::uintptr_t Stub::address_of(const char* label) const {
    return code_ + reinterpret_cast<std::uintptr_t>(label) -
           reinterpret_cast<std::uintptr_t>(heapscope_stub);
}

std::uintptr_t Stub::data_at(std::size_t offset) const {
    return code_ + page_bytes + offset;
}

void Stub::start_loading(BorrowedThread& thread, const ProcessImage& image,
                         const std::string& library,
                         const protocol::CommandAddress& command) const {
    Parameters parameters{.stack_bytes = usable_stack_bytes + image.thread_local_bytes()};
    std::ranges::transform(function_names, parameters.functions.begin(),
                           [&](const char* name) { return image.c_function(name); });
    if (std::ranges::count(parameters.functions, 0) != 0 ||
        library.size() >= parameters.library.size()) {
        throw std::runtime_error("its C library lacks a function that loading " + library +
                                 " needs");
    }
    std::ranges::copy(std::string_view(protocol::attach_entry_point),
                      parameters.entry_point.begin());
    std::ranges::copy(library, parameters.library.begin());
    target_->write(data_at(0), &parameters, sizeof parameters);

    // The library's handlers, which lie between these two parts, stay as they are.
    const std::array handlers{address_of(heapscope_stub_before_fork),
                              address_of(heapscope_stub_in_parent),
                              address_of(heapscope_stub_in_child)};
    target_->write(data_at(offsetof(Data, request.registered)), &handlers, sizeof handlers);
    target_->write(data_at(offsetof(Data, request.command)), &command, sizeof command);

    thread.call(address_of(heapscope_stub_start_thread));
}

std::string Stub::loading_error() const {
    Parameters parameters{};
    target_->read(data_at(0), &parameters, sizeof parameters);
    parameters.loading_error.back() = '\0';
    if (parameters.thread_error != 0) {
        return fmt::format("it cannot start a thread: {}", std::strerror(parameters.thread_error));
    }
    const std::string error = parameters.loading_error.data();
    return error.empty() ? "" : "it cannot load heapscope's library: " + error;
}

std::size_t Stub::room_for(const native::Transfer& rest) {
    return sizeof(Detour) + rest.pieces.size() * sizeof(iovec) + alignof(Detour);
}

void Stub::finish_transfer(const native::Transfer& rest, user_regs_struct& registers) const {
    const std::uintptr_t at =
        (registers.rsp - red_zone_bytes - room_for(rest)) / alignof(Detour) * alignof(Detour) +
        alignof(Detour);
    const std::uintptr_t pieces = at + sizeof(Detour);
    const Detour detour{
        registers.rax,
        registers.rsi,
        registers.rdx,
        registers.rip,
        registers.rsp,
        {.msg_iov = reinterpret_cast<iovec*>(pieces), .msg_iovlen = rest.pieces.size()}};
    target_->write(at, &detour, sizeof detour);
    target_->write(pieces, rest.pieces.data(), rest.pieces.size() * sizeof(iovec));
    const bool is_plain = rest.number == SYS_writev;
    registers.rsi = is_plain ? pieces : at + offsetof(Detour, message);
    registers.rdx = is_plain ? rest.pieces.size() : rest.flags;
    registers.rax = static_cast<std::uint64_t>(rest.number);
    registers.orig_rax = UINT64_MAX;
    registers.rsp = at;
    registers.rip = address_of(heapscope_stub_finish_transfer);
}

}  // namespace heapscope::attach
