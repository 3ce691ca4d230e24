bisheng_add_library(bisheng-iclang
  Acceptance.cpp
  Cache.cpp
  Child.cpp
  Effects.cpp
  Eligibility.cpp
  Frontend/Arguments.cpp
  Frontend/Bitstream.cpp
  Frontend/Compile.cpp
  Frontend/Initializers.cpp
  Frontend/Mentions.cpp
  Frontend/ModuleLog.cpp
  Frontend/Preprocess.cpp
  Frontend/QuietClang.cpp
  Frontend/Recipes.cpp
  Frontend/Record.cpp
  Frontend/Survey.cpp
  Frontend/Synonyms.cpp
  Frontend/Trust.cpp
  Frontend/Wraps.cpp
  IClang.cpp
  Inlining.cpp
  Layers.cpp
  Merge/DwarfEntries.cpp
  Merge/DwarfTables.cpp
  Merge/Elf.cpp
  Merge/Immediates.cpp
  Merge/Merge.cpp
  Merge/MergeInput.cpp
  Outline.cpp
  Plan.cpp
  Snapshot.cpp
  Steps.cpp)
target_link_libraries(bisheng-iclang PUBLIC clangCodeGen)
bisheng_wrap_symbols(bisheng-iclang Frontend/Wraps.cpp)
bisheng_wrap_symbols(bisheng-iclang Frontend/Bitstream.cpp)
