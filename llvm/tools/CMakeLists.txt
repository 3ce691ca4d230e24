add_subdirectory(bisheng)
add_subdirectory(llvm-profdata)

if(BISHENG_TESTS)
  bisheng_add_executable(bisheng-opt bisheng-opt/Main.cpp)
  target_link_libraries(bisheng-opt PRIVATE bisheng-llvm LLVMOptDriver)
endif()
