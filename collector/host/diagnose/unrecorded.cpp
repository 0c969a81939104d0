// Processes that had our variables, and could not hand their records over.

#include <fmt/core.h>

#include <cstring>

#include "collector/host/diagnose/diagnose.h"
#include "collector/host/diagnose/sandbox.h"
#include "collector/wire/datagram.h"
#include "core/model/text.h"

namespace gpuline::host {
namespace {

constexpr const char* kUnreachable = "process-unreachable";
constexpr const char* kKeepRunningAdvice = "Do not leave `gpuline record` stopped while the program runs.";

Diagnosis noConnection(pid_t pid, const std::string& subject, int error, const std::string& loss) {
  if (wire::Delivery{error}.queueFull()) {
    return {kUnreachable, pid,
            fmt::format("{} found gpuline stopped and its queue full, so {}.", subject, loss),
            kKeepRunningAdvice};
  }
  return {kUnreachable, pid,
          fmt::format("{} could not reach gpuline ({}), so {}.", subject, std::strerror(error), loss),
          adviceOnConnecting(error)};
}

/// `dropped` is none if the process never had a guest that could count.
Diagnosis explain(pid_t pid, const std::string& subject, const Unrecorded& process,
                  std::optional<std::int64_t> dropped) {
  const std::string loss = !dropped        ? "nothing of it was recorded"
                           : *dropped == 0 ? "some of its records may be missing"
                                           : "it lost " + formatCount(*dropped, "record", "records");
  const auto error = static_cast<int>(process.value);
  switch (process.cause) {
    case Unrecorded::Cause::OtherVersion:
      return {"records-dropped", pid,
              fmt::format("{} loaded the recording library of another version of gpuline (protocol {}, not "
                          "{}), so {}.",
                          subject, process.value, wire::kProtocolVersion, loss),
              "Install gpuline again, and check that no script sets CUDA_INJECTION64_PATH or "
              "NVTX_INJECTION64_PATH."};
    case Unrecorded::Cause::NoSharedMemory:
      return {
          "records-dropped", pid,
          fmt::format("{} could not share memory with gpuline ({}), so {}.", subject, std::strerror(error),
                      loss),
          "Raise its limits on file size, open files and memory (see `ulimit -a`), and allow memfd_create in "
          "its sandbox."};
    case Unrecorded::Cause::Unproven:
      return {kUnreachable, pid,
              fmt::format("{} ran as another user, and gpuline could not make sure that the program had "
                          "started it, so {}.",
                          subject, loss),
              "gpuline checks that in /proc, while the process is still running. Do not leave `gpuline "
              "record` stopped, or record as that user."};
    case Unrecorded::Cause::NoConnection:
      break;
  }
  return noConnection(pid, subject, error, loss);
}

}  // namespace

std::vector<Diagnosis> diagnoseUnrecorded(const RunEvidence& evidence) {
  std::map<pid_t, std::int64_t> dropped;
  for (const ProcessRecord& record : evidence.processes) {
    for (const GuestFacts& guest : record.guests) dropped[record.pid()] += guest.droppedByGuest;
  }

  std::vector<Diagnosis> found;
  const UnrecordedProcesses& unrecorded = evidence.unrecorded;
  found.reserve(unrecorded.named.size());
  for (const auto& [pid, process] : unrecorded.named) {
    found.push_back(explain(pid, evidence.subject(pid), process,
                            dropped.contains(pid) ? std::optional(dropped[pid]) : std::nullopt));
  }
  if (unrecorded.unnamed != 0) {
    found.push_back({kUnreachable, std::nullopt,
                     formatCount(unrecorded.unnamed, "more process", "more processes") +
                         " could not reach gpuline, and went unrecorded.",
                     "Their reasons were not kept. Start with the processes that are named."});
  }
  if (unrecorded.queueOverflowed) {
    found.push_back({kUnreachable, std::nullopt,
                     "gpuline's queue filled up while it was stopped or blocked. Cannot tell whether "
                     "processes that started then went unrecorded.",
                     kKeepRunningAdvice});
  }
  for (const auto& [pid, process] : evidence.cutOff) {
    // A helper that has no use for CUDA may well run in a sandbox.
    const bool wanted = process.hadGuest || process.hadDriver || dropped.empty();
    if (!wanted || (dropped.contains(pid) && !process.saidSo) || unrecorded.named.contains(pid)) continue;
    found.push_back(
        {kUnreachable,
         pid,
         fmt::format("`{}` could not be recorded, because {}.", process.command, process.isolation.reason),
         process.isolation.advice,
         {process.hadGuest    ? "It had loaded gpuline's library."
          : process.hadDriver ? "It had loaded the CUDA driver."
                              : "gpuline could not see whether it used CUDA."}});
  }
  return found;
}

}  // namespace gpuline::host
