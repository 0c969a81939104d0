#include <set>

#include "core/import/format.h"
#include "core/import/settings_file.h"
#include "core/io/input.h"
#include "core/load/load.h"
#include "core/model/codec/keys.h"
#include "core/model/kernel_launch.h"
#include "core/model/limits.h"
#include "tests/unit/core/fixtures.h"

namespace gpuline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;

const std::string kCsvLog =
    "# CUDA_PROFILE_LOG_VERSION 2.0\n# CUDA_DEVICE 1 Tesla\n"
    "gpustarttimestamp,method,gputime,cputime,occupancy,streamID,memTransferSize,branch\n"
    "fffffffffffffc18,memcpyHtoDasync,1.5,9.000,,2,4096\n"
    "3e8,_Z4stepv,1234.567,8.000,0.500,1,,77\n"
    "200000,memset32,2.000,7.000,1.000,1\n";

TEST(TextImport, Utf16OfEitherOrderKeepsEveryCharacter) {
  // The pairs of surrogates fall on both sides of every boundary between buffers.
  std::u16string text = u"\uFEFF";
  std::string expected;
  for (int i = 0; i < 100'000; ++i) text += u"é😀", expected += "é😀";
  for (const int high : {0, 1}) {
    const auto decoded = [&](const std::u16string& units, std::string_view tail = "") {
      std::string bytes;
      for (const char16_t unit : units)
        bytes.append({static_cast<char>(unit >> (8 - 8 * high)), static_cast<char>(unit >> 8 * high)});
      const TempDir folder;
      writeFile(folder / "text", bytes.append(tail));
      Input input(folder / "text", {});
      input.honourByteOrderMark();
      const bool whole = input.peek(1 << 20) == expected;
      return std::pair(whole, input.damage().value_or(""));
    };
    EXPECT_THAT(decoded(text), testing::Pair(true, ""));
    EXPECT_THAT(decoded(text, "x"), testing::Pair(true, "it ends inside a character"));
    EXPECT_THAT(decoded(text + char16_t{0xD83D}), testing::Pair(true, "it ends inside a character"));
    EXPECT_THAT(decoded(text + char16_t{0xDE00} + u'x'),
                testing::Pair(true, testing::HasSubstr("not in the encoding")));
  }
}

TEST(TextImport, ALogIsReadAlikeHoweverItWasSavedAgain) {
  const std::string european = replacing(replacing(kCsvLog, ",", ";"), ".", ",");
  std::string utf16 = "\xFF\xFE";
  for (const char character : replacing(kCsvLog, ",", "\t")) utf16.append({character, '\0'});
  for (const std::string& saved :
       {kCsvLog, "\xEF\xBB\xBF" + replacing(kCsvLog, "\n", "\r\n"), replacing(kCsvLog, "\n", "\r"), european,
        replacing(european, "1234,567", "1.234,567"), replacing(kCsvLog, "1234.567", "\"1,234.567\""), utf16,
        "My run,,\n\n" + replacing(kCsvLog, "\n", ",,\n,,,\n"),
        replacing(replacing(kCsvLog, "# ", ""), "gputime", " GPUTIME "),
        kCsvLog.substr(0, kCsvLog.size() - 1), gzipped(kCsvLog),
        replacing(kCsvLog, "memset32", "\x1b[1;31mmemset32\x1b[0m"), kCsvLog + std::string(500, '\0')}) {
    const SessionPtr session = importContent(saved);
    EXPECT_THAT(totalsOf(*session), IsSupersetOf(TotalsByKey{{"kernel_ns", 1'234'567},
                                                             {"copy_ns", 1500},
                                                             {"copy_bytes", 4096},
                                                             {"memsets", 1},
                                                             {"streams", 2},
                                                             {"gpu_span_ns", 0x200000 + 3000},
                                                             {"api_calls", std::nullopt}}))
        << saved;
    EXPECT_EQ(session->devices().at(0).name, "Tesla");
    EXPECT_EQ(
        integerAttribute(session->detail(eventsOf(*session, EventKind::Kernel).at(0).event.detail), "branch"),
        77);
    EXPECT_TRUE(session->flaws().empty()) << saved;
  }
}

TEST(TextImport, ANumberWithTwoReadingsIsRefusedByBoth) {
  EXPECT_THAT(refusalOf("method,gputime\nk,\"4,800\"\n"),
              testing::AllOf(HasSubstr("Line 2"), HasSubstr("4.800 or 4800")));
  EXPECT_EQ(totalsOf(*importContent("method,gputime\nk,\"4,800\"\nk,\"0,5\"\n"))["kernel_ns"], 5300);
}

TEST(TextImport, WholeNumbersThatWereSavedAsDecimalsStillCount) {
  const SessionPtr session = importContent("method,gputime,regperthread,stasmemperblock\nk,2.5,4.0,128.00\n");
  const KernelLaunch launch = kernelLaunchOf(firstDetailOf(*session, EventKind::Kernel));
  EXPECT_EQ(launch.registers, 4);
  EXPECT_EQ(launch.staticShared, 128);
}

TEST(TextImport, ALogWithoutStartTimesIsLaidEndToEndAndSaysSo) {
  const SessionPtr session = importContent(
      "method=[ memcopy ] gputime=[ 4.8 ] memtransferdir=[ 1 ]\n\nmethod=[ memcpy_tiles ] gputime=[ 2.000 ] "
      "gridsize=[ 4, 2 ]\n");
  const Event kernel = eventsOf(*session, EventKind::Kernel).at(0).event;
  EXPECT_EQ(kernel.start, 4800);
  EXPECT_EQ(textAttribute(session->detail(kernel.detail), attr::kGrid), "4 x 2 x 1");
  EXPECT_THAT(namesOf(*session, EventKind::Copy), ElementsAre("Memcpy DtoH"));
  EXPECT_EQ(totalsOf(*session)["gpu_span_ns"], std::nullopt);
  EXPECT_THAT(textAttribute(session->run().attributes, attr::kNote).value(), HasSubstr("end to end"));
}

TEST(TextImport, OnlyAByteOrderMarkMakesTextUtf16) {
  // The name is longer than what is decoded at once, and its surrogate pairs lie across every boundary.
  std::u16string text = u"\uFEFFmethod,gputime\n";
  std::string name;
  for (int i = 0; i < 9000; ++i) name += "a😀";
  for (int row = 0; row < 5; ++row) {
    for (int i = 0; i < 9000; ++i) text += u"a😀";
    text += u",1.5\n";
  }
  for (const bool bigEndian : {false, true}) {
    std::string bytes;
    for (const char16_t unit : text)
      bytes.append(
          {static_cast<char>(unit >> (bigEndian ? 8 : 0)), static_cast<char>(unit >> (bigEndian ? 0 : 8))});
    EXPECT_TRUE(namesOf(*importContent(gzipped(bytes)), EventKind::Kernel) == std::vector(5, name));
    const SessionPtr cut = importContent(bytes.substr(0, bytes.size() - 101));
    EXPECT_EQ(totalsOf(*cut)["kernels"], 4);
    EXPECT_THAT(diagnosisCodes(*cut), ElementsAre("truncated-input"));
    EXPECT_THAT(refusalOf(bytes.substr(2)), HasSubstr("save it as UTF-8"));
  }
  EXPECT_THAT(refusalOf("Start (\xB5s),Duration (\xB5s),Strm,Name\n1,2,7,k\n"), HasSubstr("not UTF-8"));
}

TEST(TextImport, ALogsOtherTimestampsPlaceItsEvents) {
  const auto starts = [](const char* log) {
    const SessionPtr session = importContent(log);
    std::vector<Time> times;
    for (const auto& [track, event] : eventsOf(*session)) times.push_back(event.start - session->origin());
    return times;
  };
  EXPECT_THAT(starts("timestamp,method,gputime\n100.0,a,50.0\n110.0,b,5.0\n900.0,c,1.0\n"),
              ElementsAre(0, 50'000, 800'000));
  EXPECT_THAT(starts("gpuendtimestamp,method,gputime\n10000,a,1.0\n20000,b,2.0\n"),
              ElementsAre(0, 0x10000 - 1000));
}

TEST(TextImport, RoundedNumbersAreNeverBelievedInSilence) {
  const std::string nsys = "Start (ns),Duration (ns),CorrId,Device,Strm,Name\n";
  const std::string nvprof = "Start,Duration,Grid X,Device,Stream,Name\nms,us,,,,\n";
  for (const std::string& table :
       {nsys + "1.80029E+11,20,1,G (0),7,k\n", nsys + "1.80029e+11,20,1,G (0),7,k\n",
        replacing(nsys, ",", ";") + "1,80029E+11;20;1;G (0);7;k\n",
        nsys + "180029000000,20,1,G (0),7,k\n180029000000,30,2,G (0),7,k\n",
        nvprof + "3.12E+02,2.5,1,G (0),7,k\n", nvprof + "312.12,2.5,1,G (0),7,k\n312.12,2.5,1,G (0),7,k\n",
        std::string("kind,name,start_ns,duration_ns,device\nkernel,k,1.8E+11,5,0\n")}) {
    const SessionPtr session = importContent(table);
    EXPECT_THAT(diagnosisCodes(*session), ElementsAre("rounded-input")) << table;
    EXPECT_EQ(stateOf(*session), SessionState::Partial) << table;
    EXPECT_EQ(totalsOf(*session)["gpu_busy_ns"], std::nullopt) << table;
  }
  EXPECT_EQ(flawCount(*importContent("Time (%),Total Time (ns),Instances,Name\n100,2.34568E+11,1,k\n"),
                      "numbers_rounded"),
            1);
  EXPECT_EQ(eventsOf(*importContent(nsys + "5,20,4.6E+18,G (0),7,k\n")).at(0).event.correlation, 0U);
  for (const std::string& table :
       {nsys + "1.80028517123E+11,1e+05,1,G (0),7,k\n", nvprof + "3.121234e+02,1.152000e+00,1,G (0),7,k\n"})
    EXPECT_TRUE(importContent(table)->flaws().empty()) << table;
}

TEST(TextImport, TheProfilersWarningsArePassedOn) {
  for (const char* text : {"method,gputime\nNV_Warning: Ignoring the invalid counter x\nk,1\n",
                           "==7== Warning: Ignoring the invalid counter x\n==7== Profiling "
                           "result:\nTime(%),Time,Calls,Name\n%,ms,,\n100,1,1,k\n"}) {
    const SessionPtr session = importContent(text);
    ASSERT_THAT(diagnosisCodes(*session), ElementsAre("source-warning")) << text;
    EXPECT_THAT(session->diagnoses()[0].message, HasSubstr("\"Ignoring the invalid counter x\""));
  }
}

TEST(TextImport, BadAndCutRowsAreLossesAndNeverValues) {
  const SessionPtr bad = importContent("method,gputime,cputime\nk,1.0,2\nk,#VALUE!,2\nk,1,5,2,5\n");
  EXPECT_EQ(totalsOf(*bad)["kernel_ns"], 1000);
  EXPECT_EQ(flawCount(*bad, "rows_unreadable"), 2);
  for (const char* cut :
       {"method,gputime,cputime\nk,1.0,2\nk,12", "method=[ k ] gputime=[ 1.0 ]\nmethod=[ k ] gputime=[ 12"}) {
    const SessionPtr session = importContent(cut);
    EXPECT_EQ(totalsOf(*session)["kernel_ns"], 1000);
    EXPECT_THAT(diagnosisCodes(*session), ElementsAre("truncated-input"));
  }
  EXPECT_THAT(diagnosisCodes(*importContent("method,gputime,cputime\n")), ElementsAre("no-rows"));
  EXPECT_THAT(refusalOf("method,gputime\n" + std::string(limits::kLineBytes + 1, 'x')), HasSubstr("Line 2"));
}

const std::string kPrintedSummary = R"(==7== Profiling result:
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
 GPU activities:   60.00%  3.0000ms         2  1.5000ms  1.0000ms  2.0000ms  step(int, float)
                   40.00%  2.0000ms         1  2.0000ms  2.0000ms  2.0000ms  [CUDA memcpy HtoD]
      API calls:  100.00%     900ns         3     300ns     200ns     400ns  cudaMalloc
)";

