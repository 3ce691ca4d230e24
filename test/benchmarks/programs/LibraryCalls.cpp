//===- LibraryCalls.cpp - Calls the C library in a loop -------------------===//

#include <cstdio>
#include <cstring>

int main(int Count, char **) {
  const char *Words[] = {"12", "seven", "-340", "a longer word"};
  long Total = 0;
  for (int I = 0; I < 100000 * Count; I++) {
    const char *Word = Words[I % 4];
    Total += strlen(Word) + (strchr(Word, 'e') != nullptr) +
             (strcmp(Word, Words[I % 3]) > 0);
  }
  printf("%ld\n", Total);
}
