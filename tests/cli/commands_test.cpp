#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/cli/command_fixture.h"
#include "tests/support/process.h"

namespace gpuline::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Commands : public CommandFixture {
 protected:
  void SetUp() override { writeFile(folder_ / "t.json", trace(3)); }

  /// Kernels of 1 µs, 1 ms apart, after `padding` bytes.
  static std::string trace(int kernels, std::size_t padding = 0) {
    std::string json = R"({"pad": ")" + std::string(padding, 'x') + R"(", "traceEvents": [)";
    for (int i = 0; i < kernels; ++i) {
      json += (i > 0 ? "," : "") +
              (R"({"ph":"X","cat":"kernel","name":"k\u001b[2J","dur":1,"args":{"stream":7},"ts":)" +
               std::to_string(5 + i * 1000) + "}");
    }
    return json + "]}";
  }
};

TEST_F(Commands, SummaryTextHasUnitsAndNoControlCharacters) {
  const RunResult result = gpuline({"summary", "t.json"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, testing::AllOf(HasSubstr("3 kernels (3.00 µs)"), HasSubstr("k\\x1b[2J"),
                                         testing::Not(HasSubstr("\x1b"))));
  EXPECT_EQ(result.err, "");
}

TEST_F(Commands, EachFailureIsOneLineWithItsStatus) {
  writeFile(folder_ / "notes.txt", "hello\n");
  fs::create_directory(folder_ / "empty");
  const std::tuple<std::vector<std::string>, std::string> cases[] = {
      {{"summary", "notes.txt"}, "not a trace"},
      {{"summary", "absent"}, "No such file"},
      {{"summary", "empty"}, "holds no trace"},
      {{"import", "t.json", "-o", "no/such/out"}, "does not exist"},
      {{"import", "t.json", "-o", "notes.txt"}, "--force"},
      {{"import", "absent", "-o", "notes.txt", "--force"}, "No such file"},
      {{"import", "t.json", "-o", "t.json", "--force"}, "never changed"},
      {{"export", "t.json", "--format", "csv", "-o", "empty", "--force"}, "folder"},
      {{"sql", "t.json", "SELECT x FROM nowhere"}, "The tables are"},
      {{"export", "t.json", "--format", "csv", "-o", "out", "--from", "9s"}, "time range is empty"}};
  for (const auto& [arguments, words] : cases) {
    const RunResult result = gpuline(arguments);
    EXPECT_EQ(result.status, 1) << words;
    EXPECT_THAT(result.err, HasSubstr(words));
    EXPECT_EQ(std::count(result.err.begin(), result.err.end(), '\n'), 1) << result.err;
  }
  EXPECT_EQ(readFile(folder_ / "notes.txt"), "hello\n");
  EXPECT_EQ(filesIn(folder_.path()), 3);
  EXPECT_EQ(gpuline({"summary"}).status, 2);
  EXPECT_EQ(gpuline({"export", "t.json", "--format", "csv", "-o", "out", "--to", "soon"}).status, 2);
}

TEST_F(Commands, AnyInputMayBeCompressedOrPiped) {
  ASSERT_EQ(gpuline({"import", "t.json", "-o", "s.gpuline"}).status, 0);
  ASSERT_EQ(gpuline({"export", "t.json", "--format", "sqlite", "-o", "t.sqlite"}).status, 0);
  for (const std::string file : {"t.json", "s.gpuline", "t.sqlite"}) {
    for (const std::string filter : {"cat", "gzip", "zstd -q"}) {
      EXPECT_EQ(
          shell(
              (filter + " < ").append(file).append(" | \"$0\" sql - 'SELECT count(*) n FROM kernels' --csv"))
              .out,
          "n\n3\n")
          << filter << " " << file;
    }
  }
}

TEST_F(Commands, ADecompressionBombIsRefused) {
  EXPECT_THAT(
      shell("(printf 'SQLite format 3\\0'; head -c 400000000 /dev/zero) | zstd -q | \"$0\" summary -").err,
      HasSubstr("expands more than"));
}

TEST_F(Commands, ExportTakesATimeRange) {
  ASSERT_EQ(
      gpuline({"export", "t.json", "--format", "csv", "--from", "500us", "--to", "1.5ms", "-o", "part.csv"})
          .status,
      0);
  EXPECT_EQ(summaryOf("part.csv")["totals"]["kernels"], 1);
}

TEST_F(Commands, AFolderOpensAroundItsBadFilesAndCountsThem) {
  writeFile(folder_ / "u.json", trace(2));
  writeFile(folder_ / "README.md", "words\n");
  EXPECT_EQ(summaryOf(".")["state"], "complete");
  writeFile(folder_ / "rank-9.json", "");
  const nlohmann::json summary = summaryOf(".");
  EXPECT_EQ(summary["totals"]["kernels"], 5);
  EXPECT_EQ(summary["state"], "partial");
  EXPECT_EQ(summary["counters"], (nlohmann::json{{"files_not_traces", 1}, {"files_unreadable", 1}}));
}

TEST_F(Commands, AnNsysReportGoesThroughNsysOrGivesItsCommand) {
  writeFile(folder_ / "my run.nsys-rep", "NVIDIA Tegra Profiler Report 2025@3");
  options_.environment["PATH"] = folder_.path();
  EXPECT_THAT(gpuline({"summary", "my run.nsys-rep"}).err,
              HasSubstr("nsys export --type sqlite 'my run.nsys-rep'"));
  ASSERT_EQ(gpuline({"export", "t.json", "--format", "sqlite", "-o", "made"}).status, 0);
  writeFile(folder_ / "nsys",
            "#!/bin/sh\n[ \"$1 $2 $3 $4\" = 'export --type sqlite --output' ] && [ -f \"$6\" ] && /bin/cp "
            "made \"$5\"\n");
  fs::permissions(folder_ / "nsys", fs::perms::owner_all);
  EXPECT_EQ(summaryOf("my run.nsys-rep")["totals"]["kernels"], 3);
}

TEST_F(Commands, NothingOfAnNsysEnvironmentIsCarriedOver) {
  ASSERT_EQ(gpuline({"export", "t.json", "--format", "sqlite", "-o", "t.sqlite"}).status, 0);
  ASSERT_EQ(run({"python3", "-c", R"(
import sqlite3
sqlite3.connect("t.sqlite").executescript("""INSERT INTO StringIds VALUES (900, 'hunter2');
  CREATE TABLE TARGET_INFO_SYSTEM_ENV(name, value); INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('DeviceEnvironment', 'KEY=hunter2');
  CREATE TABLE META_DATA_CAPTURE(name, value); INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE', 'KEY=hunter2');"""))"},
                options_)
                .status,
            0);
  ASSERT_EQ(gpuline({"import", "t.sqlite", "-o", "s"}).status, 0);
  EXPECT_EQ(readFile(folder_ / "s").find("hunter2"), std::string::npos);
}

TEST_F(Commands, TheCacheServesABigTraceNoticesAChangeAndStaysBounded) {
  constexpr std::size_t kBig = 9 << 20;
  const fs::path entries = cache_ / "gpuline/imports";
  writeFile(folder_ / "big.json", trace(3, kBig));
  EXPECT_EQ(summaryOf("big.json")["totals"]["kernel_ns"], 3000);
  ASSERT_EQ(filesIn(entries), 1);

  // Another session in the entry's place shows that the entry is what gets read.
  writeFile(folder_ / "other.json", trace(9));
  const fs::path entry = fs::directory_iterator(entries)->path();
  ASSERT_EQ(gpuline({"import", "other.json", "--force", "-o", entry}).status, 0);
  EXPECT_EQ(summaryOf("big.json")["totals"]["kernels"], 9);
  writeFile(entry, "spoilt");
  EXPECT_EQ(summaryOf("big.json")["totals"]["kernels"], 3);

  std::string changed = trace(3, kBig);
  changed[changed.rfind("\"dur\":1") + 6] = '5';
  const auto modified = fs::last_write_time(folder_ / "big.json");
  writeFile(folder_ / "big.json", changed);
  fs::last_write_time(folder_ / "big.json", modified);
  EXPECT_EQ(summaryOf("big.json")["totals"]["kernel_ns"], 7000);
  EXPECT_EQ(filesIn(entries), 1);

  writeFile(entries / "old", std::string(1 << 20, 'x'));
  fs::last_write_time(entries / "old", modified - std::chrono::hours(1));
  fs::copy_file(folder_ / "big.json", folder_ / "second.json");
  options_.environment["GPULINE_CACHE_MB"] = "1";
  summaryOf("second.json");
  EXPECT_FALSE(exists(entries / "old"));
  EXPECT_EQ(filesIn(entries), 2);
}

TEST_F(Commands, CtrlCCancelsAnImportAndLeavesNothing) {
  ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
  Child import({gpulineProgram(), "import", "pipe", "-o", "s"}, options_);
  std::ofstream pipe(folder_ / "pipe");  // Returns once gpuline is reading.
  kill(import.pid(), SIGINT);
  pipe.close();
  const RunResult result = import.wait();
  EXPECT_EQ(result.status, 128 + SIGINT);
  EXPECT_THAT(result.err, HasSubstr("cancelled"));
  EXPECT_EQ(filesIn(folder_.path()), 2);
}

TEST_F(Commands, CtrlCEndsAShellsLoopOfThem) {
  ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
  for (const std::string command :
       {"import $file -o s", "export $file --format chrome -o s", "summary $file"}) {
    Child shell({"bash", "-c", "for file in pipe absent; do \"$0\" " + command + "; echo next; done",
                 gpulineProgram()},
                options_);
    std::ofstream pipe(folder_ / "pipe");  // Returns once gpuline is reading.
    // A shell that is not yet waiting for its command would die at once, whatever the command does.
    const fs::path state = fs::path("/proc") / std::to_string(shell.pid()) / "stat";
    ASSERT_TRUE(eventually([&] { return readFile(state).find("(bash) S") != std::string::npos; }));
    kill(-shell.pid(), SIGINT);
    pipe.close();
    const RunResult result = shell.wait();
    EXPECT_EQ(result.out, "") << command;
    EXPECT_EQ(result.status, 128 + SIGINT);
    EXPECT_EQ(filesIn(folder_.path()), 2);
  }
}

}  // namespace
}  // namespace gpuline::test
