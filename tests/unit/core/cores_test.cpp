// Work that is shared out among cores. `./dev sanitize` runs these under ThreadSanitizer.

#include "core/platform/cores.h"

#include <gmock/gmock.h>

#include <atomic>
#include <random>

#include "core/findings/analysis.h"
#include "core/store/session_writer.h"
#include "tests/support/rendezvous.h"

namespace gpuline {
namespace {

class Cores : public testing::Test {
 protected:
  void TearDown() override { setCoreCount(machines_); }

 private:
  std::size_t machines_ = coreCount();
};

TEST_F(Cores, EachPartIsDoneOnceAndTheProgressOnlyGrows) {
  setCoreCount(4);
  std::vector<int> done(100);
  std::vector<double> shares;
  forEachOnCores(
      done.size(), [&](double share) { shares.push_back(share); },
      [&](std::size_t index, const Progress& progress) {
        progress(0.5);
        progress(-1);
        ++done[index];
      });
  EXPECT_THAT(done, testing::Each(1));
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_DOUBLE_EQ(shares.back(), 1);
}

TEST_F(Cores, NoneIsSpareWhileEachHasAPart) {
  setCoreCount(3);
  test::Rendezvous begun(3), asked(3);
  std::atomic<int> spare = 0;
  forEachOnCores(3, {}, [&](std::size_t, const Progress&) {
    begun.arriveAndWait();
    spare += hasSpareCores() ? 1 : 0;
    asked.arriveAndWait();
  });
  EXPECT_EQ(spare, 0);
  EXPECT_TRUE(hasSpareCores());
}

TEST_F(Cores, APartThatFailsStopsTheOthersAndReachesTheCaller) {
  setCoreCount(2);
  const auto work = [](std::size_t index, const Progress& progress) {
    if (index == 1) throw std::range_error("damaged");
    while (true) progress(0);
  };
  EXPECT_THROW(forEachOnCores(5, [](double) {}, work), std::range_error);
}

/// Each process has more than two batches of work, in steps that end with a wait.
SessionPtr runOfThreeTrainers() {
  const auto writer = SessionWriter::createTemporary();
  const StringId launch = writer->internName("cudaLaunchKernel"), step = writer->internName("step"),
                 wait = writer->internName("cudaDeviceSynchronize"), kernel = writer->internName("k");
  std::mt19937 random(1);
  for (int number = 0; number < 3; ++number) {
    const ProcessId process = writer->addProcess({.pid = number + 1});
    const DeviceId device = writer->addDevice({.number = number});
    const std::array streams = {writer->addTrack({TrackKind::Stream, process, device, 7}),
                                writer->addTrack({TrackKind::Stream, process, device, 8})};
    const TrackId calls = writer->addTrack({.kind = TrackKind::Api, .process = process, .thread = 1});
    const TrackId ranges = writer->addTrack({.kind = TrackKind::Ranges, .process = process, .thread = 1});
    std::array<Time, 2> freeFrom{};
    std::uint64_t correlation = 0;
    for (Time now = 0; correlation < 70'000;) {
      const Time begun = std::exchange(now, now + 300'000);
      for (int index = 0; index < 50; ++index, now += 6000) {
        Event event{now, 4000, ++correlation};
        event.name = launch;
        event.kind = EventKind::RuntimeCall;
        writer->addEvent(calls, event);
        Time& free = freeFrom.at(index % 2);
        event.start = std::max(now + 6000, free + 1000);
        event.duration = static_cast<Time>(1000 + random() % 20'000);
        event.name = kernel;
        event.kind = EventKind::Kernel;
        writer->addEvent(streams.at(index % 2), event);
        free = event.end();
      }
      const Time end = std::max({freeFrom[0], freeFrom[1], now}) + 5000;
      writer->addEvent(calls,
                       {.start = now, .duration = end - now, .name = wait, .kind = EventKind::RuntimeCall});
      writer->addEvent(ranges,
                       {.start = begun, .duration = end - begun, .name = step, .kind = EventKind::Range});
      now = end;
    }
  }
  writer->finish();
  return writer->session();
}

TEST_F(Cores, AnAnalysisIsTheSameOnAnyNumberOfThem) {
  const SessionPtr session = runOfThreeTrainers();
  const auto figuresOn = [&](std::size_t cores) {
    setCoreCount(cores);
    const Analysis analysis = analyse(*session);
    EXPECT_EQ(analysis.devices.size(), 3);
    EXPECT_EQ(analysis.steps.size(), 3);
    EXPECT_FALSE(analysis.findings.empty());
    std::vector<Time> figures;
    for (const DeviceTime& device : analysis.devices) {
      figures.push_back(device.busy);
      for (const IdleCauseInfo& info : kIdleCauses) figures.push_back(device.idleByCause[info.cause]);
    }
    for (const Steps& found : analysis.steps) {
      for (const Step& step : found.steps) figures.push_back(step.span.end);
    }
    for (const Finding& finding : analysis.findings) figures.push_back(finding.cost);
    return figures;
  };
  const std::vector<Time> alone = figuresOn(1);
  EXPECT_EQ(figuresOn(2), alone);
  EXPECT_EQ(figuresOn(8), alone);
}

}  // namespace
}  // namespace gpuline
