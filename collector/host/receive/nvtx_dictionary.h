#pragma once

#include <map>
#include <unordered_map>

#include "collector/host/receive/catalog.h"

namespace gpuline::host {

/// What the ids in one process's annotations stand for.
class NvtxDictionary {
 public:
  explicit NvtxDictionary(EventSink& sink) : sink_(sink) {}

  void define(const wire::Definition& definition, std::string_view name);
  void define(const wire::SchemaField& field, std::string_view name);

  /// Programs register the names of their ranges.
  std::vector<std::string> registeredStrings() const;

  /// Empty for the default domain.
  std::string domainName(std::uint32_t domain) const;
  /// The annotation's message, wherever it is given. `tail` is the record's.
  std::string_view message(const wire::Annotation& annotation, std::string_view tail);
  /// Its domain, category, colour and the fields of its extended payloads.
  DetailId detail(const wire::Annotation& annotation, std::string_view payloads) {
    const bool none =
        (annotation.domain | annotation.category | annotation.hasColor) == 0 && payloads.empty();
    return none ? 0 : internDetail(annotation, payloads);
  }

 private:
  struct Field {
    wire::SchemaField layout;
    std::string name;
  };
  using Key = std::pair<std::uint32_t, std::uint64_t>;  // A domain and an id in it.

  DetailId internDetail(const wire::Annotation& annotation, std::string_view payloads);
  template <typename Visit>
  void visitFields(std::uint32_t domain, std::string_view payloads, Visit visit) const;
  AttributeValue valueOf(const wire::SchemaField& field, std::string_view bytes) const;
  std::string_view registered(std::uint64_t id) const;

  EventSink& sink_;
  std::unordered_map<std::uint64_t, std::string> domains_;
  std::unordered_map<std::uint64_t, std::string> strings_;
  std::map<Key, std::string> categories_;
  std::map<Key, std::map<std::uint64_t, std::string>> enums_;
  std::map<Key, std::map<std::uint32_t, Field>> schemas_;  // By offset.
  DetailCache details_;
  std::string scratch_;
};

}  // namespace gpuline::host
