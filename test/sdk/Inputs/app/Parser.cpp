#include "Parser.h"

thread_local int ParseCalls = 0;

ParseError::~ParseError() = default;

int parse(const std::string &Text) {
  ++ParseCalls;
  if (Text.find_first_not_of("0123456789") != std::string::npos)
    throw ParseError("not a number: " + Text);
  return std::stoi(Text);
}