TEST(TextImport, ASummaryFillsTheTablesAndNothingCountsTwice) {
  const std::string insideRanges = R"(==7== NVTX result:
==7==       Range "load"
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
          Range:  100.00%  9.0000ms         1  9.0000ms  9.0000ms  9.0000ms  load
 GPU activities:  100.00%  3.0000ms         2  1.5000ms  1.0000ms  2.0000ms  step(int, float)
)";
  std::string collapsed = kPrintedSummary;
  while (collapsed.find("  ") != std::string::npos) collapsed = replacing(collapsed, "  ", " ");
  const std::string whole = "[Program output]\n" + kPrintedSummary + insideRanges;
  for (const std::string& text : {whole, collapsed, replacing(whole, " ", "\u00A0")}) {
    const SessionPtr session = importContent(text);
    EXPECT_THAT(totalsOf(*session), IsSupersetOf(TotalsByKey{{"kernels", 2},
                                                             {"kernel_ns", 3'000'000},
                                                             {"copies", 1},
                                                             {"api_calls", 3},
                                                             {"copy_bytes", std::nullopt},
                                                             {"gpu_busy_ns", std::nullopt}}))
        << text;
    EXPECT_EQ(summarise(*session).kernels.at(0).name, "step(int, float)");
    EXPECT_EQ(stateOf(*session), SessionState::Complete);
  }
}

