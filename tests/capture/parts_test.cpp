// The collector's parts that have many more cases than whole recordings could try.

#include <gmock/gmock.h>

#include <deque>
#include <random>
#include <thread>

#include "collector/host/diagnose/diagnose.h"
#include "collector/host/launch/last_output.h"
#include "collector/host/receive/correlation.h"
#include "collector/wire/ring.h"
#include "tests/support/paths.h"

namespace gpuline::test {
namespace {

TEST(Ring, GivesBackWhatWasWrittenThroughEveryWrap) {
  wire::UniqueFd fd;
  wire::RingWriter writer(wire::SharedMemory::create(wire::kRingHeaderSize + wire::kSmallestRing, fd));
  wire::RingReader reader(wire::SharedMemory::adopt(fd.get()));
  std::mt19937 random(1);
  std::deque<std::string> expected;
  int refusals = 0;
  for (std::uint32_t number = 0; number < 20000; ++number) {
    const std::string tail(random() % 700, static_cast<char>(number));
    const bool written = writer.tryWrite(wire::RecordType::KernelName, &number, sizeof number, tail);
    if (written) expected.push_back(std::to_string(number) + tail);
    refusals += written ? 0 : 1;
    if (random() % 40 != 0) continue;
    reader.mark();
    ASSERT_TRUE(reader.drain([&](const wire::RecordView& record) {
      ASSERT_EQ(std::to_string(record.body<wire::KernelName>()->slot).append(record.tail<wire::KernelName>()),
                expected.front());
      expected.pop_front();
    }));
    ASSERT_TRUE(expected.empty());
  }
  EXPECT_GT(refusals, 0);
}

// ThreadSanitizer knows memory by its address, so it checks the ring's ordering only if both sides share one
// mapping. What it proves then holds on any processor.
TEST(Ring, OrdersEveryByteBetweenItsWriterAndItsReader) {
  constexpr std::uint32_t kRecords = 30000;
  struct Reader : wire::RingReader {
    explicit Reader(const wire::RingWriter& writer) : RingReader(wire::SharedMemory()) {
      data_ = reinterpret_cast<std::byte*>(&writer.header());
      capacity_ = writer.capacity();
    }
  };
  wire::UniqueFd fd;
  wire::RingWriter writer(wire::SharedMemory::create(wire::kRingHeaderSize + (128 << 10), fd));
  Reader reader(writer);
  const auto tailOf = [](std::uint32_t number) {
    return std::string(number % 301, static_cast<char>(number));
  };
  const std::jthread writing([&] {
    for (std::uint32_t number = 0; number < kRecords; ++number) {
      while (!writer.tryWrite(wire::RecordType::KernelName, &number, sizeof number, tailOf(number)))
        std::this_thread::yield();
    }
  });
  std::uint32_t next = 0;
  std::uint32_t wrong = 0;
  while (next < kRecords) {
    if (!reader.mark()) std::this_thread::yield();
    reader.drain([&](const wire::RecordView& record) {
      wrong +=
          record.body<wire::KernelName>()->slot != next || record.tail<wire::KernelName>() != tailOf(next);
      ++next;
    });
  }
  EXPECT_EQ(wrong, 0);
}

TEST(Correlation, IsWidenedThroughWrapsAndDisorder) {
  std::mt19937 random(2);
  host::CorrelationWidener widener;
  ASSERT_EQ(widener.widen(100000), 100000U);
  for (std::uint64_t front = 100000; front < std::uint64_t{5} << 32; front += random() % 3000000) {
    const std::uint64_t id = front - random() % 50000;
    ASSERT_EQ(widener.widen(static_cast<std::uint32_t>(id)), id);
  }
  EXPECT_EQ(widener.widen(0) % (std::uint64_t{1} << 32), 0U);
}

TEST(Correlation, KeepsItsMeaningWhenAnOlderIdComesFromBeforeAWrap) {
  host::CorrelationWidener widener;
  const std::uint64_t first = widener.widen(3);
  EXPECT_NE(widener.widen(4294967290), first);
  EXPECT_EQ(widener.widen(3), first);
}

// The kernel's killer cannot be set off safely in a test, so its files are written here.
class LastWords : public testing::Test {
 protected:
  void write(int milliseconds, ConsoleStream stream, const std::string& bytes) {
    last_.add({Time{milliseconds} * 1'000'000, stream, bytes});
  }
  std::vector<std::string> words() const {
    std::vector<std::string> texts;
    for (const host::OutputLine& line : last_.lastWords()) texts.push_back(line.text);
    return texts;
  }

  Secrets secrets_;
  host::LastOutput last_{secrets_};
};

TEST_F(LastWords, AreThoseOfBothStreamsWhereTheirOrderIsUnknown) {
  write(0, ConsoleStream::Errors, "warning\nfail");
  write(1, ConsoleStream::Output, "epoch 3\n");
  write(2, ConsoleStream::Errors, "ed\n");
  EXPECT_THAT(words(), testing::ElementsAre("epoch 3", "failed"));
  write(3, ConsoleStream::Output, "epoch 4\n");
  EXPECT_THAT(words(), testing::ElementsAre("failed", "epoch 4"));
  write(2000, ConsoleStream::Output, "epoch 5\n");
  write(4000, ConsoleStream::Errors, "\n");
  write(4000, ConsoleStream::Input, "typed\n");
  EXPECT_THAT(words(), testing::ElementsAre("epoch 5"));
}

TEST_F(LastWords, AreUnknownWhereTheOutputWentOnUnread) {
  write(0, ConsoleStream::Errors, "warning\n");
  write(0, ConsoleStream::Output, "epoch 3\n");
  last_.forget(ConsoleStream::Output, 2'000'000'000);
  EXPECT_THAT(words(), testing::IsEmpty());
}

TEST(MemoryKills, AreNamedWhenTheirCountRises) {
  const TempDir root;
  std::filesystem::create_directories(root / "proc/self");
  std::filesystem::create_directories(root / "sys/fs/cgroup/job");
  writeFile(root / "proc/self/cgroup", "0::/job\n");
  writeFile(root / "proc/vmstat", "pgfault 1\noom_kill 7\n");
  writeFile(root / "sys/fs/cgroup/job/memory.events", "oom 5\noom_kill 2\n");
  const host::MemoryKills before = host::MemoryKills::read(root.path());
  const auto message = [&] {
    const RecordSpec spec{.trace = {"api", "nvtx"}};
    const host::Environment environment;
    const std::deque<host::ProcessRecord> processes = {{0, {.pid = 9, .signal = 9}}};
    const std::map<pid_t, host::AuditFacts> audits;
    const host::UnrecordedProcesses unrecorded;
    host::RunEvidence evidence{spec, environment, {}, processes, audits, unrecorded};
    evidence.memoryKills = host::MemoryKills::read(root.path()).since(before);
    std::vector<Diagnosis> found;
    host::diagnoseEndings(evidence, found);
    return found.at(0).message;
  };
  EXPECT_EQ(message(), "The program was killed by SIGKILL.");
  writeFile(root / "proc/vmstat", "oom_kill 8\n");
  EXPECT_THAT(message(), testing::HasSubstr("on this machine for lack of memory"));
  writeFile(root / "sys/fs/cgroup/job/memory.events", "oom_kill 3\n");
  EXPECT_THAT(message(), testing::HasSubstr("of this job or container for lack of memory"));
}

}  // namespace
}  // namespace gpuline::test
