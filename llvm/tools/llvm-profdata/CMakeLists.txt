bisheng_add_library(bisheng-profile-text Dump.cpp Log.cpp)
target_link_libraries(bisheng-profile-text PUBLIC LLVMProfileData)

# The name "llvm-profdata" is taken by upstream's imported target.
bisheng_add_executable(bisheng-profdata Main.cpp)
target_link_libraries(bisheng-profdata PRIVATE bisheng-host bisheng-profile-text)
set_target_properties(bisheng-profdata PROPERTIES OUTPUT_NAME llvm-profdata)

# An older build folder has a link to upstream's here, which must not be written
# through.
if(IS_SYMLINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/llvm-profdata")
  file(REMOVE "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/llvm-profdata")
endif()
