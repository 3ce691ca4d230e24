#pragma once

#include <stdexcept>
#include <string>

struct ParseError : std::runtime_error {
  using std::runtime_error::runtime_error;
  ~ParseError() override;
};

/// How often this thread has called parse().
extern thread_local int ParseCalls;

int parse(const std::string &Text);
