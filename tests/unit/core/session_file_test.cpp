#include "core/load/load.h"
#include "core/store/part.h"
#include "tests/unit/core/record_commits.h"

namespace gpuline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(SessionFile, KeepsEverythingItWasGivenAsOneFile) {
  const TempDir folder;
  const RunInfo run{"capture", "node",     {"app", "a b"},
                    "/work",   {"A=1"},    12,
                    true,      {"ranges"}, {{"n", std::int64_t{3}}, {"r", 0.5}, {"t", "x"}}};
  const Process process{7,
                        "app",
                        "node",
                        2,
                        1,
                        9,
                        55,
                        {{"r", "thread 7"}},
                        {{"c", "thread 7"}},
                        {{"k", "stream 1"}},
                        "cuInit: 100"};
  const Diagnosis diagnosis{
      "killed", 7, "message", "advice", {"evidence"}, Fix{Fix::Setting::Timeout, "5", "label"}};
  const ConsoleChunk output{3, ConsoleStream::Errors, std::string("\0\xff", 2)};
  auto writer = SessionWriter::create(folder / "odd &#% näme");
  writer->setRun(run);
  writer->updateProcess(writer->addProcess({}), process);
  writer->addDiagnosis({"waiting-for-input"});
  writer->addDiagnosis(diagnosis);
  writer->withdrawDiagnosis("waiting-for-input");
  writer->addConsole(output);
  std::exchange(writer, nullptr)->finish();

  const SessionPtr session = loadSession({folder / "odd &#% näme"});
  EXPECT_TRUE(session->run() == run);
  EXPECT_TRUE(session->processes() == std::vector{process});
  EXPECT_TRUE(session->diagnoses() == std::vector{diagnosis});
  EXPECT_TRUE(session->console() == std::vector{output});
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(SessionFile, IsNotCalledInterruptedWhileItIsBeingWritten) {
  const TempDir folder;
  const auto writer = SessionWriter::create(folder / "s");
  recordCommits(*writer, 2);
  const SessionPtr session = loadSession({folder / "s"});
  EXPECT_TRUE(session->growing());
  EXPECT_THAT(diagnosisCodes(*session), ElementsAre());
  EXPECT_EQ(totalsOf(*session)["kernels"], 2 * kEventsPerCommit);
}

TEST(SessionFile, TheSameEventsGiveTheSameBytes) {
  const TempDir folder;
  for (const char* name : {"first", "second"}) {
    const auto writer = SessionWriter::create(folder / name, {.draft = true});
    recordCommits(*writer, 3);
    writer->finish();
  }
  EXPECT_TRUE(readFile(folder / "first") == readFile(folder / "second"));
  EXPECT_EQ(readFile(folder / "first").find(ownProcessIdentity().substr(0, 12)), std::string::npos);
}

TEST(SessionFile, OneThatIsNewerIsRefused) {
  const TempDir folder;
  SessionWriter::create(folder / "s")->finish();
  Database::openForWriting(folder / "s").execute("PRAGMA user_version = 99");
  EXPECT_THAT(refusalOf(readFile(folder / "s")), HasSubstr("newer gpuline"));
}

TEST(SessionParts, KeepTheirOwnNamesAndShareOneClockAndDevice) {
  std::vector<std::shared_ptr<Part>> parts;
  for (const Time offset : {1000, 400}) {
    const auto writer = SessionWriter::createTemporary();
    writer->setRun({.unixOffset = offset});
    writer->addTrack({.kind = TrackKind::Stream,
                      .process = writer->addProcess({.pid = 1}),
                      .device = writer->addDevice({.uuid = "GPU-1"}),
                      .stream = 7});
    writer->addEvent(0, {.start = 0,
                         .duration = 700,
                         .name = writer->internName("at " + std::to_string(offset)),
                         .kind = EventKind::Kernel});
    writer->finish();
    parts.push_back(writer->part());
  }
  const Session session(parts);
  EXPECT_THAT(namesOf(session, EventKind::Kernel), ElementsAre("at 400", "at 1000"));
  EXPECT_THAT(totalsOf(session),
              testing::IsSupersetOf(TotalsByKey{{"devices", 1}, {"streams", 2}, {"gpu_busy_ns", 1300}}));
}

}  // namespace
}  // namespace gpuline::test
