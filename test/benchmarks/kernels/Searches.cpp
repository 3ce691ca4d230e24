//===- Searches.cpp - Loops that may end early ----------------------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

KERNEL int indexOf(const int32_t *Ids, int N, int32_t Wanted) {
  for (int I = 0; I < N; I++)
    if (Ids[I] == Wanted)
      return I;
  return -1;
}
ARGUMENTS(indexOf, values(0, 999).endingIn(-5), N, -5);

KERNEL size_t matchLength(const uint8_t *A, const uint8_t *B, size_t Limit) {
  size_t Length = 0;
  while (Length < Limit && A[Length] == B[Length])
    Length++;
  return Length;
}
ARGUMENTS(matchLength, values(1, 255), copyOfPrevious().endingIn(0), Size);

KERNEL bool anyOutOfRange(const float *Samples, unsigned N, float Limit) {
  for (unsigned I = 0; I < N; I++)
    if (Samples[I] > Limit || Samples[I] < -Limit)
      return true;
  return false;
}
ARGUMENTS(anyOutOfRange, values(-1, 1).endingIn(3), unsigned(N), 2.0F);

KERNEL size_t utf16Length(const char16_t *Text) {
  const char16_t *End = Text;
  while (*End)
    End++;
  return End - Text;
}
ARGUMENTS(utf16Length, values(1, 5e4).endingIn(0));

KERNEL const char *endOfField(const char *Text) {
  while (*Text && *Text != ',' && *Text != '\n')
    Text++;
  return Text;
}
ARGUMENTS(endOfField, values('0', 'z').endingIn(','));

KERNEL int scanJsonString(const uint8_t *Text, const uint8_t *End) {
  for (const uint8_t *Next = Text; Next != End; Next++) {
    if (*Next == '"')
      return int(Next - Text);
    if (*Next == '\\')
      return -1;
    if (*Next < ' ')
      return -2;
  }
  return -3;
}
ARGUMENTS(scanJsonString, values('a', 'z').endingIn('"'), EndOfPrevious());

KERNEL int lastNonZero(const int16_t *Coefficients, int N) {
  int Last = N - 1;
  while (Last >= 0 && Coefficients[Last] == 0)
    Last--;
  return Last;
}
ARGUMENTS(lastNonZero, output(), N);

KERNEL size_t widenAscii(char16_t *Out, const uint8_t *In, size_t N) {
  size_t I = 0;
  for (; I < N; I++) {
    if (In[I] >= 0x80)
      break;
    Out[I] = In[I];
  }
  return I;
}
ARGUMENTS(widenAscii, output(), values(1, 127).endingIn(200), Size);

KERNEL void scaleUntilNegative(int32_t *Out, const int32_t *In, int N) {
  for (int I = 0; I < N; I++) {
    if (In[I] < 0)
      break;
    Out[I] = (In[I] * 3) >> 2;
  }
}
ARGUMENTS(scaleUntilNegative, output(),
          values(0, 999).endingIn(-1).overlapping(-1), N);

KERNEL uint32_t sumUntilMarker(const uint16_t *Lengths, int N) {
  uint32_t Sum = 0;
  for (int I = 0; I < N && Lengths[I] != 0xFFFF; I++)
    Sum += Lengths[I];
  return Sum;
}
ARGUMENTS(sumUntilMarker, values(0, 999).endingIn(0xFFFF), N);

KERNEL ptrdiff_t findAbove(const std::vector<float> &Scores, float Threshold) {
  return std::find_if(Scores.begin(), Scores.end(),
                      [&](float Score) { return Score > Threshold; }) -
         Scores.begin();
}
ARGUMENTS(findAbove, values(0, 1).endingIn(3), 2.0F);

KERNEL ptrdiff_t firstDifference(const std::vector<uint32_t> &Old,
                                 const std::vector<uint32_t> &New) {
  return std::mismatch(Old.begin(), Old.end(), New.begin()).first - Old.begin();
}
ARGUMENTS(firstDifference, values(1, 1e6), copyOfPrevious().endingIn(0));

KERNEL bool allDigits(const std::vector<char> &Text) {
  return std::all_of(Text.begin(), Text.end(),
                     [](char C) { return C >= '0' && C <= '9'; });
}
ARGUMENTS(allDigits, values('0', '9').endingIn('x'));

KERNEL bool containsHandle(const std::vector<uint64_t> &Handles,
                           uint64_t Wanted) {
  for (uint64_t Handle : Handles)
    if (Handle == Wanted)
      return true;
  return false;
}
ARGUMENTS(containsHandle, values(2, 1e12).endingIn(1), 1U);
