// irstatd: starts the parts in order, runs the event loop, and stops them in reverse.
#include "config.h"
#include "daemon/cluster/coordinator.h"
#include "daemon/cluster/runner/runner.h"
#include "daemon/credentials.h"
#include "daemon/exec/process.h"
#include "daemon/exec/protections.h"
#include "daemon/gate/gate.h"
#include "daemon/http/listener.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/retention.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/log.h"
#include "daemon/reload.h"
#include "daemon/store/files.h"
#include "daemon/store/recovery.h"
#include "daemon/systemd.h"
#include "handlers/routes.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { EXIT_USAGE = 2, MOST_CONNECTIONS = 8192, DESCRIPTORS_PER_CONNECTION = 4 };

static const int stop_signals[] = {SIGTERM, SIGINT};

typedef struct Daemon Daemon;

// A server on its own, a coordinator or a runner.
typedef struct {
  bool (*start)(Daemon *daemon, Options *options, Error *error);
  void (*stop)(
      Daemon *daemon); // Lets the loop run out. It may come twice, or after a failed start.
  void (*close)(void); // Optional. It comes after the loop.
} Role;

struct Daemon {
  const Role *role;
  uv_loop_t loop;
  uv_signal_t signals[COUNT_OF(stop_signals)];
  ServerSettings settings;
  Access *access;
  Server *server;
  const Executor *remote; // Only a coordinator has one.
};

static void on_stop_signal(uv_signal_t *handle, int number) {
  Daemon *daemon = handle->data;
  log_info("stopping on SIG%s", sigabbrev_np(number));
  systemd_report_stopping();
  daemon->role->stop(daemon);
}

static bool watch_signals(Daemon *daemon, Error *error) {
  if (signal(SIGPIPE, SIG_IGN) == SIG_ERR)
    return FAIL_SYSTEM(error, "cannot ignore SIGPIPE");
  for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
    uv_signal_t *handle = &daemon->signals[i];
    handle->data = daemon;
    if (uv_signal_init(&daemon->loop, handle) != 0 ||
        uv_signal_start(handle, on_stop_signal, stop_signals[i]) != 0)
      return FAIL(error, ERROR_INTERNAL, "cannot watch for signals");
    uv_unref((uv_handle_t *)handle);
  }
  return true;
}

static bool raise_descriptor_limit(unsigned *connections, Error *error) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
    return FAIL_SYSTEM(error, "cannot read the limit on open files");
  limit.rlim_cur = limit.rlim_max;
  *connections = (unsigned)smaller(limit.rlim_max / DESCRIPTORS_PER_CONNECTION, MOST_CONNECTIONS);
  return setrlimit(RLIMIT_NOFILE, &limit) == 0 ||
         FAIL_SYSTEM(error, "cannot raise the limit on open files");
}

static bool start_server(Daemon *daemon, Options *options, Error *error) {
  daemon->settings = (ServerSettings){
      .listen = options->listen,
      .access = daemon->access,
      .routes = routes,
      .route_count = route_count,
      .application = options,
      .spool_directory = store_scratch_directory(),
      .max_upload = options->max_upload,
      .max_field = options->max_field,
      .min_free_disk = options->min_free_disk,
      .idle_timeout_seconds = (unsigned)smaller((options->idle_timeout + 999) / 1000, INT32_MAX)};
  return raise_descriptor_limit(&daemon->settings.max_connections, error) &&
         (daemon->server = server_start(&daemon->loop, &daemon->settings, error));
}

static bool start_workers(Daemon *daemon, const Options *options, unsigned places, Error *error) {
  return offload_start(&daemon->loop, places, options->workers, error) &&
         workers_start(options, store_worker_folders(), error) && catalogue_load(options, error) &&
         protections_log(options, error);
}

static bool open_state(Daemon *daemon, const Options *options, Error *error) {
  return store_open_directory(options, error) && store_recover(error) &&
         start_workers(daemon, options, local_executor_slots(options), error);
}

