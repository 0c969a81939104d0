#pragma once

#include <sstream>

#include "collector/host/sample/sampling_limits.h"
#include "core/model/sampled_frame.h"
#include "tests/recording/harness/recording.h"

namespace gpuline::test {

/// One stretch of one frame, with the frames that it was called from.
struct SampledCall {
  SampledFrame frame;
  TimeSpan span;
  Track track;
  std::vector<SampledFrame> callers;  ///< Outermost first.

  bool isUnder(std::string_view function) const {
    return std::ranges::any_of(callers,
                               [&](const SampledFrame& caller) { return caller.function == function; });
  }
};

class SampledRun : public Recording {
 public:
  explicit SampledRun(Recording recording) : Recording(std::move(recording)) {
    std::vector<NamedEvent> frames = events(EventKind::SampledFrame);
    std::ranges::sort(frames, {}, [](const NamedEvent& one) {
      return std::tuple(one.track.thread, one.event.start, one.event.lane);
    });
    std::vector<SampledFrame> stack;
    for (const NamedEvent& one : frames) {
      stack.resize(one.event.lane);
      calls.push_back({sampledFrameOf(one.name, one.detail), one.event.span(), one.track, stack});
      stack.push_back(calls.back().frame);
    }
  }

  /// In milliseconds.
  double timeWhere(const std::function<bool(const SampledCall&)>& condition) const {
    Time total = 0;
    for (const SampledCall& call : calls) total += condition(call) ? call.span.length() : 0;
    return static_cast<double>(total) / 1e6;
  }
  double timeIn(std::string_view function, std::string_view caller = {}) const {
    return timeWhere([&](const SampledCall& call) {
      return call.frame.function == function && (caller.empty() || call.isUnder(caller));
    });
  }
  double printed(const char* key) const { return nlohmann::json::parse(out)[key].get<double>() / 1e6; }

  std::vector<SampledCall> calls;
};

class SamplingTest : public StandinTest {
 protected:
  void SetUp() override {
    StandinTest::SetUp();
    if (kSanitized) GTEST_SKIP() << "a sanitizer changes the stacks";
    if (host::SamplingLimits::ofMachine().diagnosis()) GTEST_SKIP() << "this system limits sampling";
  }

  SampledRun sample(const Words& command, const Words& flags = {}) const {
    Words words = wrapper_;
    for (const std::string& word : recordCommand(command, flags)) words.push_back(word);
    return SampledRun(collect(run(words, options_)));
  }

  /// The plant's function has the planted time, nearly all at the marked line, in a source that is unchanged.
  void expectPlant(Words command, const std::string& plant, const std::string& function,
                   std::optional<FrameRole> note = {}) const {
    SCOPED_TRACE(command.front() + " " + plant);
    command.insert(command.end(), {plant, "15"});
    // A machine that starves the sampler loses samples, and says so.
    for (int triesLeft = 4;; --triesLeft) {
      const SampledRun run = sample(command);
      ASSERT_EQ(run.status, 0) << run.err;
      ASSERT_EQ(run.state(), "complete") << run.err;
      const double planted = run.printed("planted_ns");
      const double named = run.timeIn(function);
      const double atLine = run.timeWhere([&](const SampledCall& call) {
        return call.frame.function == function && isPlant(call.frame.source, plant);
      });
      const double noted = run.timeWhere(
          [&](const SampledCall& call) { return call.frame.role == note && call.isUnder(function); });
      const bool right = std::abs(named - planted) < planted / 10 && atLine > planted * 0.8 &&
                         (!note || noted > planted * 0.7);
      if (right) return;
      ASSERT_GT(triesLeft, 0) << planted << " ms planted, " << named << " named, " << atLine
                              << " at the line, " << noted << " noted\n"
                              << run.err;
    }
  }

  static bool isPlant(const SourceLine& source, const std::string& plant) {
    const std::string text = readFile(source.file);
    std::istringstream lines(text);
    std::string line;
    for (std::int64_t number = 0; number < source.line.value_or(0); ++number) std::getline(lines, line);
    return line.ends_with("plant: " + plant) && source.checksum == sourceChecksum(text);
  }

  /// Root may do more than a user, also after a change of user unless it gives up its capabilities.
  void dropPrivilege() {
    if (geteuid() == 0) wrapper_ = {"setpriv", "--bounding-set=-all", "--inh-caps=-all"};
  }
  void refuse(const char* what) { wrapper_ = {recordedProgram("hard_to_sample"), "refuse", what}; }

  Words wrapper_;
};

}  // namespace gpuline::test
