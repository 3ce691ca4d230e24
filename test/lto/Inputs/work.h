// WORK(N) is some 4N instructions that no pass can shrink.
#define STEP Hash = (Hash ^ Hash >> 7) * 0x9E3779B1U + 1;
#define WORK4 STEP STEP STEP STEP
#define WORK16 WORK4 WORK4 WORK4 WORK4
#define WORK64 WORK16 WORK16 WORK16 WORK16
#define WORK256 WORK64 WORK64 WORK64 WORK64
#define WORK(N) WORK##N
