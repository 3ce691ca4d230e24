// Runs JavaScript that sorts objects, and builds, searches and parses strings.
// Headers: libmujs-dev

#include "mujs.h"
#include "inputs.h"
int main(int argc, char **argv) {
  js_State *js = js_newstate(0, 0, 0);
  js_loadstring(
      js, "job",
      "var rows = [], total = 0;"
      "for (var i = 0; i < 3000; i++) rows.push({id: i * 7919 % 3001, name: "
      "'row' + i});"
      "rows.sort(function (a, b) { return a.id - b.id; });"
      "JSON.parse(JSON.stringify(rows)).forEach(function (row) {"
      "  total += row.name.replace(/[1-4]+/g, 'x').toUpperCase().length * "
      "row.id; });"
      "for (i = 0; i < 100000; i++) total = (total * 31 + i) % 1000003;"
      "total");
  REPEAT(1) {
    js_copy(js, -1), js_pushundefined(js), js_call(js, 0);
    double total = js_tonumber(js, -1);
    js_pop(js, 1), mix(&total, sizeof total);
  }
  return done();
}