static bool serve(Daemon *daemon, Options *options, Error *error) {
  if (!start_server(daemon, options, error) ||
      !scheduler_start(&daemon->loop, options, daemon->remote, error) ||
      !gates_start(options, error) || !retention_start(&daemon->loop, options, error))
    return false;
  const char *address = server_address(daemon->server);
  const char *scheme = options->tls_cert ? "https://" : "http://";
  log_info("irstatd " PACKAGE_VERSION " with LLVM %s and %u workers is listening on %s%s",
           catalogue_llvm_version(), (unsigned)options->workers,
           listener_socket_path(address) ? "" : scheme, address);
  if (!daemon->access->on_loopback && options->token_file && !options->tls_cert)
    log_warning("without --tls-cert, tokens cross the network in the clear");
  return systemd_report_ready(&daemon->loop, "Listening on", address, error);
}

static bool start_serving(Daemon *daemon, Options *options, Error *error) {
  return open_state(daemon, options, error) && serve(daemon, options, error);
}

static void stop_serving(Daemon *daemon) {
  if (daemon->server)
    server_stop(daemon->server);
  daemon->server = NULL;
  gates_stop();
  scheduler_stop();
  retention_stop();
}

static const Role server_role = {.start = start_serving, .stop = stop_serving};

#if HAVE_NATS
static bool start_coordinating(Daemon *daemon, Options *options, Error *error) {
  return open_state(daemon, options, error) &&
         (daemon->remote = coordinator_start(&daemon->loop, options, error)) &&
         serve(daemon, options, error);
}

static void stop_coordinating(Daemon *daemon) {
  stop_serving(daemon);
  coordinator_stop();
}

static const Role coordinator_role = {
    .start = start_coordinating, .stop = stop_coordinating, .close = coordinator_close};

static bool start_running(Daemon *daemon, Options *options, Error *error) {
  if (!store_open_scratch(options, error) ||
      !start_workers(daemon, options, (unsigned)options->workers + 1, error) ||
      !retention_start(&daemon->loop, options, error) ||
      !runner_start(options, retention_stop, error))
    return false;
  log_info("irstatd " PACKAGE_VERSION
           " with LLVM %s and %u workers is the runner %s of the cluster "
           "%s, with its cache in %s",
           catalogue_llvm_version(), (unsigned)options->workers, runner_id(), options->cluster,
           store_cache_directory());
  return systemd_report_ready(&daemon->loop, "Running shards for the cluster", options->cluster,
                              error);
}

static void stop_running(UNUSED Daemon *daemon) {
  runner_stop();
  retention_stop();
}

static const Role runner_role = {
    .start = start_running, .stop = stop_running, .close = runner_close};
#endif

static bool run(Options *options, Access *access) {
  static Daemon daemon;
  daemon.role = &server_role;
#if HAVE_NATS
  if (options->nats)
    daemon.role = options->runner ? &runner_role : &coordinator_role;
#endif
  daemon.access = access;
  if (uv_loop_init(&daemon.loop) != 0) {
    log_error("cannot make the event loop");
    return false;
  }
  json_object_seed(0); // Now, before there are threads to race for it.
  Error error;
  bool started = watch_signals(&daemon, &error) &&
                 reload_watch(&daemon.loop, options, access, &error) &&
                 daemon.role->start(&daemon, options, &error);
  if (!started)
    daemon.role->stop(&daemon);
  uv_run(&daemon.loop, UV_RUN_DEFAULT);
  if (daemon.role->close)
    daemon.role->close();
  workers_stop();
  catalogue_free();
  store_close();
  if (!started)
    log_error("%s", error.message);
  return started;
}

static bool configure(Options *options, Access *access, int argc, char **argv, Error *error) {
  if (!options_parse(options, argc, argv, error))
    return false;
  bool only_prints = options->action != ACTION_SERVE && options->action != ACTION_CHECK_CONFIG;
  return only_prints || options->runner || credentials_load(access, options, error);
}

int main(int argc, char **argv) {
  SCOPED(options_free) Options options = {0};
  SCOPED(credentials_free) Access access = {0};
  Error error;
  if (!configure(&options, &access, argc, argv, &error)) {
    (void)fprintf(stderr, "irstatd: %s\n", error.message);
    return EXIT_USAGE;
  }
  log_start(options.log_format);
  log_set_level(options.log_level);
  if (options.action == ACTION_HELP)
    options_print_help(stdout);
  else if (options.action == ACTION_VERSION)
    puts(PACKAGE_STRING);
  else if (options.action == ACTION_CHECK_CONFIG)
    puts("The settings are valid.");
  else if (!run(&options, &access))
    return EXIT_FAILURE;
  return EXIT_SUCCESS;
}
