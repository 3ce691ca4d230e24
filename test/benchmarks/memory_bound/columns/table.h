// A global table with rows of 4 KiB, of which queries read single columns.
enum { Rows = 1024, Columns = 1024 };

extern int table[Rows][Columns];
void fill(void);
unsigned hashColumn(int column, unsigned seed);
