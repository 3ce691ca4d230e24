//===- names.c - Where a library's dumps go -------------------------------===//
//
//   default_20260314-092653.589-4711_libentry.so-0271828182.profraw
//   stem    launch, in UTC      pid  library     its path and contents
//
//===----------------------------------------------------------------------===//

#include "names.h"
#include "upstream.h"

unsigned long getauxval(unsigned long Type);

static Text Folder, Stem, Library;

void bishengClearText(Text *Out) {
  Out->Length = 0;
  Out->IsCut = false;
  Out->Chars[0] = 0;
}

static void addAtMost(Text *Out, const char *Chars, size_t Most) {
  for (; Most && *Chars && !Out->IsCut; --Most) {
    Out->Chars[Out->Length++] = *Chars++;
    Out->IsCut = Out->Length + 1 == sizeof Out->Chars;
  }
  Out->Chars[Out->Length] = 0;
}

void bishengAddText(Text *Out, const char *Chars) {
  addAtMost(Out, Chars, SIZE_MAX);
}

void bishengAddNumber(Text *Out, unsigned Number, unsigned Digits) {
  char Chars[12] = {0};
  char *Last = Chars + sizeof Chars - 1, *First = Last;
  for (; Number || First > Last - Digits; Number /= 10)
    *--First = (char)('0' + Number % 10);
  bishengAddText(Out, First);
}

static const char *fileName(const char *Path) {
  const char *Slash = __builtin_strrchr(Path, '/');
  return Slash ? Slash + 1 : Path;
}

void bishengIdentifyLibrary(void) {
  enum { ProgramPath = 31, LongestName = 64 };
  LibraryInfo Self = {0};
  const char *Path = dladdr && dladdr(&Library, &Self) ? Self.Path : NULL;
  Path = Path ? Path : (const char *)getauxval(ProgramPath);
  Path = Path ? Path : "";

  // Two libraries may have one name, or one signature.
  uint64_t Signature = lprofGetLoadModuleSignature();
  uint32_t Hash = (uint32_t)(Signature ^ Signature >> 32);
  for (const char *Next = Path; *Next; ++Next)
    Hash = (Hash ^ (unsigned char)*Next) * 16777619; // FNV-1a
  addAtMost(&Library, fileName(Path), LongestName);
  bishengAddText(&Library, "-");
  bishengAddNumber(&Library, Hash, 10);
}

void bishengNameAfter(const char *Path) {
  const char *Name = fileName(Path);
  bishengClearText(&Folder);
  addAtMost(&Folder, Path, Name - Path);

  if (!*Name || __builtin_strncmp(Name, "default_", 8) == 0)
    Name = "default";
  const char *Extension = __builtin_strrchr(Name, '.');
  bishengClearText(&Stem);
  addAtMost(&Stem, Name, Extension ? (size_t)(Extension - Name) : SIZE_MAX);
}

/// gmtime_r() takes a lock.
static void addTime(Text *Out, Time When) {
  enum { Minute = 60, Hour = 60 * Minute, Day = 24 * Hour };
  static const unsigned char Months[] = {31, 28, 31, 30, 31, 30,
                                         31, 31, 30, 31, 30, 31};
  unsigned Days = When.Seconds / Day, Seconds = When.Seconds % Day;
  unsigned Year = 1970, Month = 0;
  for (;;) {
    unsigned Length = Months[Month] + (Month == 1 && Year % 4 == 0);
    if (Days < Length)
      break;
    Days -= Length;
    Month = (Month + 1) % 12;
    Year += Month == 0;
  }
  bishengAddNumber(Out, Year * 10000 + (Month + 1) * 100 + Days + 1, 8);
  bishengAddText(Out, "-");
  bishengAddNumber(Out, Seconds / Hour, 2);
  bishengAddNumber(Out, Seconds % Hour / Minute, 2);
  bishengAddNumber(Out, Seconds % Minute, 2);
  bishengAddText(Out, ".");
  bishengAddNumber(Out, When.Nanoseconds / 1000000, 3);
}

void bishengMakePath(Text *Out, const Hub *Shared, const char *Kind) {
  bishengClearText(Out);
  bishengAddText(Out, Folder.Chars);
  bishengAddText(Out, Kind);
  bishengAddText(Out, Stem.Chars);
  bishengAddText(Out, "_");
  addTime(Out, Shared->Launch);
  bishengAddText(Out, "-");
  bishengAddNumber(Out, Shared->Pid, 1);
  bishengAddText(Out, "_");
  bishengAddText(Out, Library.Chars);
  bishengAddText(Out, ".profraw");
}
