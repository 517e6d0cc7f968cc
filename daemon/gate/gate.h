// A gate is a job that judges one build against another. Once it is stored it runs to its end,
// whether or not a client waits for it, and after a restart it goes on. gate.c has its states.
#pragma once

#include "daemon/options.h"
#include "daemon/store/record.h"

typedef enum { GATE_BASE, GATE_HEAD, GATE_SIDE_COUNT } GateSideName;

typedef struct Gate Gate;

// The tie between a gate and the request that made it. Either may end first.
typedef struct GateClient {
  Gate *gate; // NULL once the gate has ended.
  bool started;
  void (*ended)(struct GateClient *client); // On the loop.
  json_t *report;                           // See report_formats.h. NULL if the gate could not run.
  Error error;
} GateClient;

// On the loop.

// Takes up the stored gates. It comes after scheduler_start, and gates_stop before scheduler_stop.
MUST_CHECK bool gates_start(const Options *options, Error *error);
void gates_stop(void);
// Fails as ERROR_QUEUE_FULL once --max-queued gates are under way.
MUST_CHECK bool gates_check_room(Error *error);

// Sets the client's `gate`.
MUST_CHECK bool gate_new(GateClient *client, Error *error);
// It must follow a gate_store that succeeded, once a new head's job has been started.
void gate_start(Gate *gate);
// A gate that has started goes on without its client. Any other is dropped.
void gate_client_free(GateClient *client);

// On a pool thread, between gate_new and gate_start.

// Makes the job one side, in place of any before it. Deleting the job then does the gate no harm.
MUST_CHECK bool gate_hold(Gate *gate, GateSideName side, const JobRecord *job, Error *error);
// The id of the job that is held, or NULL.
const char *gate_held_id(const Gate *gate, GateSideName side);
// Both sides must be held. `rules` and `needs` are as for needs_find. If `head_is_new`, the head
// is from admission_prepare_job, and is inserted in the same commit.
MUST_CHECK bool gate_store(Gate *gate, json_t *rules, JobRequest *needs, bool head_is_new,
                           Error *error);
