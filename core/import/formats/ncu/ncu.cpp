// Nsight Compute's reports and CSV: the counters of single launches, with no timeline.

#include "core/import/formats/ncu/measured_launches.h"

namespace gpuline {
namespace {

bool isNcuReport(const TraceFile& file) { return file.head().starts_with(std::string_view("NVR\0", 4)); }

Match recogniseNcu(const TraceFile& file) {
  // ncu announces itself as the program starts, however much that prints before the table.
  const bool announced = file.headContains("==PROF== Connected to");
  return isNcuReport(file) || announced || ncu::hasCsvHeader(file.head()) ? Match::Signature : Match::None;
}

}  // namespace

Format ncuFormat() {
  return {.name = "ncu", .version = 2, .recognise = recogniseNcu, .read = [](TraceFile& file) {
            isNcuReport(file) ? ncu::readReport(file) : ncu::readCsv(file);
          }};
}

}  // namespace gpuline
