//===- Sqlite.cpp - Fills and queries a database in memory ----------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <sqlite3.h>

constexpr size_t MaxAnswer = 1 << 20;

static const char *const CreateShop = R"(
  CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, city INTEGER);
  CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, price REAL,
                      note TEXT);
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500)
  INSERT INTO customers
    SELECT i, printf('customer %x', i * 2654435761 % 1000003), i % 37 FROM n;
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 6000)
  INSERT INTO orders
    SELECT i, 1 + i * 7919 % 500, i * 104729 % 9973 / 4.0,
           printf('%d boxes of item %x', i % 17, i * 40503 % 65521) FROM n;
)";

/// Runs scripts on a new database, and writes every value that they return.
static void answer(char *Out, std::initializer_list<const char *> Scripts) {
  struct Buffer {
    char *Next, *End;
  } Answer = {Out, Out + MaxAnswer};
  auto AddRow = [](void *Context, int Columns, char **Values, char **) {
    auto *Into = static_cast<Buffer *>(Context);
    for (int I = 0; I < Columns && Into->Next < Into->End; ++I)
      Into->Next += snprintf(Into->Next, Into->End - Into->Next, "%s|",
                             Values[I] ? Values[I] : "");
    return int(Into->Next >= Into->End);
  };
  sqlite3 *Database = nullptr;
  sqlite3_open(":memory:", &Database);
  for (const char *Script : Scripts) {
    if (sqlite3_exec(Database, Script, AddRow, &Answer, nullptr) != SQLITE_OK) {
      fprintf(stderr, "SQLite: %s\n", sqlite3_errmsg(Database));
      abort();
    }
  }
  sqlite3_close(Database);
}

KERNEL void sqliteUpdate(char *Out) {
  answer(Out, {CreateShop, R"(
    CREATE INDEX by_customer ON orders(customer, price);
    CREATE INDEX by_note ON orders(note);
    UPDATE orders SET price = price * 2, note = upper(note) WHERE id % 3 = 0;
    DELETE FROM orders WHERE customer % 5 = 0;
    INSERT INTO orders SELECT id + 10000, customer + 1, price, note FROM orders;
    PRAGMA integrity_check;
    SELECT * FROM orders WHERE id % 16 = 0;
  )"});
}
ARGUMENTS(sqliteUpdate, output().length(MaxAnswer));

KERNEL void sqliteQuery(char *Out) {
  answer(Out, {CreateShop, R"(
    SELECT city, count(*), sum(price), max(note)
      FROM orders JOIN customers ON customers.id = customer GROUP BY city;
    SELECT id, note FROM orders WHERE note LIKE '%item a%' ORDER BY note, id;
    SELECT count(DISTINCT substr(note, -3)) FROM orders;
    SELECT * FROM (SELECT id, rank() OVER (PARTITION BY customer
                                           ORDER BY price) AS place FROM orders)
      WHERE place = 1;
    SELECT name FROM customers WHERE EXISTS
      (SELECT 1 FROM orders WHERE customer = customers.id AND price > 2480)
      AND city < 3;
  )"});
}
ARGUMENTS(sqliteQuery, output().length(MaxAnswer));
