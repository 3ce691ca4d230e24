// Parses an XML file.
// Headers: libexpat1-dev

#include "expat.h"
#include "inputs.h"
static void start(void *u, const char *name, const char **attributes) {
  sum += name[0] + (*attributes ? attributes[1][0] : 0);
}
static void text(void *u, const char *s, int n) { sum = sum * 3 + n; }
int main(int argc, char **argv) {
  size_t n;
  char *xml = load(argv[2], &n);
  REPEAT(3) {
    XML_Parser p = XML_ParserCreate(0);
    XML_SetHashSalt(p, 7), XML_SetStartElementHandler(p, start),
        XML_SetCharacterDataHandler(p, text);
    if (!XML_Parse(p, xml, n, 1))
      return 1;
    XML_ParserFree(p);
  }
  return done();
}
