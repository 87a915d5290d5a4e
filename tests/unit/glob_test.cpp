#include "heapscope/base/glob.h"

#include <gtest/gtest.h>

namespace heapscope {
namespace {

TEST(Glob, StarsAndQuestionMarks) {
    EXPECT_TRUE(glob_matches("a*c?", "abcbcd"));
    EXPECT_TRUE(glob_matches("*", ""));
    EXPECT_TRUE(glob_matches("operator new[]*", "operator new[](unsigned long)"));
    EXPECT_FALSE(glob_matches("a*c", "abcd"));
    EXPECT_FALSE(glob_matches("?", ""));
}

TEST(FunctionName, MatchesWithOrWithoutWhatTheCompilerAdds) {
    EXPECT_TRUE(function_matches("A::run", "A::run(int) const"));
    EXPECT_TRUE(function_matches("A::run(int)", "A::run(int) [clone .isra.0]"));
    EXPECT_TRUE(function_matches("xmalloc", "xmalloc.constprop.0"));
    EXPECT_TRUE(function_matches("label", "label[abi:cxx11](int)"));
    EXPECT_TRUE(function_matches("make<int>", "std::pair<int, int> make<int>(int)"));
    EXPECT_TRUE(function_matches("A::operator()", "A::operator()(int)"));
    EXPECT_TRUE(function_matches("(anonymous namespace)::f", "(anonymous namespace)::f()"));
    EXPECT_TRUE(function_matches("f(*)", "f(char, int)"));
    EXPECT_TRUE(function_matches("f(char*)", "f(char*)"));
}

TEST(FunctionName, MatchesAsTheReportsPrintIt) {
    for (const auto& [pattern, name] : {std::pair{"wrap", "int* wrap<int>(unsigned long)"},
                                        {"Sim::step", "Sim<double>::step()"},
                                        {"f", "(anonymous namespace)::f() [clone .isra.0]"},
                                        {"label(int)", "label[abi:cxx11](int)"},
                                        {"model::scaled", "__model_MOD_scaled"},
                                        {"model::*", "__model_MOD_scaled.constprop.0"}}) {
        EXPECT_TRUE(function_matches(pattern, name)) << name;
    }
}

TEST(FunctionName, DoesNotMatchItsNeighbours) {
    EXPECT_FALSE(function_matches("run", "A::run(int)"));
    EXPECT_FALSE(function_matches("A::run(long)", "A::run(int)"));
    EXPECT_FALSE(function_matches("f(char*)", "f(char, int)"));
    EXPECT_FALSE(function_matches("new", "operator new(unsigned long)"));
}

TEST(Address, MatchesAsTheReportsPrintIt) {
    for (const char* pattern : {"0x11a8", "0x000011A8", "0x11a8 (in libz.so)",
                                "0x11a8 (in libz.so.1.2)", "0x11a8 (in /lib/libz.so.1.2)"}) {
        EXPECT_TRUE(address_matches(pattern, 0x11a8, "/lib/libz.so.1.2")) << pattern;
    }
    EXPECT_TRUE(address_matches("0x11a8 (in my (old) prog)", 0x11a8, "my (old) prog"));
}

TEST(Address, DoesNotMatchAnotherAddressOrObject) {
    for (const char* pattern : {"0x11a9", "11a8", "0x11a8g", "0x100000000000011a8", "*",
                                "0x11a8 (in libz)", "0x11a8 (in libz.so", "0x11a8 (in )"}) {
        EXPECT_FALSE(address_matches(pattern, 0x11a8, "/lib/libz.so.1.2")) << pattern;
    }
    EXPECT_FALSE(address_matches("0x", 0, "prog"));
    EXPECT_FALSE(address_matches("0x11a8 (in python3)", 0x11a8, "python3.11"));
}

}  // namespace
}  // namespace heapscope
