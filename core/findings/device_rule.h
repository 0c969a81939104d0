#pragma once

#include <memory>

#include "core/analysis/device_time.h"
#include "core/findings/finding.h"
#include "core/findings/transfers.h"

namespace gpuline {

/// Idle time that recurs, with the work on either side of its gap.
struct IdleCase {
  const Gap& gap;
  IdlePiece piece;
  Transfer before = Transfer::None;
  Transfer after = Transfer::None;

  /// The host was feeding the device copies that could have been one.
  bool isForSmallCopy() const;
  bool isForPageableCopy() const;
  bool isInCollection() const { return piece.site != nullptr && piece.site->collecting; }
};

/// Follows one device through a run. To add one, declare its maker below and list it in device_judge.cpp, and
/// its fix in remedies.cpp.
class DeviceRule {
 public:
  virtual ~DeviceRule() = default;
  enum class Watched : std::uint8_t { Nothing, Copies, Collectives, OtherKernels };
  /// The work that `onWork` is told of.
  virtual Watched watches() const { return Watched::Nothing; }
  virtual void onWork(const FinishedWork& /*finished*/, Transfer /*transfer*/) {}
  /// Whether it blames work for having nothing beside it, which lost records could disprove.
  virtual bool needsAllWork() const { return false; }
  virtual void onIdle(const IdleCase& /*idle*/) {}
  /// Whatever it found, however small: the caller decides what is worth showing.
  virtual std::optional<Finding> finish(const DeviceTime& time) = 0;
};

using DeviceRulePtr = std::unique_ptr<DeviceRule>;

DeviceRulePtr launchBoundRule(const Session& session, DeviceId device);
DeviceRulePtr syncStallRule(const Session& session, DeviceId device);
DeviceRulePtr hostGapRule(const Session& session, DeviceId device);
DeviceRulePtr gcPauseRule(const Session& session, DeviceId device);
DeviceRulePtr pageableCopyRule(const Session& session, DeviceId device);
DeviceRulePtr smallCopiesRule(const Session& session, DeviceId device);
DeviceRulePtr exposedCopyRule(const Session& session, DeviceId device);
DeviceRulePtr allocationChurnRule(const Session& session, DeviceId device);
DeviceRulePtr smallGridRule(const Session& session, DeviceId device);
DeviceRulePtr lowOccupancyRule(const Session& session, DeviceId device);
DeviceRulePtr exposedCommunicationRule(const Session& session, DeviceId device);

}  // namespace gpuline
