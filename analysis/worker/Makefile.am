# Nothing refers to an analysis by name, so an archive would drop them: they are linked as objects.
bin_PROGRAMS += irstat-worker
irstat_worker_SOURCES = \
	analysis/worker/error_table.c \
	analysis/worker/fields.c \
	analysis/worker/finish_task.c \
	analysis/worker/finishing.c \
	analysis/worker/job.c \
	analysis/worker/main.c \
	analysis/worker/map_task.c \
	analysis/worker/map_unit.c \
	analysis/worker/plan_task.c \
	analysis/worker/process.c \
	analysis/worker/registry.c \
	analysis/worker/shard.c \
	analysis/worker/step.c \
	analysis/worker/survey.c \
	analysis/worker/unit_rows.c \
	analysis/worker/warnings.c \
	$(readers) $(analyses)
irstat_worker_LDADD = libbase.a $(BASE_LIBS) $(WORKER_LIBS) $(LLVM_LIBS)
