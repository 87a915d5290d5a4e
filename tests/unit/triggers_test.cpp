#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "heapscope/recorder/triggers/unmatched_trigger.h"

namespace heapscope::recorder {
namespace {

const std::vector<std::string_view> program_functions{
    "main",
    "time_step",
    "time_step.cold",
    "one_step.constprop.0",
    "sim::Solver::advance(double)",
    "sim::Solver::advance(int) const",
    "sim::Solver::~Solver()",
    "non-virtual thunk to sim::Solver::advance(double)",
    "sim::Mesh::advance()",
    "void sim::Mesh::refine<float>(std::vector<float, std::allocator<float> >&)",
    "__model_MOD_scaled",
    "PMPI_Barrier",
};

std::string nearest_to(std::string_view pattern,
                       const std::vector<std::string_view>& functions = program_functions) {
    NearestNames nearest(pattern);
    for (const std::string_view function : functions) {
        nearest.offer(function);
    }
    return std::string(nearest.list().view());
}

TEST(NearestNames, CorrectTypos) {
    EXPECT_EQ(nearest_to("timestep"), "time_step");
    EXPECT_EQ(nearest_to("mian"), "main");
    EXPECT_EQ(nearest_to("TIME_STEP"), "time_step");
    EXPECT_EQ(nearest_to("model::scale"), "model::scaled");
    EXPECT_EQ(nearest_to("MPI_Barrier"), "PMPI_Barrier");
}

TEST(NearestNames, CorrectTheScopeAndTheParameters) {
    EXPECT_EQ(nearest_to("Solver::advance"), "sim::Solver::advance, sim::Mesh::advance");
    EXPECT_EQ(nearest_to("Mesh::advnce"), "sim::Mesh::advance, sim::Solver::advance");
    EXPECT_EQ(nearest_to("sim::Mesh::refine(int)"), "sim::Mesh::refine");
}

TEST(NearestNames, CompleteAPartOfAName) {
    EXPECT_EQ(nearest_to("step"), "one_step, time_step");
}

TEST(NearestNames, TakeGlobs) {
    EXPECT_EQ(nearest_to("Solvr::*"), "sim::Solver::advance, sim::Solver::~Solver");
    EXPECT_EQ(nearest_to("tmie_*"), "time_step");
}

TEST(NearestNames, AreNoneIfNothingIsNear) {
    EXPECT_EQ(nearest_to("checkpoint"), "");
    EXPECT_EQ(nearest_to("f"), "");
    EXPECT_EQ(nearest_to(""), "");
}

TEST(NearestNames, AreTheSameFewInAnyOrder) {
    EXPECT_EQ(nearest_to("step", {"step4", "step3", "step10", "step2", "step1"}),
              "step1, step2, step3");
    EXPECT_EQ(nearest_to("step", {"step1", "step2", "step1", "step10", "step3", "step4"}),
              "step1, step2, step3");
}

TEST(UnmatchedTriggers, SuggestNothingIfTheFunctionExists) {
    UnmatchedTrigger unmatched({Trigger::Action::stop, "time_step"});
    unmatched.offer("time_steps", "");
    EXPECT_NE(unmatched.never_matched().view().find("names: time_steps."), std::string::npos);
    unmatched.offer("time_step", "");
    unmatched.offer("main", "");
    EXPECT_EQ(unmatched.never_matched().view().find("time_steps"), std::string::npos);
}

TEST(Triggers, KnowAFunctionsOwnParts) {
    EXPECT_TRUE(is_part_of("f.cold.2", "f"));
    EXPECT_TRUE(is_part_of("f(int) [clone .cold]", "f(int)"));
    EXPECT_FALSE(is_part_of("f.part.0", "f"));
    EXPECT_FALSE(is_part_of("fill", "f"));
    EXPECT_FALSE(is_part_of("", ""));
}

}  // namespace
}  // namespace heapscope::recorder
