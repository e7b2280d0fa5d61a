#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include <polychrome/io/output_file.hpp>

#include "../../src/apps/signals.hpp"
#include "folder_test.hpp"

namespace polychrome::io {
namespace {

using Names = std::set<std::string>;

class Output : public FolderTest {
 protected:
  Names names() const {
    Names found;
    for (const auto& entry : fs::directory_iterator(folder)) found.insert(entry.path().filename());
    return found;
  }

  /// The signal, or 0, that ends a child which gets `number` while it writes a draft of a.mtx.
  int death_while_writing(int number, Draft::Naming naming,
                          void (*inherited)(int) = SIG_DFL) const {
    const pid_t child = fork();
    if (child == 0) {
      const rlimit no_core{};
      setrlimit(RLIMIT_CORE, &no_core);
      std::signal(number, inherited);
      apps::remove_drafts_on_signals();
      Draft draft(folder / "a.mtx", naming);
      if (write(draft.descriptor(), "new", 3) == 3) std::raise(number);
      draft.commit();
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  }
};

TEST_F(Output, AnExistingFileSurvivesUntilTheNewOneIsWhole) {
  const fs::path path = saved("old");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path, folder / "link");
  OutputFile(path).write("abandoned");
  EXPECT_EQ(bytes_in(path), "old");
  OutputFile file(folder / "link");
  file.write("new");
  file.commit();
  EXPECT_EQ(bytes_in(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
}

TEST_F(Output, ChecksAnOutputAndLeavesNoTrace) {
  const fs::path path = saved("old");
  for (const fs::path& good : {path, folder / "new", fs::path("/dev/null")}) check_writable(good);
  for (const fs::path& bad : {folder, folder / "absent/new", folder / "new/", path / "new",
                              folder / std::string(300, 'x'), fs::path()}) {
    EXPECT_THROW(check_writable(bad), Error) << bad;
  }
  EXPECT_EQ(bytes_in(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(Output, KnowsOneFileByTwoNames) {
  const fs::path path = saved("old");
  fs::create_hard_link(path, folder / "twin");
  fs::create_directory_symlink(folder, folder / "here");
  EXPECT_TRUE(same_file(path, folder / "twin"));
  EXPECT_TRUE(same_file(folder / "new", folder / "here/new"));
  EXPECT_TRUE(same_file("not-there", "./not-there"));
  EXPECT_FALSE(same_file(path, folder / "new"));
  EXPECT_FALSE(same_file(folder / "new", folder / "../new"));
  EXPECT_FALSE(same_file("/dev/null", "/dev/null"));
}

TEST_F(Output, WritesThroughDanglingLinksAndRefusesLoops) {
  fs::create_directory(folder / "deep");
  fs::create_symlink("deep/second", folder / "first");
  fs::create_symlink("../end", folder / "deep/second");
  fs::create_symlink("loop", folder / "loop");
  fs::create_symlink("absent/end", folder / "lost");
  EXPECT_TRUE(same_file(folder / "first", folder / "end"));
  EXPECT_TRUE(same_file(folder / "deep/second", folder / "first"));
  EXPECT_FALSE(same_file(folder / "loop", folder / "first"));
  write_text(folder / "first", "new");
  EXPECT_EQ(bytes_in(folder / "end"), "new");
  for (const char* bad : {"loop", "lost"}) EXPECT_THROW(write_text(folder / bad, "new"), Error);
  for (const char* link : {"first", "deep/second", "loop", "lost"})
    EXPECT_TRUE(fs::is_symlink(folder / link)) << link;
}

TEST_F(Output, AHiddenDraftGoesWhenItIsDroppedOrCommitted) {
  // More than remove_drafts() can list at once, so each must give its place back.
  for (int round = 0; round < 100; ++round) {
    const Draft dropped(folder / "a.mtx", Draft::Naming::hidden);
    ASSERT_EQ(names().size(), 1);
  }
  const Draft removed(folder / "b.mtx", Draft::Naming::hidden);
  remove_drafts();
  Draft(folder / "a.mtx", Draft::Naming::hidden).commit();
  EXPECT_EQ(names(), Names{"a.mtx"});
}

TEST_F(Output, ASignalLeavesTheOldFileAndNoDraft) {
  const fs::path path = saved("old");
  for (const auto naming : {Draft::Naming::unnamed, Draft::Naming::hidden}) {
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU}) {
      EXPECT_EQ(death_while_writing(number, naming), number);
      EXPECT_EQ(names(), Names{"a.mtx"}) << number;
      EXPECT_EQ(bytes_in(path), "old");
    }
  }
}

TEST_F(Output, AnIgnoredSignalStaysIgnored) {
  EXPECT_EQ(death_while_writing(SIGHUP, Draft::Naming::hidden, SIG_IGN), 0);
  EXPECT_EQ(bytes_in(folder / "a.mtx"), "new");
}

TEST_F(Output, AnUnnamedDraftNeedsNoHandler) {
  const int probe = open(folder.c_str(), O_TMPFILE | O_WRONLY, S_IRWXU);
  if (probe < 0) GTEST_SKIP() << "This file system has no unnamed files";
  close(probe);
  EXPECT_EQ(death_while_writing(SIGKILL, Draft::Naming::unnamed), SIGKILL);
  EXPECT_EQ(names(), Names{});
}

}  // namespace
}  // namespace polychrome::io
