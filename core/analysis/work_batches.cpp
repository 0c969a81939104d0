#include "core/analysis/work_batches.h"

#include <algorithm>
#include <utility>

#include "core/platform/cores.h"

namespace gpuline {

// A small batch stays in the processor's cache, but each one looks at every track again.
WorkBatches::WorkBatches(const Session& session, Time from, Visit visit, VisitLost visitLost)
    : session_(session),
      size_(std::clamp<std::size_t>(16 * session.tracks().size(), 1 << 14, 1 << 17)),
      visit_(std::move(visit)),
      visitLost_(std::move(visitLost)),
      filling_(std::make_shared<Batch>(Batch{.from = from})) {}

void WorkBatches::add(const Work& work) {
  handOnIfFull();
  const ProcessId process = session_.tracks()[work.track].process;
  std::vector<Work>& works = filling_->processes[process].works;
  filling_->order.emplace_back(process, works.size());
  works.push_back(work);
  filling_->until = work.event.start;
}

void WorkBatches::addLost(TrackId stream, const Event& work) {
  handOnIfFull();
  filling_->lost.push_back({stream, work});
}

void WorkBatches::handOnIfFull() {
  constexpr std::size_t kMostUnderWay = 3;
  if (filling_->order.size() + filling_->lost.size() < size_) return;
  const bool alone = !hasSpareCores();
  for (; underWay_.size() >= (alone ? 1 : kMostUnderWay); underWay_.pop_front()) underWay_.front().get();
  if (alone) return handOn(*std::exchange(filling_, batchAfter(*filling_)));
  auto task = [this, batch = std::exchange(filling_, batchAfter(*filling_)),
               before = underWay_.empty() ? std::shared_future<void>() : underWay_.back()]() mutable {
    // A future keeps its task, which must not keep every batch before it.
    const auto own = std::move(batch);
    const auto earlier = std::move(before);
    if (needsGraphs_ && own->processes.size() == 1) graphOf(*own, own->processes.begin()->first);
    if (earlier.valid()) earlier.get();
    handOn(*own);
  };
  underWay_.push_back(std::async(std::launch::async | std::launch::deferred, std::move(task)).share());
}

std::shared_ptr<WorkBatches::Batch> WorkBatches::batchAfter(const Batch& full) const {
  constexpr std::ptrdiff_t kLastKept = 16;
  auto next = std::make_shared<Batch>(Batch{.from = std::max(full.from, full.until), .until = full.until});
  next->order.reserve(full.order.size());
  for (const auto& [process, own] : full.processes) {
    std::vector<Work>& kept = next->processes[process].works;
    kept.reserve(own.works.size() + own.works.size() / 16);
    // Work of another device may follow long after that device's last.
    std::vector<bool> seen(session_.devices().size() + 1);
    for (auto work = own.works.rbegin(); work != own.works.rend(); ++work) {
      const std::size_t device = session_.tracks()[work->track].device.value_or(seen.size() - 1);
      if (!seen[device] || work->event.end() >= full.until || work - own.works.rbegin() < kLastKept)
        kept.push_back(*work);
      seen[device] = true;
    }
    std::ranges::reverse(kept);
  }
  return next;
}

void WorkBatches::finish(Time until) {
  for (; !underWay_.empty(); underWay_.pop_front()) underWay_.front().get();
  filling_->until = std::max(filling_->until, until);
  handOn(*filling_);
}

GapEnd WorkBatches::endOf(ProcessId process) {
  return {[this, process]() -> const DependencyGraph& { return graphOf(*filling_, process); }};
}

void WorkBatches::handOn(Batch& batch) {
  for (const auto& [stream, work] : batch.lost) visitLost_(stream, work);
  ProcessId current = kNoNode;
  const Work* works = nullptr;
  bool asked = false;
  GapEnd end{[&]() -> const DependencyGraph& {
    asked = true;
    return graphOf(batch, current);
  }};
  for (const auto& [process, id] : batch.order) {
    if (std::exchange(current, process) != process) {
      // Building the graph moves the work into it, but not in memory.
      const OfProcess& own = batch.processes[process];
      works = (own.graph ? own.graph->works : own.works).data();
    }
    end.work = id;
    visit_(works[id], end);
  }
  needsGraphs_ = asked;
}

const DependencyGraph& WorkBatches::graphOf(Batch& batch, ProcessId process) const {
  OfProcess& own = batch.processes[process];
  if (own.graph) return *own.graph;
  TimeSpan calls = {batch.from, batch.until};
  for (const Work& work : own.works) {
    if (work.event.start >= batch.from) calls.start = std::min(calls.start, work.issued());
  }
  return own.graph.emplace(buildGraph(session_, process, std::exchange(own.works, {}), calls));
}

}  // namespace gpuline
