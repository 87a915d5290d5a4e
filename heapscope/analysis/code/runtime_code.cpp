#include "heapscope/analysis/code/runtime_code.h"

#include "heapscope/analysis/code/word_list.h"

namespace heapscope::analysis {
namespace {

const WordList objects(
    "libc.so* libc-2.* libc.musl* ld-linux* ld-2.* ld-musl* ld64.so* ld.so* libm.so* libm-2.* "
    "libdl.so* libdl-2.* libpthread.so* libpthread-2.* librt.so* libresolv* libnss_* libstdc++.so* "
    "libc++.so* libc++abi.so* libgcc_s.so* libgfortran.so* libquadmath.so* libgomp.so* libomp.so* "
    "libiomp5.so* libifcore* libflang*.so* vgpreload_* libheapscope*");

const WordList folders(
    "/usr/include/* /usr/lib/gcc/* /usr/lib64/gcc/* /usr/lib/llvm* /usr/lib/clang/* "
    "*/include/c++/* */libstdc++-v3/* */libgfortran/* */sysdeps/* /rustc/* /rust/deps/* "
    "*/rustlib/src/* */rustc-*/library/* */hashbrown-*/src/* */vendor/hashbrown*/src/*");

const WordList functions(
    "std::* __gnu_cxx::* __gnu_debug::* __cxxabiv1::* __cxa_* _gfortran_* _gfortrani_* GOMP_* "
    "__kmp* __rust_* __rdl_* __rustc::* _IO_* _dl_* __libc_* "
    "__GI_* _nl_*");

/// A C++ program may have such namespaces, but its names come with parameters.
const WordList rust_functions("alloc::*::* core::*::* hashbrown::*");

/// Where a file has no folder, these are taken for the C++ library's.
const WordList bare_headers(
    "stl_algo.h stl_algobase.h stl_bvector.h stl_construct.h stl_deque.h stl_function.h stl_heap.h "
    "stl_iterator.h stl_list.h stl_map.h stl_multimap.h stl_multiset.h stl_pair.h stl_queue.h "
    "stl_set.h stl_stack.h stl_tempbuf.h stl_tree.h stl_uninitialized.h stl_vector.h *.tcc "
    "new_allocator.h alloc_traits.h allocated_ptr.h basic_string.h hashtable_policy.h "
    "unordered_map.h unordered_set.h forward_list.h shared_ptr.h shared_ptr_base.h unique_ptr.h "
    "std_function.h std_thread.h invoke.h uses_allocator.h uses_allocator_args.h ranges_*.h "
    "valarray_array.h fs_path.h __* any array deque fstream functional future list map memory "
    "memory_resource new optional ostream set sstream string thread tuple unordered_map "
    "unordered_set valarray variant vector");

/// Programs have headers of these names too, so the function must be one of the library's.
const WordList common_headers("allocator.h hashtable.h");
const WordList common_header_functions(
    "allocate _M_* _Hashtable* _Scoped_node insert emplace rehash reserve operator=");

/// The C library's sources that allocate or map pages for a caller, as its debug information names
/// them.
const WordList bare_sources(
    "strdup.c strndup.c wcsdup.c asprintf.c vasprintf.c asprintf_chk.c vasprintf_chk.c "
    "iogetdelim.c getline.c reallocarray.c filedoalloc.c genops.c iofopen.c iofdopen.c ioputs.c "
    "iofwrite.c iofread.c iofgets.c iopopen.c libioP.h memstream.c vfprintf-internal.c "
    "vfprintf-process-arg.c printf_chk.c fprintf_chk.c opendir.c scandir-tail.c setenv.c "
    "allocatestack.c pthread_create.c rtld-malloc.h rtld.c dl-*.c dlerror.c dlopen.c tzset.c "
    "tzfile.c msort.c clone.S clone3.S mmap64.c dl-*.h dl-*.S syscall-template.S");

/// More of the C library, as FUNCTION:FILE, since either name alone could be a program's.
const WordList bare_source_functions(
    "printf:printf.c fprintf:fprintf.c realpath*:canonicalize.c getcwd:getcwd.c "
    "setlocale:setlocale.c *brk:brk.c *sbrk:sbrk.c *morecore:morecore.c *mremap:mremap.c "
    "*mmap:mmap.c sysmalloc*:malloc.c _int_*:malloc.c _mid_memalign:malloc.c tcache_*:malloc.c "
    "mremap_chunk:malloc.c malloc:malloc.c calloc:malloc.c realloc:malloc.c *memalign:malloc.c "
    "aligned_alloc:malloc.c *_heap:arena.c _int_new_arena:arena.c arena_get*:arena.c");

bool is_runtime_file(const Place& place, std::string_view function) {
    const std::string_view file = place.file;
    if (file.find('/') != std::string_view::npos) {
        return folders.match(file);
    }
    // Without inline information, the program's own function appears at a header's line.
    if (function.find("::") != std::string_view::npos) {
        return rust_functions.match(function) &&
               (file.empty() ? without_parameters(place.function) == place.function
                             : file.ends_with(".rs"));
    }
    return bare_headers.match(file) || bare_sources.match(file) ||
           (common_headers.match(file) && common_header_functions.match(function)) ||
           bare_source_functions.match(std::string(function) + ":" + place.file);
}

}  // namespace

bool is_runtime_code(const Place& place, std::string_view function) {
    return objects.match(base_name(place.object)) || functions.match(function) ||
           function.starts_with("operator new") || is_runtime_file(place, function);
}

}  // namespace heapscope::analysis
