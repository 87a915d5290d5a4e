#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "heapscope/analysis/code/callers.h"
#include "heapscope/analysis/code/names.h"
#include "heapscope/analysis/code/roles.h"
#include "heapscope/analysis/code/runtime_code.h"
#include "heapscope/analysis/code/wrappers.h"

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
    EXPECT_TRUE(is_runtime({"", "", 0, "/usr/lib/aarch64-linux-gnu/ld-linux-aarch64.so.1"}));
    EXPECT_TRUE(is_runtime({"_start", "dl-start.S"}));

    EXPECT_FALSE(is_runtime({"push_back", "/home/me/stl_vector.h"}));
    EXPECT_FALSE(is_runtime({"table_add", "hashtable.h"}));
    EXPECT_FALSE(is_runtime({"Mesh::add(int)", "stl_vector.h"}));
    EXPECT_FALSE(is_runtime({"std::string join<int>(int)", "join.h"}));
    EXPECT_FALSE(is_runtime({"inflate", "", 0, "/usr/lib/libcrypto.so.3"}));
}

TEST(Wrappers, AreKnownByTheirNames) {
    for (const char* name :
         {"xmalloc", "xstrdup", "zmalloc_usable", "ztrycalloc", "g_malloc0", "g_try_realloc_n",
          "PetscMallocAlign", "CRYPTO_zalloc", "palloc0", "sqlite3_malloc64", "malloc_or_die",
          "util::aligned_malloc", "Node::operator new"}) {
        EXPECT_TRUE(is_wrapper_name(name)) << name;
    }
    for (const char* name : {"", "main", "reallocate_mesh", "malloc_particles", "allocate_grid",
                             "Mesh::allocate", "test_leaks_with_malloc", "dealloc", "AllocSetup"}) {
        EXPECT_FALSE(is_wrapper_name(name)) << name;
    }
}

/// The role of a function in `file` and `object`, in the program /home/ann/sim/build/sim.
Role role_of(const std::string& file, const std::string& object) {
    std::vector<Place> places{{"f", file, file.empty() ? 0U : 7U, object},
                              {"main", "/home/ann/sim/src/main.c", 3, "/home/ann/sim/build/sim"}};
    guess_roles(places);
    EXPECT_EQ(places.back().role, Role::own);
    return places.front().role;
}

TEST(OwnCode, IsTheProgramAndWhatIsBuiltWithIt) {
    const std::string program = "/home/ann/sim/build/sim";
    EXPECT_EQ(role_of("/home/ann/sim/src/mesh.c", program), Role::own);
    EXPECT_EQ(role_of("/home/ann/sim/include/mesh.h", program), Role::own);
    EXPECT_EQ(role_of("/home/ann/sim/lib/io.c", "/home/ann/sim/build/lib/libio.so"), Role::own);
    EXPECT_EQ(role_of("/home/ann/sim/lib/hdf5/writer.c", program), Role::own);

    EXPECT_EQ(role_of("/home/ann/sim/petsc/src/vec.c", program), Role::library);
    EXPECT_EQ(role_of("/home/ann/sim/conda/envs/x/include/grid.h", program), Role::library);
    EXPECT_EQ(role_of("", program), Role::library);
    EXPECT_EQ(role_of("/home/ann/sim/third_party/json/json.c", program), Role::library);
    EXPECT_EQ(role_of("/home/ann/sim/src/sqlite3.c", program), Role::library);
    EXPECT_EQ(role_of("/home/ann/sim/build/_deps/fmt-src/format.cc", program), Role::library);
    EXPECT_EQ(role_of("/home/ann/.local/include/grid/grid.h", program), Role::library);
    EXPECT_EQ(role_of("/home/ann/src/grid/grid.c", program), Role::library);
    EXPECT_EQ(role_of("/home/ann/src/grid/grid.c", "/home/ann/.local/lib/libgrid.so.1"),
              Role::library);
    EXPECT_EQ(role_of("./src/grid.c", "/usr/lib/x86_64-linux-gnu/libgrid.so.1"), Role::library);
    EXPECT_EQ(role_of("./src/grid.c", "/usr/lib/aarch64-linux-gnu/libgrid.so.1"), Role::library);
    EXPECT_EQ(role_of("/usr/include/eigen3/Eigen/Core", program), Role::runtime);
}

TEST(OwnCode, IsFoundWithoutTheProgramsOwnMain) {
    const auto roles = [](std::vector<Place> places) {
        guess_roles(places);
        return std::pair(places[0].role, places[1].role);
    };
    const std::pair own_and_library{Role::own, Role::library};
    EXPECT_EQ(roles({{"f", "/home/ann/sim/mesh.c", 3, "/tmp/b/test"},
                     {"main", "/usr/src/googletest/src/gtest_main.cc", 5, "/tmp/b/test"}}),
              own_and_library);
    EXPECT_EQ(
        roles({{"worker", "/home/ann/sim-1.2/pool.c", 3, "/home/ann/sim-1.2/sim"},
               {"parse", "/home/ann/sim-1.2/third_party/json.c", 5, "/home/ann/sim-1.2/sim"}}),
        own_and_library);
}

TEST(Callers, AlwaysIncludeTheCause) {
    std::mt19937 random(11);
    for (int round = 0; round < 2000; ++round) {
        StackIndex index;
        std::vector<PlaceId> ids(1 + random() % 12);
        for (PlaceId& id : ids) {
            const auto role = static_cast<Role>(random() % 4);
            const std::string name = std::to_string(random() % 4);
            id = index.add(Place{.function = name == "0" && role != Role::own ? "" : name,
                                 .line = static_cast<std::uint32_t>(role),
                                 .role = role});
        }
        const CallStack stack = index.call_stack(index.add(ids));
        const auto own = std::ranges::find(stack.places, Role::own, &Place::role);
        if (own != stack.places.end()) {
            ASSERT_EQ(&*own, &stack.cause_place());
        }
        const std::size_t most = random() % 4;
        const std::vector<std::size_t> shown = shown_callers(stack, stack.origin, most).levels;
        ASSERT_LE(shown.size(), std::max<std::size_t>(most, 1));
        ASSERT_TRUE(stack.cause == stack.origin || std::ranges::count(shown, stack.cause) == 1);
    }
}

}  // namespace
}  // namespace heapscope::analysis
