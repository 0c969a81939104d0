#include <algorithm>
#include <bit>

#include "core/model/codec/keys.h"
#include "core/model/limits.h"
#include "tests/recording/harness/recording.h"

namespace gpuline::test {
namespace {

class Nvtx : public RecordTest {
 protected:
  Recording features() const { return record({recordedProgram("annotator")}, {"--trace", "nvtx"}); }
  Recording pushes() const { return record({recordedProgram("annotator"), "pushes"}, {"--trace", "nvtx"}); }
};

TEST_F(Nvtx, PushedRangesNestAndTellTheirDepth) {
  const Recording run = features();
  EXPECT_CODES(run);
  EXPECT_EQ(run.out, "depths 0 1 1 0\n");
  const NamedEvent outer = run.only(EventKind::Range, "outer");
  const NamedEvent inner = run.only(EventKind::Range, "wide π 🙂");
  EXPECT_EQ(outer.event.lane, 0);
  EXPECT_EQ(inner.event.lane, 1);
  EXPECT_LE(outer.event.start, inner.event.start);
  EXPECT_GE(outer.event.end(), inner.event.end());
  EXPECT_EQ(outer.track.threadName, "conductor");
  EXPECT_EQ(run.total("ranges"), 10);
  EXPECT_EQ(run.state(), "complete");
}

TEST_F(Nvtx, OpenAccsConstructsAreRangesOfTheirOwn) {
  if (!std::filesystem::exists(recordedProgram("openacc")))
    GTEST_SKIP() << "Only GCC builds the OpenACC program.";
  const Recording run = record({recordedProgram("openacc")});
  EXPECT_EQ(run.out, "3\n");
  EXPECT_EQ(run.total("ranges"), 6);
  EXPECT_EQ(run.only(EventKind::Range, "acc_enter_data").track.name, "OpenACC");
  EXPECT_EQ(run.state(), "complete");
}

TEST_F(Nvtx, AttributesAreKept) {
  const Recording run = features();
  const NamedEvent styled = run.only(EventKind::Range, "styled");
  EXPECT_EQ(textAttribute(styled.detail, attr::kCategory), "loading");
  EXPECT_EQ(integerAttribute(styled.detail, attr::kColor), 0xFF336699);
  EXPECT_EQ(styled.event.value, -5);
  EXPECT_EQ(run.only(EventKind::Mark, "loss").event.sample().value(), 0.25);
  EXPECT_EQ(run.only(EventKind::Mark, "on the resource").track.threadName, "named resource");
}

// Such a push travels in a record of its own.
TEST_F(Nvtx, APushWithOnlyAMessageEqualsAnyOther) {
  const Recording run = pushes();
  const NamedEvent around = run.only(EventKind::Range, "around");
  for (const char* name : {"plain", "values without types", "wide", "registered"}) {
    SCOPED_TRACE(name);
    const NamedEvent range = run.only(EventKind::Range, name);
    EXPECT_EQ(range.track, around.track);
    EXPECT_EQ(range.event.lane, 1);
    EXPECT_EQ(range.event.flags, 0);
    EXPECT_EQ(range.event.value, kNoValue);
    EXPECT_TRUE(range.detail.empty());
    EXPECT_GE(range.event.start, around.event.start);
    EXPECT_LE(range.event.end(), around.event.end());
  }
  const NamedEvent inDomain = run.only(EventKind::Range, "plain in a domain");
  EXPECT_EQ(inDomain.track.name, "solver");
  EXPECT_EQ(inDomain.event.lane, 0);
  EXPECT_EQ(textAttribute(inDomain.detail, attr::kDomain), "solver");
}

TEST_F(Nvtx, APushKeepsAnyOneOtherAttribute) {
  const Recording run = pushes();
  const auto range = [&](const char* name) { return run.only(EventKind::Range, name); };
  EXPECT_EQ(integerAttribute(range("category").detail, attr::kCategory), 3);
  EXPECT_EQ(integerAttribute(range("black").detail, attr::kColor), 0);
  EXPECT_EQ(range("integer").event.value, 0);
  EXPECT_EQ(range("real").event.value, std::bit_cast<std::int64_t>(0.5));
  EXPECT_TRUE(range("real").event.has(kRealValue));
  EXPECT_EQ(integerAttribute(range("extended").detail, "level"), 4);
}

TEST_F(Nvtx, PushesWithOddMessagesAreNamed) {
  const std::vector<NamedEvent> ranges = pushes().events(EventKind::Range);
  EXPECT_EQ(std::ranges::count(ranges, "(no name)", &NamedEvent::name), 3);
  EXPECT_EQ(std::ranges::count(ranges, std::string(limits::kNameBytes, 'x'), &NamedEvent::name), 2);
}

TEST_F(Nvtx, DomainsHaveTheirOwnStacksAndCategories) {
  const Recording run = features();
  const NamedEvent registered = run.only(EventKind::Range, "registered");
  EXPECT_EQ(registered.track.name, "solver");
  EXPECT_EQ(registered.event.lane, 0);
  EXPECT_EQ(textAttribute(registered.detail, attr::kCategory), "solving");
  EXPECT_GE(registered.event.end(), run.only(EventKind::Range, "default, across").event.end());
  EXPECT_EQ(textAttribute(run.only(EventKind::Mark, "domain mark").detail, attr::kDomain), "solver");
}

TEST_F(Nvtx, SpansOverlapAndCrossThreadsOnATrackOfTheirOwn) {
  const Recording run = features();
  const NamedEvent first = run.only(EventKind::Range, "first span");
  const NamedEvent second = run.only(EventKind::Range, "second span");
  EXPECT_LE(second.event.start, first.event.end());
  EXPECT_GT(second.event.end(), first.event.end());
  EXPECT_NE(first.track, run.only(EventKind::Range, "outer").track);
  EXPECT_EQ(first.track, run.only(EventKind::Mark, "wide mark").track);
}

TEST_F(Nvtx, ExtendedPayloadsBecomeDetails) {
  const Recording run = features();
  for (const char* name : {"smoothing", "payload at the end"}) {
    const Attributes detail = run.only(EventKind::Range, name).detail;
    EXPECT_EQ(integerAttribute(detail, "level"), -3);
    EXPECT_EQ(textAttribute(detail, "residual"), "0.5");
    EXPECT_EQ(textAttribute(detail, "method"), "multigrid");
  }
}

TEST_F(Nvtx, OddMessagesAreSurvived) {
  Words names;
  for (const NamedEvent& mark : features().events(EventKind::Mark)) names.push_back(mark.name.substr(0, 16));
  EXPECT_THAT(names, testing::IsSupersetOf(Words{"(no name)", std::string(16, 'x'), "not \uFFFD UTF-8"}));
}

TEST_F(Nvtx, ManyThreadsAreCountedExactly) {
  const Recording run = record({recordedProgram("annotator"), "threads", "8", "20000"}, {"--trace", "nvtx"});
  EXPECT_EQ(run.total("ranges"), 8 * 20000 * 3 + 1);
  EXPECT_EQ(run.counterNames(), Words());
  std::set<std::string> threads;
  for (const Track& track : run.session->tracks()) threads.insert(track.threadName);
  EXPECT_TRUE(threads.contains("worker 0") && threads.contains("worker 7"));
}

TEST_F(Nvtx, HundredsOfBriefThreadsAreCountedExactly) {
  EXPECT_EQ(
      record({recordedProgram("annotator"), "threads", "300", "2"}, {"--trace", "nvtx"}).total("ranges"),
      300 * 6 + 1);
}

TEST_F(Nvtx, NeedsNoDriver) {
  options_.environment["LD_LIBRARY_PATH"] = std::nullopt;
  EXPECT_EQ(record({recordedProgram("annotator")}).total("ranges"), 10);
}

TEST_F(Nvtx, UnbalancedRangesAreCountedByThread) {
  const Recording run = annotate("ranges:2 pop pop pop pushes:1000");
  EXPECT_CODES(run);
  EXPECT_EQ(run.total("ranges"), 2);
  EXPECT_EQ(run.counter("unclosed_ranges"), 1000);
  EXPECT_EQ(run.counter("stray_range_ends"), 3);
  const std::string thread = "thread " + std::to_string(*run.program().pid);
  EXPECT_EQ(integerAttribute(run.program().attributes, "unclosed ranges on " + thread), 1000);
  EXPECT_EQ(integerAttribute(run.program().attributes, "stray range ends on " + thread), 3);
  EXPECT_TRUE(run.events(EventKind::Range).back().event.has(kOpen));
}

TEST_F(Nvtx, RealNcclRangesCarryTheirPayloads) {
  const std::filesystem::path nccl = toolkitLibrary("libnccl.so.2");
  if (nccl.empty()) GTEST_SKIP() << "the CUDA toolkit here has no libnccl.so.2";
  options_.environment["LD_LIBRARY_PATH"] = std::nullopt;
  // NCCL keeps what it allocates for a failed call.
  const Recording run = record({recordedProgram("library_user"), "nccl", nccl},
                               {"--trace", "nvtx", "--env", "LSAN_OPTIONS=detect_leaks=0"});
  std::vector<NamedEvent> reductions = run.events(EventKind::Range);
  std::erase_if(reductions, [](const NamedEvent& range) { return range.name != "ncclAllReduce"; });
  ASSERT_EQ(reductions.size(), 3U);
  EXPECT_EQ(reductions[0].track.name, "NCCL");
  Words values;
  for (const Attribute& attribute : reductions[0].detail) values.push_back(toText(attribute.value));
  EXPECT_THAT(values, testing::Contains("4000"));
  EXPECT_EQ(run.only(EventKind::Range, "ncclGroupEnd").track.name, "NCCL");
  EXPECT_EQ(run.counter("unclosed_ranges"), 0);
}

}  // namespace
}  // namespace gpuline::test
