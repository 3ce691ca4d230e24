bisheng_add_library(bisheng-passes
  Passes.cpp
  Support/Switches.cpp)
