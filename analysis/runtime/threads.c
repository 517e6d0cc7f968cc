// Gives each thread its words, and takes them back for the next thread when it ends.
#include "analysis/runtime/internal.h"

static Thread *all_threads;
static PER_THREAD Thread *this_thread;

// The key's destructor tells of a thread's end.
static pthread_key_t ending_key;
static enum { KEY_UNMADE, KEY_MADE, KEY_UNAVAILABLE } key_state;

Thread *thread_current(void) {
  return this_thread;
}

Thread *threads_first(void) {
  return ACQUIRE(all_threads);
}

static void thread_retire(Thread *thread) {
  stack_clear(thread);
  for (Block *block = thread->blocks; block; block = block->next_of_thread)
    block->slot = NULL;
  thread->is_running = false;
}

// Later destructors may run instrumented code. With its slots empty the thread then starts afresh.
static void thread_ending(void *ending) {
  Thread *thread = (Thread *)ending;
  registry_lock();
  for (Block *block = thread->blocks; block; block = block->next_of_thread)
    if (block->slot)
      *block->slot = NULL;
  thread_retire(thread);
  this_thread = NULL;
  registry_unlock();
}

// This copy of the runtime may be about to be unloaded, and its destructor with it.
void threads_stop_watching(void) {
  if (key_state == KEY_MADE)
    pthread_key_delete(ending_key);
  key_state = KEY_UNAVAILABLE;
}

void threads_restart_in_child(void) {
  for (Thread *thread = all_threads; thread; thread = thread->next)
    if (thread != this_thread)
      thread_retire(thread);
}

static Thread *thread_adopt(void) {
  if (key_state == KEY_UNMADE)
    key_state = pthread_key_create(&ending_key, thread_ending) == 0 ? KEY_MADE : KEY_UNAVAILABLE;
  Thread *thread = all_threads;
  while (thread && thread->is_running)
    thread = thread->next;
  if (!thread) {
    thread = (Thread *)pages_map(sizeof *thread);
    if (!thread)
      return NULL;
    thread->next = all_threads;
    PUBLISH(all_threads, thread);
  }
  thread->is_running = true;
  paths_start(thread);
  return thread;
}

static Block *block_for(Thread *thread, Module *module) {
  Block *block = thread->blocks;
  while (block && block->module != module)
    block = block->next_of_thread;
  if (block)
    return block;
  block = (Block *)pages_map(sizeof *block + module_words_size(module));
  if (!block)
    return NULL;
  block->next_of_module = module->blocks;
  block->next_of_thread = thread->blocks;
  block->module = module;
  block->current_call = &thread->current_call;
  return module->blocks = thread->blocks = block;
}

uint64_t *irstat_v1_words(IrstatModule *source, uint64_t **slot) {
  int saved_errno = errno;
  registry_lock();
  bool is_new_thread = !this_thread;
  if (is_new_thread)
    this_thread = thread_adopt();
  Module *module = module_attach(source);
  Block *block = this_thread && module ? block_for(this_thread, module) : NULL;
  if (!block) {
    complain("there is no memory for a thread's counters", NULL);
    abort();
  }
  block->slot = module->is_loaded ? slot : NULL;
  *slot = block->words;
  bool needs_key = is_new_thread && key_state == KEY_MADE;
  registry_unlock();
  // This may call malloc too. If it fails the words are never reused, but they still count.
  if (needs_key)
    pthread_setspecific(ending_key, this_thread);
  errno = saved_errno;
  return block->words;
}
