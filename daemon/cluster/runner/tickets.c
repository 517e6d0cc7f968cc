#include "daemon/cluster/runner/tickets.h"

#include <pthread.h>
#include <uv.h>

// A pull that the server has forgotten costs this long, and so does stopping.
enum { PULL_MS = 500, PAUSE_MS = 200, LOOKUP_MS = 2000 };

// Free workers take turns to pull, because a consumer lets only so many pulls wait.
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static natsSubscription *subscription;
static bool said_waiting;

// It only binds to the coordinator's consumer, and goes on working when that is made anew.
static bool subscribe(Error *error) {
  jsOptions patience = {.Wait = LOOKUP_MS};
  jsSubOptions binding = {.Stream = link_stream(), .Consumer = link_fingerprint()};
  return link_check(js_PullSubscribe(&subscription, link_jetstream(),
                                     link_subject("shards.%s", link_fingerprint()).text,
                                     link_fingerprint(), &patience, &binding, NULL),
                    "find the queue of shards", error);
}

static bool is_ready(void) {
  Error error;
  if (!link_is_up())
    return false;
  if (subscription || subscribe(&error))
    return true;
  if (!said_waiting)
    log_info("waiting for a coordinator with this runner's versions (%s)", error.message);
  said_waiting = true;
  return false;
}

static natsMsg *pull(void) {
  natsMsgList list = {0};
  natsMsg *ticket = NULL;
  natsStatus status = is_ready() ? natsSubscription_Fetch(&list, subscription, 1, PULL_MS, NULL)
                                 : NATS_NOT_YET_CONNECTED;
  if (status == NATS_OK && list.Count > 0) {
    ticket = list.Msgs[0];
    list.Msgs[0] = NULL;
  } else if (status != NATS_TIMEOUT) {
    uv_sleep(PAUSE_MS);
  }
  natsMsgList_Destroy(&list);
  return ticket;
}

natsMsg *tickets_next(const atomic_bool *stopping) {
  natsMsg *ticket = NULL;
  pthread_mutex_lock(&turn);
  while (!ticket && !*stopping && !link_is_refused())
    ticket = pull();
  pthread_mutex_unlock(&turn);
  return ticket;
}

void tickets_close(void) {
  natsSubscription_Destroy(subscription);
  subscription = NULL;
}
