#pragma once

#include "collector/host/receive/graph_nodes.h"
#include "collector/host/receive/nvtx_dictionary.h"
#include "collector/host/receive/recent_names.h"
#include "collector/host/receive/track_table.h"

namespace gpuline::host {

/// Pairs the beginnings and ends of one process's NVTX ranges.
class RangeBuilder {
 public:
  RangeBuilder(EventSink& sink, TrackTable& tracks) : sink_(sink), tracks_(tracks), dictionary_(sink) {}

  NvtxDictionary& dictionary() { return dictionary_; }

  bool sawOperators() const { return sawOperators_; }

  void add(std::uint32_t thread, const wire::Annotation& annotation, std::string_view tail);
  void add(std::uint32_t thread, const wire::RangePush& pushed, std::string_view name);
  void add(std::uint32_t thread, const wire::RangePop& pop, std::string_view payloads);
  void add(std::uint32_t thread, const wire::RangeEnd& end, std::string_view payloads);

  /// An end may be read before its start, which is in another thread's ring; but no later than in the next
  /// pass.
  void endPass();
  /// The thread has exited, so what it pushed will never be popped.
  void endThread(std::uint32_t thread, Time time);

  /// For a graph node that the thread is making, outermost first.
  std::vector<GraphNodes::OpenRange> takeRangesAround(std::uint32_t thread);

  void listOpen(Time now, std::vector<TrackEvent>& underWay);
  void finish(Time end, Process& process);

 private:
  struct OpenRange {
    wire::Annotation begin;
    std::uint32_t thread;
    TrackId track;
    StringId plainName = 0;  ///< The id of `name`, if that was among `plainNames_`.
    std::string name;
    std::string payloads;
  };
  /// Entries above `size` are kept for their strings' memory.
  struct Stack {
    std::vector<OpenRange> ranges;
    std::size_t size = 0;
    std::optional<TrackId> track;
    std::optional<TrackId> looseTrack;
  };
  using StackKey = std::pair<std::uint32_t, std::uint32_t>;  // A thread and a domain.
  struct EarlyEnd {
    Time time;
    std::uint32_t thread;
    std::string payloads;
    bool seenBefore = false;
  };
  struct Imbalance {
    std::int64_t unclosed = 0;
    std::int64_t strayEnds = 0;
  };

  Stack& stackOf(std::uint32_t thread, std::uint32_t domain) {
    if (lastStack_.second == nullptr || lastStack_.first != StackKey{thread, domain})
      turnToStack({thread, domain});
    return *lastStack_.second;
  }
  void turnToStack(StackKey key);
  /// The new top of the thread's stack, yet to be opened.
  OpenRange& push(std::uint32_t thread, std::uint32_t domain, std::uint64_t depth, Time time);
  void open(OpenRange& range, std::uint32_t thread, const wire::Annotation& annotation, std::string_view name,
            std::string_view payloads);
  void open(OpenRange& range, std::uint32_t thread, const wire::Annotation& annotation,
            std::string_view tail);
  Event toEvent(const OpenRange& range, Time end, std::uint8_t flags);
  /// Interns the name, and gives the event whatever else PyTorch has written in it.
  void applyName(const OpenRange& range, Event& event);
  void close(OpenRange& range, Time end, std::string_view payloads);
  void abandon(const OpenRange& range, Time end);
  void abandonFrom(Stack& stack, std::uint64_t depth, Time end) {
    while (stack.size != 0 && stack.ranges[stack.size - 1].begin.id >= depth)
      abandon(stack.ranges[--stack.size], end);
  }
  void countStray(std::uint32_t thread);
  template <typename Visit>
  void visitOpen(Visit visit);

  EventSink& sink_;
  TrackTable& tracks_;
  NvtxDictionary dictionary_;
  RecentNames plainNames_;  // Those that are not PyTorch's.
  DetailCache shapeDetails_;
  bool sawOperators_ = false;
  std::map<StackKey, Stack> stacks_;
  std::pair<StackKey, Stack*> lastStack_{};
  std::unordered_map<std::uint64_t, OpenRange> started_;
  std::unordered_map<std::uint64_t, EarlyEnd> earlyEnds_;
  std::map<std::uint32_t, Imbalance> imbalances_;
  std::map<std::uint32_t, std::vector<OpenRange>> aroundNextNode_;  // By thread.
};

}  // namespace gpuline::host
