#include "core/model/text.h"
#include "tests/recording/harness/recording.h"

namespace gpuline::test {
namespace {

using testing::HasSubstr;

class RecordCommand : public RecordTest {
 protected:
  Recording shell(const std::string& line, Words flags = {}) const {
    flags.insert(flags.end(), {"--trace", "nvtx"});
    return record({"sh", "-c", line}, flags);
  }
};

TEST_F(RecordCommand, OutputPassesThroughAndIsKept) {
  const Recording run = shell("printf 'out\\0\\377'; echo trouble >&2");
  EXPECT_EQ(run.out, std::string("out\0\377", 5));
  EXPECT_THAT(run.err, testing::StartsWith("trouble\n"));
  EXPECT_EQ(run.console(ConsoleStream::Output), run.out);
  EXPECT_EQ(run.console(ConsoleStream::Errors), "trouble\n");
}

TEST_F(RecordCommand, OutputAndErrorsToOneFileKeepTheirOrder) {
  const std::string program = "for i in 1 2 3 4 5 6; do echo o$i; echo e$i >&2; done";
  const RunResult result =
      run({"sh", "-c", shellJoin(recordCommand({"sh", "-c", program})) + " 2>&1"}, options_);
  EXPECT_THAT(result.out, testing::StartsWith("o1\ne1\no2\ne2\no3\ne3\no4\ne4\no5\ne5\no6\ne6\n"));
}

TEST_F(RecordCommand, OfAHugeOutputTheEndsAreKept) {
  const Recording run = shell("echo first; head -c 40000000 /dev/zero; echo last");
  EXPECT_EQ(run.out.size(), 40000011U);
  const std::string kept = run.console(ConsoleStream::Output);
  EXPECT_TRUE(kept.starts_with("first\n") && kept.ends_with("last\n"));
  EXPECT_EQ(std::ssize(kept) + run.counter("console_bytes_skipped") + run.counter("console_bytes_missed"),
            40000011);
}

TEST_F(RecordCommand, EndsWithASummaryAndTheFilesName) {
  const Recording run = record(puppet("cuda launch:12 sync"));
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(run.err, HasSubstr("12 kernels"));
  EXPECT_THAT(run.err, testing::EndsWith(sessionFile().string() + "\n"));
}

TEST_F(RecordCommand, ArgumentsArriveAsTyped) {
  const Recording run =
      record({"printf", "<%s>", "[a,b]", "", "--", "-o", "two words", "summary", "++", "--help"});
  EXPECT_EQ(run.out, "<[a,b]><><--><-o><two words><summary><++><--help>");
}

TEST_F(RecordCommand, SetsDirectoryVariablesAndInput) {
  std::filesystem::create_directory(dir_ / "inner");
  writeFile(dir_ / "input", "typed\n");
  const Recording run = shell("pwd; echo $A $B; cat",
                              {"--cwd", "inner", "--env", "A=1,2", "--env", "B=x=y", "--stdin", "input"});
  EXPECT_EQ(run.out, (dir_ / "inner").string() + "\n1,2 x=y\ntyped\n");
  EXPECT_THAT(run.session->run().environment, testing::Contains("B=(withheld)"));
}

TEST_F(RecordCommand, DefaultNamesNeverCollide) {
  std::vector<std::unique_ptr<Child>> recorders;
  recorders.reserve(4);
  for (int i = 0; i < 4; ++i) {
    recorders.push_back(
        std::make_unique<Child>(Words{gpulineProgram(), "record", "--trace", "nvtx", "true"}, options_));
  }
  for (const auto& recorder : recorders) EXPECT_EQ(recorder->wait().status, 0);
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator(dir_.path()))
    names.push_back(entry.path().filename());
  EXPECT_THAT(names, testing::UnorderedElementsAre("true.gpuline", "true-2.gpuline", "true-3.gpuline",
                                                   "true-4.gpuline"));
}

TEST_F(RecordCommand, OwnFailuresComeBeforeTheProgramWithOneMessage) {
  writeFile(dir_ / "precious", "keep me");
  const std::vector<std::pair<Words, std::string>> cases = {{{"-o", "precious"}, "--force"},
                                                            {{"-o", "no/such/folder/x"}, "no/such/folder"},
                                                            {{"-o", "/proc/x.gpuline"}, "/proc/x.gpuline"}};
  for (auto [words, cause] : cases) {
    words.insert(words.begin(), "record");
    words.insert(words.end(), {"--", "echo", "ran"});
    const RunResult result = runGpuline(words, options_);
    EXPECT_EQ(result.status, 125);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_EQ(std::count(result.err.begin(), result.err.end(), '\n'), 1) << result.err;
  }
  EXPECT_EQ(readFile(dir_ / "precious"), "keep me");
}

TEST_F(RecordCommand, WrongUsageIsStatusTwo) {
  for (const Words& words : std::vector<Words>{{"record"},
                                               {"record", "--"},
                                               {"record", "--timeout", "soon", "--", "true"},
                                               {"record", "--timeout", "0", "--", "true"},
                                               {"record", "--env", "A", "--", "true"},
                                               {"record", "--trace", "disk", "--", "true"},
                                               {"record", "stray", "--", "true"}}) {
    EXPECT_EQ(runGpuline(words, options_).status, 2) << shellJoin(words);
  }
  EXPECT_TRUE(std::filesystem::is_empty(dir_.path()));
}

TEST_F(RecordCommand, WorksWhereEveryLockFails) {
  const auto withoutLocks = [&](const Words& command) {
    Words words = puppet("no-locks exec");
    words.insert(words.end(), command.begin(), command.end());
    return run(words, options_);
  };
  EXPECT_EQ(withoutLocks(recordCommand(puppet("cuda launch:5 sync"))).status, 0);
  const RunResult summary = withoutLocks({gpulineProgram(), "summary", "--json", sessionFile()});
  EXPECT_EQ(nlohmann::json::parse(summary.out)["totals"]["kernels"], 5);
}

TEST_F(RecordCommand, TheGuestShowsOnlyItsEntryPoints) {
  const RunResult symbols = run({"sh", "-c", "nm -D --defined-only --format=just-symbols \"$0\"",
                                 buildDir() / "lib/gpuline/libgpuline-inject.so"});
  if (symbols.status == 127) GTEST_SKIP() << "there is no nm";
  EXPECT_EQ(symbols.out,
            "InitializeInjection\nInitializeInjectionNvtx2\nInitializeInjectionNvtxExtension\nacc_register_"
            "library\n");
}

}  // namespace
}  // namespace gpuline::test
