// The life of the process: its start, its forks, and the moment for writing the profile.
#include "analysis/runtime/internal.h"

static bool has_started, is_finishing, fork_holds_tree;

static void before_fork(void) {
  registry_lock();
  fork_holds_tree = ranges_lock();
}

static void after_fork(void) {
  if (fork_holds_tree)
    ranges_unlock();
  registry_unlock();
}

static void after_fork_in_child(void) {
  threads_restart_in_child();
  modules_restart_in_child();
  output_restart_in_child();
  after_fork();
}

static const int ending_signals[] = {SIGTERM, SIGINT};

// The signal is blocked until this returns, and then ends the process as it would have.
static void on_ending_signal(int number) {
  irstat_v1_write_profile();
  if (signal(number, SIG_DFL) == SIG_ERR || raise(number) != 0)
    _exit(EXIT_FAILURE);
}

// A signal that the program handles or ignores is left alone, and so is one that it takes later.
static void replace_handlers(void (*from)(int), void (*to)(int)) {
  for (size_t i = 0; i < sizeof ending_signals / sizeof *ending_signals; i++) {
    struct sigaction action;
    if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler == from) {
      action.sa_handler = to;
      sigaction(ending_signals[i], &action, NULL);
    }
  }
}

static void start(void) {
  const char *wanted = secure_getenv("IRSTAT_PROFILE_ON_SIGNAL");
  output_start();
  if (wanted && *wanted && strcmp(wanted, "0") != 0)
    replace_handlers(SIG_DFL, on_ending_signal);
}

void irstat_v1_register(IrstatModule *module) {
  int saved_errno = errno;
  registry_lock();
  bool is_first = !has_started;
  has_started = true;
  if (is_first)
    start();
  module_attach(module);
  registry_unlock();
  // This may call malloc, so it comes after the lock.
  if (is_first && pthread_atfork(before_fork, after_fork, after_fork_in_child) != 0)
    complain("there is no memory to watch for forks", NULL);
  errno = saved_errno;
}

void irstat_v2_register(IrstatModule *module) {
  irstat_v1_register(module);
}

// An executable's destructors run before its libraries', and the runtime may be in either. So the
// profile is written when the runtime's destructor and every module's have run, in any order.
static void finish_if_last(void) {
  if (!is_finishing)
    return;
  for (const Module *module = modules_first(); module; module = module->next)
    if (module->is_loaded)
      return;
  output_write();
  threads_stop_watching();
  replace_handlers(on_ending_signal, SIG_DFL); // This code may be about to be unloaded.
}

void irstat_v1_unregister(IrstatModule *module) {
  registry_lock();
  if (module->state)
    module_detach((Module *)module->state);
  finish_if_last();
  registry_unlock();
}

// 101 is the last priority that compilers allow without a warning.
__attribute__((destructor(101))) static void runtime_finishing(void) {
  registry_lock();
  is_finishing = true;
  finish_if_last();
  registry_unlock();
}

void irstat_v1_write_profile(void) {
  registry_lock();
  output_write();
  registry_unlock();
}
