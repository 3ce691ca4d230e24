//===- Json.cpp - Parses and prints with nlohmann-json --------------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <nlohmann/json.hpp>
#include <string>

constexpr size_t MaxText = 1 << 20;

inline std::string catalogue() {
  std::string Text = "[";
  for (unsigned I = 0; I < 2000; ++I) {
    std::string Number = std::to_string(I * 2654435761U % 100003);
    Text.append(R"({"id": )").append(Number);
    Text.append(R"(, "title": "Item \")").append(Number);
    Text.append(R"(\" of the caf\u00e9", "price": )").append(Number);
    Text.append(R"(.25, "stocked": )").append(I % 3 ? "true" : "null");
    Text.append(R"(, "text": ")").append(I * 7 % 90, char('a' + I % 26));
    Text.append(R"(", "size": {"box": [12, 7.5, -3e2], "unit": "cm"}},)");
  }
  Text.back() = ']';
  return Text;
}

KERNEL size_t jsonReformat(char *Out, const std::string &Text) {
  return nlohmann::json::parse(Text).dump(1).copy(Out, MaxText);
}
ARGUMENTS(jsonReformat, output().length(MaxText), catalogue());

KERNEL size_t jsonThroughCbor(char *Out, const std::string &Text) {
  auto Binary = nlohmann::json::to_cbor(nlohmann::json::parse(Text));
  return nlohmann::json::from_cbor(Binary).dump().copy(Out, MaxText);
}
ARGUMENTS(jsonThroughCbor, output().length(MaxText), catalogue());
