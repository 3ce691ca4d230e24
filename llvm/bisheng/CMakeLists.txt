bisheng_add_library(bisheng-elf-edits ElfEdits.cpp)
bisheng_add_library(bisheng-layout Propeller/Layout.cpp)

bisheng_add_library(bisheng-llvm
  AppLibrary.cpp
  CodeGenPipeline.cpp
  Hooks.cpp
  InlinerPipeline.cpp
  Ipo/Parts.cpp
  Ipo/Pipeline.cpp
  Ipo/Report.cpp
  LinkPipeline.cpp
  LoopPipeline.cpp
  LtoHooks.cpp
  Options.cpp
  Pipeline.cpp
  PointerChecks.cpp
  ProfileCounters.cpp
  ProfileMatch.cpp
  ProfileUse.cpp
  Propeller/Annotate.cpp
  Propeller/Arrange.cpp
  Propeller/Propeller.cpp)
target_link_libraries(bisheng-llvm
  PUBLIC bisheng-host bisheng-layout bisheng-passes INTERFACE patched-llvm)
