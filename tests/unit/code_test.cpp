#include <gtest/gtest.h>

#include "heapscope/analysis/code/names.h"
#include "heapscope/analysis/code/runtime_code.h"

namespace heapscope::analysis {
namespace {

bool is_runtime(const Place& place) {
    return is_runtime_code(place, short_name(place.function));
}

TEST(Names, LoseWhatMakesThemLong) {
    for (const auto& [full, expected] : std::initializer_list<std::pair<const char*, const char*>>{
             {"main", "main"},
             {"f.constprop.0", "f"},
             {"fopen@@GLIBC_2.2.5", "fopen"},
             {"Mesh::refine(int) const [clone .cold]", "Mesh::refine"},
             {"void std::vector<int, std::allocator<int> >::_M_insert<int const&>(int const&)",
              "std::vector::_M_insert"},
             {"std::__cxx11::basic_string<char>::append(char const*)", "std::basic_string::append"},
             {"std::pair<int, int> const& pick<int>(int)", "pick"},
             {"(anonymous namespace)::Cache::add[abi:cxx11](int) &&", "Cache::add"},
             {"run()::{lambda(int)#1}::operator()(int) const", "run::{lambda#1}::operator()"},
             {"std::ostream& std::operator<< <char>(std::ostream&, char)", "std::operator<<"},
             {"Grid::operator[](unsigned long)", "Grid::operator[]"},
             {"Ptr<int>::operator->() const", "Ptr::operator->"},
             {"operator new[](unsigned long)", "operator new[]"},
             {"operators::add(int)", "operators::add"},
             {"std::enable_if<(2>1), int>::type make<2>()", "make"},
             {"A::{unnamed type#1}::f()", "A::{unnamed type#1}::f"},
             {"non-virtual thunk to Grid<int>::~Grid()", "Grid::~Grid"},
             {"f.cold", "f"},
             {"app.coldstart", "app.coldstart"},
             {"@bad {} %s", "@bad {} %s"},
             {"me@home (a b)", "me@home (a b)"},
             {"=1+1, [u](v)", "=1+1, [u](v)"},
             {"main.(*Server).run", "main.(*Server).run"},
             {"-[View draw:]", "-[View draw:]"},
             {"<T as Trait>::f", "Trait::f"},
             {"(below main)", "(below main)"},
             {"broken<int(", "broken<int("}}) {
        EXPECT_EQ(short_name(full), expected);
    }
}

TEST(RuntimeCode, IsKnownByNameFileOrObject) {
    EXPECT_TRUE(is_runtime({"push_back", "/usr/include/c++/12/bits/stl_vector.h"}));
    EXPECT_TRUE(is_runtime({"push_back", "/opt/gcc/include/c++/14/bits/stl_vector.h"}));
    EXPECT_TRUE(is_runtime({"push_back", "stl_vector.h"}));
    EXPECT_TRUE(is_runtime({"allocate", "allocator.h"}));
    EXPECT_TRUE(is_runtime({"int* std::make<int>()", "", 0, "/opt/sim"}));
    EXPECT_TRUE(is_runtime({"strdup", "strdup.c"}));
    EXPECT_TRUE(is_runtime({"", "", 0, "/lib/x86_64-linux-gnu/libc.so.6"}));

    EXPECT_FALSE(is_runtime({"push_back", "/home/me/stl_vector.h"}));
    EXPECT_FALSE(is_runtime({"table_add", "hashtable.h"}));
    EXPECT_FALSE(is_runtime({"Mesh::add(int)", "stl_vector.h"}));
    EXPECT_FALSE(is_runtime({"std::string join<int>(int)", "join.h"}));
    EXPECT_FALSE(is_runtime({"inflate", "", 0, "/usr/lib/libcrypto.so.3"}));
}

}  // namespace
}  // namespace heapscope::analysis
