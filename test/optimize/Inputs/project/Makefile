CFLAGS = -O2 -Werror
app: main.o lib/libwork.a
	$(CC) $(CFLAGS) $^ -o $@
lib/libwork.a: lib/work.o
	$(AR) rcs $@ $^
clean:
	rm app main.o lib/work.o lib/libwork.a
