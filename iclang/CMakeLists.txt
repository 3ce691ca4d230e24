bisheng_add_library(bisheng-iclang
  Acceptance.cpp
  Cache.cpp
  Child.cpp
  Eligibility.cpp
  Frontend/Compile.cpp
  Frontend/ModuleLog.cpp
  Frontend/Preprocess.cpp
  Frontend/QuietClang.cpp
  Frontend/Survey.cpp
  Frontend/Wraps.cpp
  IClang.cpp
  Merge/DwarfEntries.cpp
  Merge/DwarfTables.cpp
  Merge/Elf.cpp
  Merge/Merge.cpp
  Outline.cpp
  Plan.cpp
  Snapshot.cpp
  Steps.cpp)
target_link_libraries(bisheng-iclang PUBLIC clangCodeGen)
bisheng_wrap_symbols(bisheng-iclang Frontend/Wraps.cpp)
