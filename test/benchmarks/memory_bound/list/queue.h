// Linked nodes, each from malloc, of which a search reads two fields.
struct job {
  struct job *next;
  char command[80];
  double submitted, started, finished;
  long owner, memory;
  int priority;
};

struct job *submit(struct job *queue, int number);
int countUrgent(const struct job *queue, int priority);
double drain(struct job *queue);
