/* The static constructors of clangd and clang-tidy, which clang/bisheng/Tools/LinkedIn.cpp
   runs when it starts one of them. A compile neither waits for them nor sees their
   options. A constructor in a group may be shared with the compiler, and stays. */
SECTIONS {
  .tool_initializers : ALIGN(8) {
    HIDDEN(SharedInitializers = .);
    KEEP(INPUT_SECTION_FLAGS(!SHF_GROUP) *libclangTidy.a:*(.init_array))
    KEEP(INPUT_SECTION_FLAGS(!SHF_GROUP) *libclangTidyUtils.a:*(.init_array))
    KEEP(INPUT_SECTION_FLAGS(!SHF_GROUP) *libclangTidy*Module.a:*(.init_array))
    HIDDEN(TidyInitializers = .);
    KEEP(INPUT_SECTION_FLAGS(!SHF_GROUP) *libclangTidyMain.a:*(.init_array))
    HIDDEN(ClangdInitializers = .);
    KEEP(INPUT_SECTION_FLAGS(!SHF_GROUP) *libclangdSupport.a:*(.init_array))
    KEEP(INPUT_SECTION_FLAGS(!SHF_GROUP) *libclangDaemon*.a:*(.init_array))
    KEEP(INPUT_SECTION_FLAGS(!SHF_GROUP) *libclangdMain.a:*(.init_array))
    HIDDEN(EndOfInitializers = .);
  }
} INSERT BEFORE .data;
