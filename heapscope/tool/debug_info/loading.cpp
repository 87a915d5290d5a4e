#include "heapscope/tool/debug_info/loading.h"

#include "heapscope/base/hash_index.h"
#include "heapscope/base/immortal.h"
#include "heapscope/tool/debug_info/elf_file.h"

namespace heapscope::tool::debug_info {

#if defined(HAVE_DEFERRED_DEBUG_INFO)
namespace {

constinit bool uses_debuginfod = false;
/// Whether a file lacks DWARF, by its device and inode.
constinit Immortal<WordMap<bool>> lacks_dwarf;

const NSegment* code_of(const DebugInfo* object) {
    const NSegment* code = VG_(am_find_nsegment)(VG_(DebugInfo_get_text_avma)(object));
    return code != nullptr && code->kind == SkFileC ? code : nullptr;
}

bool may_need_download(const DebugInfo* object) {
    const NSegment* code = code_of(object);
    if (code == nullptr) {
        return false;
    }
    const std::uint64_t file = mix_hash(code->dev, code->ino);
    if (const bool* known = lacks_dwarf->find(file)) {
        return *known;
    }
    const OpenImage opened(VG_(DebugInfo_get_filename)(object));
    return (*lacks_dwarf)[file] = !ElfFile(opened.image()).has_debug_section("info");
}

}  // namespace

void start_loading() {
    const HChar* servers = VG_(getenv)("DEBUGINFOD_URLS");
    uses_debuginfod = VG_(clo_enable_debuginfod) != 0 && servers != nullptr && *servers != '\0';
    lacks_dwarf.create();
}

void load_new_objects() {
    // debuginfod is turned off meanwhile, because the core would query it even for an object that
    // has its own DWARF.
    const Bool was_enabled = std::exchange(VG_(clo_enable_debuginfod), Bool{False});
    for (const DebugInfo* object = nullptr; (object = VG_(next_DebugInfo)(object)) != nullptr;) {
        if (!uses_debuginfod || !may_need_download(object)) {
            VG_(di_load_di)(const_cast<DebugInfo*>(object));
        }
    }
    VG_(clo_enable_debuginfod) = was_enabled;
}

void load_object(DebugInfo* object) {
    VG_(di_load_di)(object);
}

bool has_lost_file(const DebugInfo* object) {
    const NSegment* code = uses_debuginfod ? code_of(object) : nullptr;
    vg_stat status{};
    return code != nullptr &&
           (sr_isError(VG_(stat)(VG_(DebugInfo_get_filename)(object), &status)) != 0 ||
            status.ino != code->ino);
}
#else
void start_loading() {}
void load_new_objects() {}
void load_object(DebugInfo* /*object*/) {}

bool has_lost_file(const DebugInfo* /*object*/) {
    return false;
}
#endif

}  // namespace heapscope::tool::debug_info
