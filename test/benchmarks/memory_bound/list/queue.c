#include "queue.h"
#include <stdlib.h>
#include <string.h>

struct job *submit(struct job *queue, int number) {
  struct job *job = calloc(1, sizeof *job);
  job->next = queue;
  job->priority = (int)(number * 2654435761U % 1000);
  job->submitted = number;
  job->owner = number % 13;
  strcpy(job->command, "make all");
  return job;
}

int countUrgent(const struct job *queue, int priority) {
  int count = 0;
  for (; queue; queue = queue->next)
    count += queue->priority >= priority;
  return count;
}

double drain(struct job *queue) {
  double sum = 0;
  while (queue) {
    struct job *next = queue->next;
    sum += queue->submitted + (double)(queue->owner + strlen(queue->command));
    free(queue);
    queue = next;
  }
  return sum;
}
