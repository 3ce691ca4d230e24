# One library for each folder. The build fails if a folder includes a header of one that it does not
# list. docs/development/architecture.md has the picture.
include(Layers)

bisheng_add_layer(Support)
bisheng_add_layer(Target Support)
bisheng_add_layer(Analysis Support Target)
bisheng_add_layer(LoopUtils Support Target Analysis)

set(core Support Target Analysis LoopUtils)
set(families
  Loop/Dispatch Loop/Nest Loop/PackBits Loop/Prefetch Loop/RareCalls Loop/SumsAhead
  Loop/UnitScale Loop/Unswitch Loop/Vectorize
  Idioms Profile
  Scalar/BlockPlacement Scalar/BranchPredict Scalar/CharClass Scalar/CommonStep Scalar/IfConvert
  Scalar/Remainder Scalar/ScalarPairs Scalar/StateThreading Scalar/TlsLookup
  IPO/AliasFacts IPO/DataLayout IPO/Devirtualize IPO/Inline IPO/PltBypass)
foreach(family IN LISTS families)
  bisheng_add_layer(${family} ${core})
endforeach()
# A fixed-trip loop is planned and emitted by the vectorizer.
bisheng_add_layer(Loop/FixedTrip ${core} Loop/Vectorize)

# Dispatch carries its detector as bitcode.
set(detector "${PROJECT_SOURCE_DIR}/compiler-rt/dispatch/detect.c")
foreach(cpu IN ITEMS aarch64 x86_64)
  set(bitcode "${CMAKE_CURRENT_BINARY_DIR}/detect-${cpu}.bc")
  add_custom_command(OUTPUT "${bitcode}" DEPENDS "${detector}" VERBATIM
    COMMAND "${LLVM_TOOLS_BINARY_DIR}/clang" --target=${cpu}-linux-gnu -Os -fPIC -ffreestanding
      -nostdlibinc -fno-strict-aliasing -Wall -Wextra -Werror -emit-llvm -c "${detector}"
      -o "${bitcode}")
  set_property(SOURCE Loop/Dispatch/Detector.cpp APPEND PROPERTY OBJECT_DEPENDS "${bitcode}")
endforeach()
set_property(SOURCE Loop/Dispatch/Detector.cpp PROPERTY COMPILE_OPTIONS
  "--embed-dir=${CMAKE_CURRENT_BINARY_DIR}" -Wno-c23-extensions)

bisheng_add_library(bisheng-passes Passes.cpp)
bisheng_use_layers(bisheng-passes ${families} Loop/FixedTrip)
