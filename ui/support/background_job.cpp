#include "ui/support/background_job.h"

#include <QCoreApplication>
#include <QElapsedTimer>
#include <QThreadPool>
#include <atomic>

#include "core/model/error.h"
#include "core/platform/cores.h"
#include "core/platform/platform.h"

namespace gpuline::ui {

namespace {

using JobClock = std::chrono::steady_clock;
std::atomic<JobClock::time_point> viewStillFrom;
std::atomic<JobClock::time_point> firstFrameBy;

QThreadPool& jobPool() {
  static QThreadPool* const pool = [] {
    shareOneHeap();
    keepFreedMemory();
    // Each core that analyses holds some tens of megabytes.
    setCoreCount(std::min<std::size_t>(coreCount(), 3));
    // With a thread for each core, one long import would hold up every short task on a small machine.
    QThreadPool* global = QThreadPool::globalInstance();
    global->setMaxThreadCount(std::max(global->maxThreadCount(), 16));
    return global;
  }();
  return *pool;
}

}  // namespace

struct BackgroundJob::Run {
  std::atomic<bool> cancelled = false;
  std::atomic<double> share = -1;
};

BackgroundJob::BackgroundJob(std::function<void(const QString&)> onFailure, Yields yields)
    : onFailure_(std::move(onFailure)), yields_(yields) {
  rest_.setSingleShot(true);
  rest_.callOnTimeout([this] { startWaiting(); });
}

void BackgroundJob::makeWayForFrames() { viewStillFrom = JobClock::now() + std::chrono::milliseconds(60); }

void BackgroundJob::makeWayForFirstFrame(bool awaited) {
  firstFrameBy = JobClock::now() + std::chrono::milliseconds(awaited ? 300 : 0);
}

void BackgroundJob::restart(Task task) {
  cancel();
  refresh(std::move(task));
}

void BackgroundJob::refresh(Task task) {
  waiting_ = std::move(task);
  if (running_ || rest_.isActive()) return;
  // What can wait starts once the window's thread is free, so as not to compete with it for cores and the
  // heap.
  if (yields_ == Yields::Never) {
    startWaiting();
  } else {
    rest_.start(0);
  }
}

void BackgroundJob::cancel() {
  if (running_) running_->cancelled = true;
  running_.reset();
  waiting_ = nullptr;
  rest_.stop();
}

double BackgroundJob::share() const { return running_ ? running_->share.load() : -1; }

void BackgroundJob::startWaiting() {
  if (!waiting_) return;
  running_ = std::make_shared<Run>();
  // `this` is used only back on the window's thread, and only if the destructor has not cancelled the run.
  jobPool().start([this, run = running_, yields = yields_, task = std::exchange(waiting_, nullptr),
                   app = qApp] {
    QElapsedTimer clock;
    clock.start();
    Result result;
    try {
      if (run->cancelled) return;
      result = task([&](double share) {
        const bool patient = yields == Yields::AtOnce || (yields != Yields::Never && clock.hasExpired(150));
        while (yields == Yields::IfLong && !run->cancelled && JobClock::now() < firstFrameBy.load())
          QThread::msleep(5);
        while (patient && !run->cancelled && JobClock::now() < viewStillFrom.load()) QThread::msleep(10);
        if (run->cancelled) throw Cancelled();
        run->share = share;
      });
    } catch (const std::exception& error) {
      result = [this, message = QString::fromUtf8(error.what())] { onFailure_(message); };
    }
    QMetaObject::invokeMethod(app, [this, run, result = std::move(result), took = clock.elapsed()] {
      if (run->cancelled) return;
      running_.reset();
      rest_.start(static_cast<int>(std::min<qint64>(2 * took, 5000)));
      result();
    });
  });
}

}  // namespace gpuline::ui
