#include "queue.h"
#include <stdio.h>

int main(void) {
  struct job *queue = NULL;
  for (int i = 0; i < 500000; ++i)
    queue = submit(queue, i);
  long urgent = 0;
  for (int priority = 0; priority < 1000; priority += 10)
    urgent += countUrgent(queue, priority);
  printf("%ld %.0f\n", urgent, drain(queue));
}
