#include "heapscope/attach/file_broker.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace heapscope::attach {
namespace {

class FileBrokerTest : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_NE(mkdtemp(folder_.data()), nullptr);
        std::filesystem::create_directory(folder_ + "/heapscope.folder");
        std::ofstream(folder_ + "/notes") << "text";
        options_.base_folder = folder_;
    }
    void TearDown() override { std::filesystem::remove_all(folder_); }

    /// 0, or the errno value.
    int create(const std::string& name, bool must_be_new) const {
        const int file = FileBroker(options_).create(folder_ + '/' + name, must_be_new);
        return file >= 0 ? close(file) : -file;
    }

    std::string folder_ = testing::TempDir() + "broker-XXXXXX";
    protocol::Options options_;
};

TEST_F(FileBrokerTest, GivesOnlyNewFilesOfTheDefaultNames) {
    EXPECT_EQ(create("heapscope.7.hsp", true), 0);
    EXPECT_EQ(create("heapscope.7.hsp", true), EEXIST);
    EXPECT_EQ(create("heapscope.7.hsp", false), EACCES);
    EXPECT_EQ(create("notes", false), EACCES);
    EXPECT_EQ(create("other", true), EACCES);
    EXPECT_EQ(create("heapscope.folder/../other", true), EACCES);
}

TEST_F(FileBrokerTest, ReplacesOnlyANameThatWasGivenInFull) {
    options_.profile_file = "mine.hsp";
    options_.out_file = "not%p";
    EXPECT_EQ(create("mine.hsp", false), 0);
    EXPECT_EQ(create("mine.hsp", false), 0);
    EXPECT_EQ(create("mine.7.1.hsp", true), 0);
    EXPECT_EQ(create("not7", true), 0);
    EXPECT_EQ(create("notes", false), EACCES);
}

TEST_F(FileBrokerTest, FollowsNoLink) {
    options_.profile_file = "link";
    std::filesystem::create_symlink("notes", folder_ + "/link");
    EXPECT_EQ(create("link", false), ELOOP);
}

}  // namespace
}  // namespace heapscope::attach
