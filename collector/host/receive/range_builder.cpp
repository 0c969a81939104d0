#include "collector/host/receive/range_builder.h"

#include <algorithm>
#include <utility>

#include "collector/host/flaws.h"
#include "collector/host/receive/torch_names.h"
#include "core/model/recorded_names.h"
#include "core/model/tensor.h"

namespace gpuline::host {
namespace {

using Shape = wire::Annotation::Shape;

// A program that pushes and never pops would otherwise make every commit longer than the last.
constexpr std::size_t kMostOpenRangesShown = 4096;

}  // namespace

void RangeBuilder::turnToStack(StackKey key) { lastStack_ = {key, &stacks_[key]}; }

// Inlined, so that an annotation made for the call is built in its place.
[[gnu::always_inline]] inline void RangeBuilder::open(OpenRange& range, std::uint32_t thread,
                                                      const wire::Annotation& annotation,
                                                      std::string_view name, std::string_view payloads) {
  range.plainName = plainNames_.find(name);  // Not from the copy: reading bytes just stored stalls.
  range.begin = annotation;
  range.thread = thread;
  range.name.clear();
  range.name += name;  // Quicker than assigning, which allows for overlap.
  range.payloads.clear();
  if (!payloads.empty()) range.payloads += payloads;
}

void RangeBuilder::open(OpenRange& range, std::uint32_t thread, const wire::Annotation& annotation,
                        std::string_view tail) {
  open(range, thread, annotation, dictionary_.message(annotation, tail),
       tail.substr(std::min<std::size_t>(annotation.textSize, tail.size())));
}

[[gnu::always_inline]] inline RangeBuilder::OpenRange& RangeBuilder::push(std::uint32_t thread,
                                                                          std::uint32_t domain,
                                                                          std::uint64_t depth, Time time) {
  Stack& stack = stackOf(thread, domain);
  abandonFrom(stack, depth, time);
  if (!stack.track) stack.track = tracks_.ofThread(TrackKind::Ranges, thread, dictionary_.domainName(domain));
  if (stack.size == stack.ranges.size()) stack.ranges.emplace_back();
  OpenRange& range = stack.ranges[stack.size++];
  range.track = *stack.track;
  return range;
}

void RangeBuilder::add(std::uint32_t thread, const wire::RangePush& pushed, std::string_view name) {
  open(push(thread, pushed.domain, pushed.depth, pushed.time), thread,
       {.time = pushed.time, .id = pushed.depth, .domain = pushed.domain, .shape = Shape::Push}, name, {});
}

void RangeBuilder::add(std::uint32_t thread, const wire::Annotation& annotation, std::string_view tail) {
  if (annotation.shape == Shape::Unrecorded || annotation.shape == Shape::Lent) {
    std::vector<OpenRange>& around = aroundNextNode_[thread];
    if (around.size() < kMostOpenRangesShown) open(around.emplace_back(), thread, annotation, tail);
    return;
  }
  if (annotation.shape == Shape::Push)
    return open(push(thread, annotation.domain, annotation.id, annotation.time), thread, annotation, tail);

  // These do not nest, so they cannot share the lanes that stand for depth.
  Stack& stack = stackOf(thread, annotation.domain);
  if (!stack.looseTrack) {
    stack.looseTrack = tracks_.ofThread(TrackKind::Ranges, thread,
                                        recorded::startEndTrack(dictionary_.domainName(annotation.domain)));
  }
  OpenRange range{.track = *stack.looseTrack};
  open(range, thread, annotation, tail);
  if (annotation.shape != Shape::Start) return close(range, annotation.time, {});
  if (const auto early = earlyEnds_.extract(annotation.id))
    return close(range, early.mapped().time, early.mapped().payloads);
  started_.insert_or_assign(annotation.id, std::move(range));
}

void RangeBuilder::add(std::uint32_t thread, const wire::RangePop& pop, std::string_view payloads) {
  if (pop.depth < 0) return countStray(thread);
  const auto depth = static_cast<std::uint64_t>(pop.depth);
  Stack& stack = stackOf(thread, pop.domain);
  abandonFrom(stack, depth + 1, pop.time);
  // Otherwise its push was dropped, or was made before a fork and is the parent's.
  if (stack.size != 0 && stack.ranges[stack.size - 1].begin.id == depth)
    close(stack.ranges[--stack.size], pop.time, payloads);
}

void RangeBuilder::add(std::uint32_t thread, const wire::RangeEnd& end, std::string_view payloads) {
  if (const auto started = started_.extract(end.id)) return close(started.mapped(), end.time, payloads);
  if (!earlyEnds_.try_emplace(end.id, EarlyEnd{end.time, thread, std::string(payloads)}).second)
    countStray(thread);
}

[[gnu::always_inline]] inline Event RangeBuilder::toEvent(const OpenRange& range, Time end,
                                                          std::uint8_t flags) {
  const wire::Annotation& begin = range.begin;
  Event event{
      .start = begin.time,
      .duration = std::max<Time>(0, end - begin.time),
      .name = range.plainName,
      .detail = dictionary_.detail(begin, range.payloads),
      .kind = begin.shape == Shape::Push || begin.shape == Shape::Start ? EventKind::Range : EventKind::Mark,
      .flags = flags};
  if (begin.shape == Shape::Push && begin.id < kAnyLane) event.lane = static_cast<std::uint16_t>(begin.id);
  if (begin.valueType != wire::Annotation::Value::None) event.value = begin.value;
  if (begin.valueType == wire::Annotation::Value::Real) event.flags |= kRealValue;
  if (event.name == 0) applyName(range, event);
  return event;
}

void RangeBuilder::applyName(const OpenRange& range, Event& event) {
  const std::optional<TorchName> torch = splitTorchName(range.name);
  if (!torch || range.begin.shape != Shape::Push) {
    event.name = sink_.internName(range.name);
    if (!torch) plainNames_.put(range.name, event.name);
    return;
  }
  sawOperators_ = true;
  event.name = sink_.internName(torch->name);
  event.serial = torch->id;
  if (torch->sequence != kNoValue) setValue(event, torch->sequence);
  if (torch->isOperator) event.kind = EventKind::Operator;
  if (!torch->shapes.empty()) {
    event.detail = shapeDetails_.get(sink_, torch->shapes,
                                     [&] { return attributesOf(ShapesLabel{std::string(torch->shapes)}); });
  }
}

void RangeBuilder::close(OpenRange& range, Time end, std::string_view payloads) {
  if (!payloads.empty()) range.payloads += payloads;
  sink_.addEvent(range.track, toEvent(range, end, 0));
}

void RangeBuilder::abandon(const OpenRange& range, Time end) {
  sink_.addEvent(range.track, toEvent(range, end, kOpen));
  sink_.count(flaws::kUnclosedRanges, 1);
  ++imbalances_[range.thread].unclosed;
}

void RangeBuilder::countStray(std::uint32_t thread) {
  sink_.count(flaws::kStrayEnds, 1);
  ++imbalances_[thread].strayEnds;
}

void RangeBuilder::endPass() {
  for (auto early = earlyEnds_.begin(); early != earlyEnds_.end();) {
    const bool stray = std::exchange(early->second.seenBefore, true);
    if (stray) countStray(early->second.thread);
    early = stray ? earlyEnds_.erase(early) : std::next(early);
  }
}

void RangeBuilder::endThread(std::uint32_t thread, Time time) {
  lastStack_ = {};
  for (auto stack = stacks_.lower_bound({thread, 0});
       stack != stacks_.end() && stack->first.first == thread;) {
    abandonFrom(stack->second, 0, time);
    stack = stacks_.erase(stack);
  }
}

std::vector<GraphNodes::OpenRange> RangeBuilder::takeRangesAround(std::uint32_t thread) {
  constexpr std::size_t kDeepestKept = 256;
  std::vector<GraphNodes::OpenRange> own;
  std::vector<GraphNodes::OpenRange> lent;
  const auto note = [&](const OpenRange& range) {
    const TorchName parts = splitTorchName(range.name).value_or(TorchName{range.name});
    (range.begin.shape == Shape::Lent ? lent : own)
        .push_back(
            {{std::string(parts.name), std::string(parts.shapes), parts.isOperator}, range.begin.time});
  };
  for (const OpenRange& range : std::exchange(aroundNextNode_[thread], {})) note(range);
  for (auto stack = stacks_.lower_bound({thread, 0}); stack != stacks_.end() && stack->first.first == thread;
       ++stack) {
    for (const OpenRange& range :
         std::span(stack->second.ranges).first(std::min(stack->second.size, kDeepestKept)))
      note(range);
  }
  const auto isOperator = [](const GraphNodes::OpenRange& open) { return open.range.isOperator; };
  std::stable_sort(own.begin(), own.end(), [](const auto& a, const auto& b) { return a.start < b.start; });
  // Only a thread that is in no range of its own works for the one that captures.
  if (!own.empty() && !isOperator(own.front())) return own;
  std::erase_if(lent, isOperator);
  own.insert(own.begin(), lent.begin(), lent.end());
  return own;
}

template <typename Visit>
void RangeBuilder::visitOpen(Visit visit) {
  for (const auto& [key, stack] : stacks_) {
    for (std::size_t i = 0; i < stack.size; ++i) visit(stack.ranges[i]);
  }
  for (const auto& [id, range] : started_) visit(range);
}

void RangeBuilder::listOpen(Time now, std::vector<TrackEvent>& underWay) {
  std::size_t shown = 0;
  visitOpen([&](const OpenRange& range) {
    if (shown++ < kMostOpenRangesShown) underWay.push_back({range.track, toEvent(range, now, kOpen)});
  });
}

void RangeBuilder::finish(Time end, Process& process) {
  endPass();
  endPass();
  std::vector<const OpenRange*> open;
  visitOpen([&](const OpenRange& range) { open.push_back(&range); });
  std::stable_sort(open.begin(), open.end(), [](const OpenRange* a, const OpenRange* b) {
    return std::pair(a->thread, a->begin.time) < std::pair(b->thread, b->begin.time);
  });
  for (const OpenRange* range : open) {
    abandon(*range, end);
    if (process.openRanges.size() < kMostOpenRangesShown) {
      const std::string_view name = splitTorchName(range->name).value_or(TorchName{range->name}).name;
      process.openRanges.push_back({std::string(name), tracks_.threadLabel(range->thread)});
    }
  }
  for (const auto& [thread, imbalance] : imbalances_) {
    const std::string label = tracks_.threadLabel(thread);
    if (imbalance.unclosed != 0)
      process.attributes.push_back({"unclosed ranges on " + label, imbalance.unclosed});
    if (imbalance.strayEnds != 0)
      process.attributes.push_back({"stray range ends on " + label, imbalance.strayEnds});
  }
}

}  // namespace gpuline::host