TEST(TextImport, ATraceWinsOverItsSummaryAndLinksLaunches) {
  const SessionPtr session = importContent(kPrintedSummary + R"x(
"Start","Duration","Grid X","Size","Throughput","Device","Context","Stream","Name"
ms,us,,MB,GB/s,,,,
1.0,5,,,,,,,"cudaLaunch (step(int, float) [41])"
1.5,2.5e+01,8,,,"GPU (0)","1","7","step(int, float) [41]"
the program says hello
2.0,1000,,2.0,2.0,"GPU (0)","1","7","[CUDA memcpy DtoH]"
)x");
  EXPECT_THAT(totalsOf(*session),
              IsSupersetOf(TotalsByKey{
                  {"kernels", 1}, {"kernel_ns", 25'000}, {"api_calls", 1}, {"copy_bytes", 2'000'000}}));
  EXPECT_EQ(session->correlated(0, 41).size(), 2U);
  EXPECT_EQ(flawCount(*session, "unread_lines_of_other_text_inside_a_table"), 1);
}

TEST(TextImport, NsysReportsAreToldApart) {
  const SessionPtr session = importContent(R"(Processing [r.sqlite] with [cuda_gpu_kern_sum.py]...
Time (%),Total Time (ns),Num Calls,Min (ns),Max (ns),Name
100.0,50,5,1,20,poll

Total (MB),Count,Avg (MB),Operation
4.194,1,4.194,[CUDA memcpy Host-to-Device]

 Time (%)  Total Time (ns)  Instances  Min (ns)  Max (ns)       Name
 --------  ---------------  ---------  --------  --------  --------------
    100.0        1,234,567      1,200       900     2,000  scale(int, int)
)");
  EXPECT_THAT(totalsOf(*session), IsSupersetOf(TotalsByKey{{"kernels", 1200},
                                                           {"kernel_ns", 1'234'567},
                                                           {"api_calls", std::nullopt},
                                                           {"copies", std::nullopt}}));
  EXPECT_EQ(stateOf(*session), SessionState::Complete);
  EXPECT_EQ(flawCount(*session, "unread_rows_of_other_reports"), 1);
}

TEST(TextImport, APastedTraceAfterAnyProgramOutputKeepsItsColumns) {
  const SessionPtr session = importContent(R"({"epoch": 1}
==7== Profiling result:
Start Duration Grid Size Block Size Regs* Size Device Context Stream Name
1.0ms 2.0us (4 1 1) (32 1 1) 14 - Big GPU (1) 1 7 step(int, float) [5]
2.0ms 1.0us - - - 1.0KB Big GPU (1) 1 9 [CUDA memcpy HtoD]
)");
  EXPECT_THAT(namesOf(*session, EventKind::Kernel), ElementsAre("step(int, float)"));
  EXPECT_THAT(totalsOf(*session),
              IsSupersetOf(TotalsByKey{{"kernel_ns", 2000}, {"copy_bytes", 1024}, {"streams", 2}}));
}

TEST(TextImport, OtherNsysReportsAreNeitherKernelsNorDamage) {
  const SessionPtr session = importContent(
      "Time (%),Total Time (ns),Instances,Source,Name\n100.0,50,5,MPI_P2P_EVENTS,MPI_Send\n"
      "Total,Operations,Average,Operation\n4.0,1,4.0,[CUDA memcpy HtoD]\n");
  EXPECT_EQ(totalsOf(*session)["kernels"], std::nullopt);
  EXPECT_EQ(flawCount(*session, "unread_rows_of_other_reports"), 2);
  EXPECT_THAT(diagnosisCodes(*session), ElementsAre("no-rows"));
}

TEST(TextImport, TablesOfOneRunCompleteEachOtherAndCountOnce) {
  const TempDir folder;
  writeFile(folder / "trace", "Start (ns),Duration (ns),CorrId,Device,Strm,Name\n5,20,1,G (0),7,k\n");
  writeFile(folder / "kernels", "Time (%),Total Time (ns),Instances,Name\n100,20,1,k\n");
  writeFile(folder / "calls", "Time (%),Total Time (ns),Num Calls,Name\n100,9,3,cudaMalloc\n");
  const SessionPtr session = loadSession({folder.path()});
  EXPECT_THAT(totalsOf(*session),
              IsSupersetOf(TotalsByKey{
                  {"kernels", 1}, {"gpu_busy_ns", 20}, {"api_calls", 3}, {"ranges", std::nullopt}}));
  EXPECT_EQ(flawCount(*session, "files_repeating_others"), 1);
}

TEST(Recognition, LookAlikesAreNamed) {
  using namespace std::string_literals;
  for (const auto& [content, words] :
       std::map<std::string, std::string>{{"", "is empty"},
                                          {"hello, time\n", "not a trace"},
                                          {"==PROF== Connected to process 1\n", "--csv"},
                                          {"version https://git-lfs.github.com/spec/v1\n", "LFS"},
                                          {"\177ELF", "gpuline record"},
                                          {"\1\2\0\3"s, "binary"},
                                          {R"({"rocprofiler-sdk-tool": []})", "rocprof"},
                                          {"\"Kind\",\"Agent_Id\",\"Queue_Id\"\n", "rocprof"},
                                          {databaseFrom("CREATE TABLE rocpd_string(x)"), "rocprof"},
                                          {"// Step 3\n{\"traceEvents\": []}", "text before its JSON"},
                                          {databaseFrom("CREATE TABLE t(x)"), "SQLite"}}) {
    EXPECT_THAT(refusalOf(content), HasSubstr(words));
  }
}

TEST(Recognition, EachFormatIsDeclaredWholeAndOnce) {
  std::set<std::string_view> names;
  for (const Format& format : allFormats()) {
    EXPECT_TRUE(names.insert(format.name).second) << format.name;
    EXPECT_TRUE(format.recognise != nullptr && format.read != nullptr) << format.name;
  }
  EXPECT_EQ(std::ssize(names),
            std::distance(std::filesystem::directory_iterator(sourceDir() / "core/import/formats"), {}));
}

TEST(Recognition, AReportBesideItsExportIsNotConvertedAgain) {
  const TempDir folder;
  writeFile(folder / "run.nsys-rep", "");
  writeFile(folder / "run.sqlite", "method,gputime\nk,1\n");
  EXPECT_TRUE(loadSession({folder.path()})->flaws().empty());
}

TEST(Recognition, AVisualProfilerSessionGivesItsSettings) {
  try {
    importContent(
        R"(<?xml version="1.0"?><session version="2"><executable file="/a&amp;b" cwd="/w" args="-n 3"><envs><env name="K" value="v"/></envs></executable></session>)");
    FAIL() << "it has no events to open";
  } catch (const SettingsFile& file) {
    const LaunchSettings& settings = file.settings();
    EXPECT_THAT(
        (std::vector{settings.program, settings.arguments, settings.directory, settings.environment.at(0)}),
        ElementsAre("/a&b", "-n 3", "/w", "K=v"));
  }
}

}  // namespace
}  // namespace gpuline::test
