void scale(int *restrict To, const int *restrict From, int Count) {
  for (int I = 0; I < Count; ++I)
    To[I] = From[I] * 3;
}
