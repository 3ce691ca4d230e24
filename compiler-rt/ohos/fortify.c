//===- fortify.c - glibc's checked printf, on musl ------------------------===//
//
// Debian builds upstream's profile runtime with _FORTIFY_SOURCE. The build
// renames its calls to these, so that they never stand in for the device's own.
//
//===----------------------------------------------------------------------===//

#include <stdarg.h>
#include <stddef.h>

// Declaring FILE makes vfprintf known without the C library's headers.
typedef struct _IO_FILE FILE;

int __bisheng_fprintf_chk(FILE *File, int Level, const char *Format, ...) {
  (void)Level;
  va_list Arguments;
  va_start(Arguments, Format);
  int Length = __builtin_vfprintf(File, Format, Arguments);
  va_end(Arguments);
  return Length;
}

int __bisheng_snprintf_chk(char *Buffer, size_t Limit, int Level,
                           size_t BufferSize, const char *Format, ...) {
  (void)Level;
  if (Limit > BufferSize)
    __builtin_trap();
  va_list Arguments;
  va_start(Arguments, Format);
  int Length = __builtin_vsnprintf(Buffer, Limit, Format, Arguments);
  va_end(Arguments);
  return Length;
}
