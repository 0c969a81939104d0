#include "core/store/catch_up.h"

#include <gmock/gmock.h>

#include <random>

#include "core/store/replica.h"
#include "core/store/session_writer.h"
#include "tests/support/paths.h"

namespace gpuline {
namespace {

std::vector<std::tuple<TrackId, Time, Time, std::string>> replayedEvents(const Session& session) {
  std::vector<std::tuple<TrackId, Time, Time, std::string>> events;
  session.visitEvents(session.allTracks(), {}, [&](TrackId track, const Event& event) {
    events.emplace_back(track, event.start, event.duration, session.name(event.name));
    return true;
  });
  return events;
}

TEST(CatchUp, ALateReplicaEndsUpAsOneThatSawEverythingWhileTheWriterGoesOn) {
  for (const std::optional<Time> keepLast : {std::optional<Time>(), std::optional<Time>(5'000'000)}) {
    const test::TempDir folder;
    std::mt19937 random(5);
    Replica early;
    std::optional<Replica> late;
    const auto writer = SessionWriter::create(folder / "run.gpuline", {.onCommit =
                                                                           [&](std::string_view transaction) {
                                                                             early.apply(transaction);
                                                                             if (late)
                                                                               late->apply(transaction);
                                                                           },
                                                                       .keepLast = keepLast});
    writer->addProcess({.pid = 1});
    Time now = 0;
    TrackId track = writer->addTrack({.kind = TrackKind::Ranges, .thread = 0});
    const auto goOn = [&] {
      if (random() % 40 == 0) track = writer->addTrack({.kind = TrackKind::Ranges, .thread = now});
      for (int i = 0; i < 500; ++i, now += 100)
        writer->addEvent(track, {.start = now,
                                 .duration = static_cast<Time>(random() % 90),
                                 .name = writer->internName(std::to_string(random() % 5000)),
                                 .kind = EventKind::Range});
      writer->addConsole({now, ConsoleStream::Output, std::string(30'000, static_cast<char>(random()))});
      const TrackEvent open{track, {.start = now, .duration = 1, .kind = EventKind::Range, .flags = kOpen}};
      writer->commit(now, {&open, 1});
    };
    for (int commit = 0; commit < 150; ++commit) goOn();

    late.emplace();
    int slices = 0;
    for (CatchUp catchUp; const auto slice = catchUp.next(*writer->part()); ++slices) {
      late->apply(*slice);
      for (int commit = 0; commit < 10; ++commit) goOn();
    }
    EXPECT_GT(slices, 1);
    EXPECT_TRUE(replayedEvents(*late->session()) == replayedEvents(*early.session()));
    EXPECT_TRUE(late->session()->console() == early.session()->console());
    writer->finish();
    EXPECT_TRUE(replayedEvents(*late->session()) == replayedEvents(*writer->session()));
  }
}

}  // namespace
}  // namespace gpuline
