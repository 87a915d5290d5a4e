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
                                        {"label(int)", "label[abi:cxx11](int)"}}) {
        EXPECT_TRUE(function_matches(pattern, name)) << name;
    }
}

TEST(FunctionName, DoesNotMatchItsNeighbours) {
    EXPECT_FALSE(function_matches("run", "A::run(int)"));
    EXPECT_FALSE(function_matches("A::run(long)", "A::run(int)"));
    EXPECT_FALSE(function_matches("f(char*)", "f(char, int)"));
    EXPECT_FALSE(function_matches("new", "operator new(unsigned long)"));
}

}  // namespace
}  // namespace heapscope
