#include "collector/host/receive/nvtx_dictionary.h"

#include <fmt/core.h>

#include <cstring>

#include "core/model/codec/keys.h"

namespace gpuline::host {

void NvtxDictionary::define(const wire::Definition& definition, std::string_view name) {
  using Subject = wire::Definition::Subject;
  if (definition.subject == Subject::String) {
    strings_[definition.id] = name;
    return;
  }
  if (definition.subject == Subject::Domain) domains_[definition.id] = name;
  if (definition.subject == Subject::Category) categories_[{definition.domain, definition.id}] = name;
  if (definition.subject == Subject::EnumValue)
    enums_[{definition.domain, definition.owner}][definition.id] = name;
  details_.clear();
}

void NvtxDictionary::define(const wire::SchemaField& field, std::string_view name) {
  schemas_[{field.domain, field.schema}][field.offset] = {field, std::string(name)};
  details_.clear();
}

std::string NvtxDictionary::domainName(std::uint32_t domain) const {
  if (domain == 0) return {};
  const auto known = domains_.find(domain);
  return known != domains_.end() ? known->second : fmt::format("domain {}", domain);
}

std::vector<std::string> NvtxDictionary::registeredStrings() const {
  std::vector<std::string> texts;
  texts.reserve(strings_.size());
  for (const auto& [id, text] : strings_) texts.push_back(text);
  return texts;
}

std::string_view NvtxDictionary::registered(std::uint64_t id) const {
  const auto known = strings_.find(id);
  return known != strings_.end() ? std::string_view(known->second) : "(name lost)";
}

template <typename Visit>
void NvtxDictionary::visitFields(std::uint32_t domain, std::string_view payloads, Visit visit) const {
  wire::PayloadHeader header{};
  while (payloads.size() >= sizeof header) {
    std::memcpy(&header, payloads.data(), sizeof header);
    const std::string_view bytes = payloads.substr(sizeof header, header.size);
    payloads.remove_prefix(sizeof header + bytes.size());
    const auto schema = schemas_.find({domain, header.schema});
    if (schema == schemas_.end()) continue;
    for (const auto& [offset, field] : schema->second) {
      if (std::uint64_t{offset} + field.layout.size > bytes.size()) continue;
      visit(field, valueOf(field.layout, bytes.substr(offset, field.layout.size)));
    }
  }
}

AttributeValue NvtxDictionary::valueOf(const wire::SchemaField& field, std::string_view bytes) const {
  using Format = wire::SchemaField::Format;
  if (field.format == Format::Text) return std::string(bytes.substr(0, bytes.find('\0')));
  const std::size_t size = std::clamp<std::size_t>(bytes.size(), 1, 8);
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), std::min(size, bytes.size()));
  switch (field.format) {
    case Format::Signed:
      return static_cast<std::int64_t>(bits << (64 - 8 * size)) >> (64 - 8 * size);
    case Format::Real:
      return size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
    case Format::Address:
      return fmt::format("{:#x}", bits);
    case Format::RegisteredString:
      return std::string(registered(bits));
    case Format::Enum:
      if (const auto values = enums_.find({field.domain, field.enumSchema}); values != enums_.end()) {
        if (const auto name = values->second.find(bits); name != values->second.end()) return name->second;
      }
      [[fallthrough]];
    default:
      if (bits > INT64_MAX) return std::to_string(bits);
      return static_cast<std::int64_t>(bits);
  }
}

std::string_view NvtxDictionary::message(const wire::Annotation& annotation, std::string_view tail) {
  if (annotation.registeredString != 0) return registered(annotation.registeredString);
  if (annotation.textSize != 0) return tail.substr(0, annotation.textSize);
  scratch_ = "(no name)";
  visitFields(annotation.domain, tail, [&](const Field& field, const AttributeValue& value) {
    if (field.layout.isMessage != 0) scratch_ = toText(value);
  });
  return scratch_;
}

DetailId NvtxDictionary::internDetail(const wire::Annotation& annotation, std::string_view payloads) {
  const std::array<std::uint32_t, 4> plain = {annotation.domain, annotation.category, annotation.color,
                                              annotation.hasColor};
  scratch_.assign(bytesOf(plain)).append(payloads);
  return details_.get(sink_, scratch_, [&] {
    Attributes attributes;
    if (annotation.domain != 0) attributes.push_back({attr::kDomain, domainName(annotation.domain)});
    if (const auto name = categories_.find({annotation.domain, annotation.category});
        name != categories_.end()) {
      attributes.push_back({attr::kCategory, name->second});
    } else if (annotation.category != 0) {
      attributes.push_back({attr::kCategory, std::int64_t{annotation.category}});
    }
    if (annotation.hasColor != 0) attributes.push_back({attr::kColor, std::int64_t{annotation.color}});
    visitFields(annotation.domain, payloads, [&](const Field& field, AttributeValue value) {
      if (field.layout.isMessage == 0) setAttribute(attributes, field.name, std::move(value));
    });
    return attributes;
  });
}

}  // namespace gpuline::host
