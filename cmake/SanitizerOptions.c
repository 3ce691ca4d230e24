//===- SanitizerOptions.c - How the sanitized programs run ----------------===//

// NOLINTBEGIN: the runtimes choose these names.

// Upstream's libraries are not instrumented, so they would not unpoison what
// they take from a BumpPtrAllocator that our code has poisoned. Clang and lld
// leak on purpose, and tests preload libraries.
const char *__asan_default_options(void) {
  return "allow_user_poisoning=0:detect_leaks=0:verify_asan_link_order=0:"
         "detect_stack_use_after_return=0:malloc_context_size=8:exitcode=86";
}

const char *__ubsan_default_options(void) {
  return "print_stacktrace=1:exitcode=86";
}

// NOLINTEND
