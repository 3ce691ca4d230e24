bisheng_add_executable(bisheng
  Doctor.cpp
  Files.cpp
  Install.cpp
  Main.cpp
  Record.cpp
  Sdk.cpp
  Slot.cpp
  TreePlan.cpp)
target_link_libraries(bisheng PRIVATE LLVMBinaryFormat LLVMSupport)
set_property(SOURCE Main.cpp PROPERTY
  COMPILE_DEFINITIONS BISHENG_VERSION="${PROJECT_VERSION}")
