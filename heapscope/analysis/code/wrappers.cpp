#include "heapscope/analysis/code/wrappers.h"

#include <cctype>
#include <string>

#include "heapscope/analysis/code/word_list.h"

namespace heapscope::analysis {
namespace {

/// Allocators whose names do not follow the rule in `is_wrapper_name`.
const WordList known(
    "xalloc x2nrealloc g_slice_alloc* ngx_alloc ngx_palloc_* ngx_pnalloc apr_pcalloc "
    "MemoryContextAlloc* AllocSetAlloc* AllocSetRealloc AllocSetContextCreate* _PyObject_GC_* "
    "*llocator::allocate *llocator::do_allocate *::operator?new*");

/// Each may have a short prefix, as in `xmalloc` and `ztrycalloc`.
const WordList allocating_words(
    "*malloc *calloc *realloc *reallocarray *memalign *zalloc *palloc *strdup *strndup *memdup");
constexpr std::size_t longest_allocating_word = std::string_view("xreallocarray").size();

/// These say how a wrapper allocates, and not what for.
const WordList manner_words(
    "a n x or die abort try safe checked must raw align aligned array zero usable internal impl "
    "debug default extended base wrapper wrap blk reg seq fac arr");

/// `PetscMallocA` gives `petsc`, `malloc` and `a`. Digits only separate words.
std::vector<std::string> words_of(std::string_view name) {
    std::vector<std::string> words;
    unsigned char previous = ' ';
    for (const unsigned char c : name) {
        if (std::isalpha(c) != 0) {
            if (std::isalpha(previous) == 0 || (std::islower(previous) && std::isupper(c))) {
                words.emplace_back();
            }
            words.back() += static_cast<char>(std::tolower(c));
        }
        previous = c;
    }
    return words;
}

}  // namespace

// A wrapper's name consists of a word such as `malloc`, an optional project prefix, and any of the
// `manner_words`. So `reallocate_mesh` and `malloc_particles` are not wrappers.
bool is_wrapper_name(std::string_view name) {
    if (known.match(name)) {
        return true;
    }
    std::vector<std::string> words = words_of(without_first(name, name.rfind(':') + 1));
    std::erase_if(words, [](const std::string& word) { return manner_words.match(word); });
    if (words.empty() || words.back().size() > longest_allocating_word) {
        return false;
    }
    // `H5FL_reg_malloc` and `PyMem_Malloc` show that a project's name may read as two words.
    const bool has_short_prefix =
        words.size() <= 2 || (words.size() == 3 && words.front().size() <= 2);
    return has_short_prefix && allocating_words.match(words.back());
}

}  // namespace heapscope::analysis
