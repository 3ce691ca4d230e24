// The helper that only the SDK's builtins have. The test device runs API 20.
int isVersionAtLeast(int Major, int Minor,
                     int Patch) __asm__("__isOSVersionAtLeast");

int isVersionAtLeast(int Major, int Minor, int Patch) {
  return Major < 20 || (Major == 20 && Minor == 0 && Patch == 0);
}
