// Applies the RELR table of the library p, within musl's reloc_all(). An even
// entry is the offset of a word to relocate. An odd one is a bitmap of the
// words that follow the last.
enum { RelrSize = 35, Relr = 36, WordsInBitmap = 8 * sizeof(size_t) - 1 };
size_t Table, Bytes;
if (search_vec(p->dynv, &Table, Relr) &&
    search_vec(p->dynv, &Bytes, RelrSize)) {
  size_t *Entry = laddr(p, Table), *Next = 0;
  for (size_t *End = Entry + Bytes / sizeof *Entry; Entry != End; ++Entry) {
    int IsBitmap = *Entry & 1;
    size_t *Word = IsBitmap ? Next : laddr(p, *Entry);
    Next = Word + (IsBitmap ? WordsInBitmap : 1);
    for (size_t Bits = IsBitmap ? *Entry >> 1 : 1; Bits; Bits >>= 1, ++Word)
      if (Bits & 1)
        *Word += (size_t)p->base;
  }
}
