configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# bin/lit runs any test by its path in the source tree.
configure_file(lit.in "${PROJECT_BINARY_DIR}/bin/lit" @ONLY
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

find_package(GTest REQUIRED)
bisheng_add_executable(UnitTests
  unit/MinCutTest.cpp
  unit/OptionsTest.cpp
  unit/PolynomialTest.cpp
  unit/SwitchesTest.cpp)
target_link_libraries(UnitTests PRIVATE bisheng-llvm GTest::gtest_main)
set_target_properties(UnitTests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/unit")

# Every build knows how to compile the fuzzer, so that utils/lint can check it.
bisheng_add_executable(bisheng-fuzz fuzz/Parsers.cpp)
set(parsers bisheng-commands bisheng-layout bisheng-lld bisheng-profile-text)
target_link_libraries(bisheng-fuzz PRIVATE ${parsers})
set_target_properties(bisheng-fuzz PROPERTIES
  EXCLUDE_FROM_ALL $<NOT:$<BOOL:${BISHENG_SANITIZE}>>
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/fuzz")
if(BISHENG_SANITIZE)
  target_link_options(bisheng-fuzz PRIVATE -fsanitize=fuzzer)
  set_property(TARGET ${parsers} APPEND PROPERTY
    COMPILE_OPTIONS -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
endif()
