// The profiling runtime of irstatd, for 64-bit Linux. Link it with instrumented objects:
//
//   cc -O2 app.o runtime.c -lm -pthread
//
// At exit the program writes its profile to $IRSTAT_PROFILE, or else to irstat-PID.prof.
//
// The files of analysis/runtime are joined into one to make runtime.c. They run inside other
// people's programs, so they use nothing of irstatd and never call malloc, which the program may
// define, and instrument, itself. They are C that is also C++, since a C++ program's link line
// hands runtime.c to a C++ compiler.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#endif

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// Joined, the files export only the entry points. Apart, they are compiled for the linter alone.
#ifdef IRSTAT_JOINED
#define INTERNAL static
#else
#define INTERNAL extern
#endif

// In a library that was opened late, the usual kind of thread-local storage comes from malloc.
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

// For words that one thread changes while another reads.
#define PEEK(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define POKE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define ADD(place, amount) __atomic_add_fetch(&(place), amount, __ATOMIC_RELAXED)
// For pointers to what has just been filled in.
#define ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define PUBLISH(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
