#pragma once

#include "collector/host/sample/perf_events.h"
#include "collector/host/sample/process_stacks.h"
#include "collector/host/sample/thread_timeline.h"

namespace gpuline::host {

/// The reader's side of one process: follows its threads, and takes their stacks.
class WatchedProcess {
 public:
  /// What the processes of a recording share.
  struct Common {
    Time period = 0;
    bool hasSamples = false;  ///< Otherwise every thread is polled through /proc.
    bool samplesInKernel = false;
    Thinning thinning;
    CodeFiles files;
    ProcessMemory memory;
    RawStackPtr unknown;
    Time allowance = 0;  ///< For looking at threads. When it is used up, most are looked at seldom.
  };

  WatchedProcess(Common& common, pid_t pid, const WatchedProcess* parent, Time bornAt);

  void take(const PerfRecord& record, Time now);
  /// For the first thread of a process that `parent` has forked.
  void inheritName(const WatchedProcess& parent, pid_t parentThread);
  /// Looks at the threads of which the kernel's records do not tell enough.
  void look(Time now);
  /// Brings its threads and code up to date from /proc. `afterGap`: records have been missed.
  void rescan(Time now, bool afterGap);
  /// Ends its threads' stacks.
  void suspend(Time now);
  void end(Time now);

  bool ended() const { return threads_.empty(); }
  bool runsPython() const { return stacks_.runsPython(); }
  /// When one of its Python threads was last sampled.
  Time pythonSampledAt() const { return pythonSampledAt_; }
  /// With the exchange's mutex held.
  void publish(SampleExchange& exchange);

 private:
  struct Thread : ProcessStacks::Thread {
    ThreadTimeline timeline;
    std::string name;
    bool nameTold = false;
    bool ours = false;    ///< gpuline or CUPTI started it.
    bool unsure = false;  ///< No record has told its state since a gap.
    Time lookedAt = 0;
    std::string polledCall;  ///< `BlockedCall::line` at the last poll.
    Time seenInCallAt = 0;
    int samplesPassedOver = 0;
  };

  Thread& threadWithId(pid_t id, Time time);
  void endThread(Thread& thread, Time time);
  int strideOf(const Thread& thread) const {
    return common_.thinning.stride(Thinning::groupOf(pid_, thread.id));
  }
  void takeSample(Thread& thread, const PerfRecord& record, Time now);
  void setName(Thread& thread, std::string_view name);
  void addSample(Thread& thread, Time time, const RawStackPtr& stack);
  void setWait(Thread& thread, const RawStackPtr& stack);
  bool wantsLook(const Thread& thread, Time now) const;
  bool wantsGlance(const Thread& thread, Time now) const;
  /// Far cheaper than a look, since it reads no stack. If the wait has ended, a look follows.
  void glanceAt(Thread& thread, Time now);
  void lookAt(Thread& thread, Time now);
  void poll(Thread& thread, Time now);
  void followGil(Time now);
  void collectSpans(Thread& thread);

  Common& common_;
  pid_t pid_;
  ProcessStacks stacks_;
  std::map<pid_t, Thread> threads_;
  std::vector<pid_t> ancestors_;
  Time bornAt_;
  Time endedAt_ = 0;
  bool onlyForked_;
  bool inOwnNamespace_ = false;
  std::vector<std::string> command_;
  Time ran_ = 0;
  Time commandDueAt_ = 0;  // In the time that it has run.
  std::string size_;       // Of its address space, which tells when its code may have changed.
  bool stirred_ = false;   // A thread has run since the last look.
  bool accessChecked_ = false;
  Time pythonSampledAt_ = 0;
  GilSpan gil_;
  Time lookedAt_;
  SampledProcess news_;  // Since it was last published.
  std::shared_ptr<SampledProcess> published_;
};

}  // namespace gpuline::host
