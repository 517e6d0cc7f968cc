AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(top_srcdir) \
	$(BASE_CFLAGS) $(CLIENT_CFLAGS) $(DAEMON_CFLAGS) $(NATS_CFLAGS) $(WORKER_CFLAGS) $(LLVM_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wvla -pthread $(WERROR) $(SANITIZE)

AM_CXXFLAGS = -std=c++17 -Wall -Wextra $(WERROR) $(SANITIZE)

bin_PROGRAMS = irstatd
pkglibexec_PROGRAMS = irstat-worker
noinst_LIBRARIES = libbase.a

irstatd_LDADD = libbase.a $(BASE_LIBS) $(DAEMON_LIBS) -lm
irstat_worker_LDADD = libbase.a $(BASE_LIBS) $(WORKER_LIBS) $(LLVM_LIBS) -lm

# What the programs share. Each takes only the members that it uses.
libbase_a_SOURCES = \
	analysis/base/arena.c \
	analysis/base/array.c \
	analysis/base/buffer.c \
	analysis/base/clock.c \
	analysis/base/digest.c \
	analysis/base/error.c \
	analysis/base/escape.c \
	analysis/base/file.c \
	analysis/base/interner.c \
	analysis/base/json.c \
	analysis/base/pattern.c \
	analysis/base/protocol.c \
	analysis/base/text.c \
	analysis/parquet/numbers.c \
	analysis/parquet/page.c \
	analysis/parquet/reader.c \
	analysis/parquet/thrift.c \
	analysis/read/bitstream.c \
	analysis/read/bitstream_abbreviation.c \
	analysis/read/bitstream_info.c \
	analysis/read/bitstream_record.c \
	analysis/read/kind.c \
	analysis/read/language.c \
	analysis/read/profile.c \
	analysis/read/profile_details.c \
	analysis/read/profile_records.c \
	analysis/read/promise.c \
	analysis/read/remark.c \
	analysis/read/remark_bitstream.c \
	analysis/read/remark_bitstream_quick.c \
	analysis/read/remark_container.c \
	analysis/read/remark_yaml.c \
	analysis/read/remark_yaml_general.c \
	analysis/read/remark_yaml_quick.c \
	analysis/read/site_counts.c \
	analysis/read/yaml_scanner.c \
	analysis/table/encoding.c \
	analysis/table/error_table.c \
	analysis/table/format.c \
	analysis/table/groups.c \
	analysis/table/job_outcome.c \
	analysis/table/layout.c \
	analysis/table/outcomes.c \
	analysis/table/parquet_writer.c \
	analysis/table/row_reader.c \
	analysis/table/row_writer.c \
	analysis/table/schema.c \
	analysis/table/shape.c \
	analysis/table/source_bundle.c \
	analysis/table/table_requests.c \
	analysis/table/table_stream.c

irstatd_SOURCES = \
	daemon/cluster/roster.c \
	daemon/credentials.c \
	daemon/derived/sources.c \
	daemon/derived/statement.c \
	daemon/derived/tables.c \
	daemon/exec/command.c \
	daemon/exec/offload.c \
	daemon/exec/process.c \
	daemon/exec/protections.c \
	daemon/exec/task.c \
	daemon/http/access.c \
	daemon/http/body_builder.c \
	daemon/http/content_decoder.c \
	daemon/http/content_encoder.c \
	daemon/http/exchange.c \
	daemon/http/header_value.c \
	daemon/http/linger.c \
	daemon/http/listener.c \
	daemon/http/multipart.c \
	daemon/http/pace.c \
	daemon/http/reply.c \
	daemon/http/request.c \
	daemon/http/request_report.c \
	daemon/http/response.c \
	daemon/http/router.c \
	daemon/http/server.c \
	daemon/http/spool.c \
	daemon/http/tokens.c \
	daemon/http/traffic.c \
	daemon/http/upload.c \
	daemon/gate/gate.c \
	daemon/gate/needs.c \
	daemon/gate/report_formats.c \
	daemon/gate/report_junit.c \
	daemon/gate/report_markdown.c \
	daemon/gate/report_sarif.c \
	daemon/jobs/active_job.c \
	daemon/jobs/admission.c \
	daemon/jobs/arguments.c \
	daemon/jobs/catalogue.c \
	daemon/jobs/corpus_path.c \
	daemon/jobs/job_parameters.c \
	daemon/jobs/job_report.c \
	daemon/jobs/local_executor.c \
	daemon/jobs/messages.c \
	daemon/jobs/reference.c \
	daemon/jobs/result.c \
	daemon/jobs/retention.c \
	daemon/jobs/scheduler.c \
	daemon/jobs/work_item.c \
	daemon/log.c \
	daemon/main.c \
	daemon/metrics.c \
	daemon/options.c \
	daemon/process_metrics.c \
	daemon/reload.c \
	daemon/store/cache.c \
	daemon/store/database.c \
	daemon/store/directory.c \
	daemon/store/expiry.c \
	daemon/store/files.c \
	daemon/store/job_request.c \
	daemon/store/record.c \
	daemon/store/records.c \
	daemon/store/recovery.c \
	daemon/systemd.c \
	handlers/compare.c \
	handlers/embedded.c \
	handlers/gate.c \
	handlers/idempotency.c \
	handlers/job_document.c \
	handlers/job_list.c \
	handlers/jobs.c \
	handlers/monitoring.c \
	handlers/negotiation.c \
	handlers/openapi.c \
	handlers/page.c \
	handlers/query.c \
	handlers/results.c \
	handlers/routes.c \
	handlers/service.c \
	handlers/sources.c \
	handlers/submission.c \
	handlers/submit.c \
	handlers/support.c \
	handlers/trends.c

# Nothing refers to an analysis by name, so these must be linked as objects: an archive drops them.
irstat_worker_SOURCES = \
	analysis/compare/comparison.c \
	analysis/compare/difference.c \
	analysis/compare/identity.c \
	analysis/compare/pairs.c \
	analysis/compare/positions.c \
	analysis/compare/row_pairing.c \
	analysis/compare/size_diff.c \
	analysis/machine/aarch64.c \
	analysis/machine/callees.c \
	analysis/machine/code.c \
	analysis/machine/frame.c \
	analysis/machine/instruction.c \
	analysis/machine/object_file.cc \
	analysis/machine/object_lines.cc \
	analysis/machine/summary.c \
	analysis/machine/x86.c \
	analysis/names/demangle.c \
	analysis/names/foreign_paths.c \
	analysis/names/generic_name.c \
	analysis/names/llvm_demangle.cc \
	analysis/names/stable_name.c \
	analysis/gate/anchors.c \
	analysis/gate/builds.c \
	analysis/gate/code.c \
	analysis/gate/coverage.c \
	analysis/gate/loop_pairs.c \
	analysis/gate/loop_sources.c \
	analysis/gate/loop_text.c \
	analysis/gate/lost_slp.c \
	analysis/gate/remarks.c \
	analysis/gate/weaker_code.c \
	analysis/gate/witnesses.c \
	analysis/gate/column_growth.c \
	analysis/gate/evidence.c \
	analysis/gate/function_growth.c \
	analysis/gate/gpu_resources.c \
	analysis/gate/judge.c \
	analysis/gate/lost_inlining.c \
	analysis/gate/lost_vectorization.c \
	analysis/gate/must_vectorize.c \
	analysis/gate/needs.c \
	analysis/gate/pattern_index.c \
	analysis/gate/renames.c \
	analysis/gate/rules.c \
	analysis/gate/scope.c \
	analysis/gate/stack_limit.c \
	analysis/gate/table.c \
	analysis/gate/verdict.c \
	analysis/gate/work_growth.c \
	analysis/input/archive.c \
	analysis/input/contents.c \
	analysis/input/decoder.c \
	analysis/input/description.c \
	analysis/input/ar.c \
	analysis/input/decompressor.c \
	analysis/input/dsym.c \
	analysis/input/offload.c \
	analysis/input/refusal.c \
	analysis/input/spool.c \
	analysis/input/zip_directory.c \
	analysis/input/parquet_rows.c \
	analysis/input/listing.c \
	analysis/input/loading.c \
	analysis/input/modules.c \
	analysis/input/node.c \
	analysis/input/number_files.c \
	analysis/input/object.c \
	analysis/input/pairing.c \
	analysis/input/remark_pieces.c \
	analysis/input/sections.c \
	analysis/input/source.c \
	analysis/input/source_match.c \
	analysis/input/tree.c \
	analysis/input/unpacking.c \
	analysis/input/walk.c \
	analysis/census/body.c \
	analysis/census/census.c \
	analysis/census/dominators.c \
	analysis/census/flow_graph.c \
	analysis/census/loops.c \
	analysis/census/module_census.c \
	analysis/direct/attributes.c \
	analysis/direct/calls.c \
	analysis/direct/checks.c \
	analysis/direct/computations.c \
	analysis/direct/constants.c \
	analysis/direct/control.c \
	analysis/direct/direct.c \
	analysis/direct/expansion.c \
	analysis/direct/function.c \
	analysis/direct/globals.c \
	analysis/direct/intrinsics.c \
	analysis/direct/memory.c \
	analysis/direct/module.c \
	analysis/direct/operands.c \
	analysis/direct/references.c \
	analysis/direct/settling.c \
	analysis/direct/types.c \
	analysis/instrument/accesses.c \
	analysis/instrument/allocators.c \
	analysis/instrument/bodies.c \
	analysis/instrument/builder.c \
	analysis/instrument/counts.c \
	analysis/instrument/description.c \
	analysis/instrument/details.c \
	analysis/instrument/heap.c \
	analysis/instrument/instrument.c \
	analysis/instrument/locals.c \
	analysis/instrument/loops.c \
	analysis/instrument/origins.c \
	analysis/instrument/paths.c \
	analysis/instrument/prepare.c \
	analysis/instrument/structors.c \
	analysis/instrument/variables.c \
	analysis/instrument/work.c \
	analysis/instrument/wrappers.c \
	analysis/base/child.c \
	analysis/ir/definitions.c \
	analysis/ir/hashes.c \
	analysis/ir/intrinsic_upgrade.cc \
	analysis/ir/isolation.c \
	analysis/ir/llvm_census.c \
	analysis/ir/module.c \
	analysis/ir/optimize.c \
	analysis/ir/optimization.c \
	analysis/ir/beyond_c_api.cc \
	analysis/ir/pass_watch.cc \
	analysis/ir/text_age.c \
	analysis/ir/triple.cc \
	analysis/query/demangler.c \
	analysis/query/engine.c \
	analysis/query/query.c \
	analysis/query/sql.c \
	analysis/query/statement.c \
	analysis/query/statement_result.c \
	analysis/query/user_functions.c \
	analysis/query/trend.c \
	analysis/read/bitstream_functions.c \
	analysis/read/bitstream_outline.c \
	analysis/tokens/bpe.c \
	analysis/stats/arguments.c \
	analysis/stats/bitstream/bitstream_blocks.c \
	analysis/stats/bitstream/bitstream_dump.c \
	analysis/stats/bitstream/bitstream_functions.c \
	analysis/stats/bitstream/bitstream_records.c \
	analysis/stats/bitstream/bitstream_report.c \
	analysis/stats/bitstream/bitstream_summary.c \
	analysis/stats/bitstream/module_hash.c \
	analysis/stats/bitstream/report.c \
	analysis/stats/bitstream/statistics.c \
	analysis/stats/ir/allocation_calls.c \
	analysis/stats/ir/call_names.c \
	analysis/stats/ir/defined_function_names.c \
	analysis/stats/ir/duplicates.c \
	analysis/stats/ir/export.c \
	analysis/stats/ir/export_files.c \
	analysis/stats/ir/export_table.c \
	analysis/stats/ir/function_fingerprints.c \
	analysis/stats/ir/tar.c \
	analysis/stats/ir/function_hashes.c \
	analysis/stats/ir/get_lowered_size.c \
	analysis/stats/ir/get_opt_lowered_size.c \
	analysis/stats/ir/instantiations.c \
	analysis/stats/ir/instruction_distribution.c \
	analysis/stats/ir/instrument.c \
	analysis/stats/ir/module_hashes.c \
	analysis/stats/ir/module_instruction_distribution.c \
	analysis/stats/ir/module_instruction_distribution_o3.c \
	analysis/stats/ir/module_properties.c \
	analysis/stats/ir/module_properties_o3.c \
	analysis/stats/ir/module_size.c \
	analysis/stats/ir/modules.c \
	analysis/stats/ir/module_size_text.c \
	analysis/stats/ir/parsing.c \
	analysis/stats/ir/passes.c \
	analysis/stats/ir/post_o3_function_hashes.c \
	analysis/stats/ir/post_opt_properties.c \
	analysis/stats/ir/properties.c \
	analysis/stats/ir/selection.c \
	analysis/stats/ir/shared.c \
	analysis/stats/ir/static_counts.c \
	analysis/stats/ir/tables.c \
	analysis/stats/ir/token_count.c \
	analysis/stats/machine/machine_code.c \
	analysis/stats/machine/machine_sites.c \
	analysis/stats/machine/shared.c \
	analysis/stats/profile/allocation_sites.c \
	analysis/stats/profile/bytes_flops.c \
	analysis/stats/profile/data_structures.c \
	analysis/stats/profile/executed_instructions.c \
	analysis/stats/profile/allocation_stacks.c \
	analysis/stats/profile/call_stacks.c \
	analysis/stats/profile/callgrind.c \
	analysis/stats/profile/hotspots.c \
	analysis/stats/profile/line_costs.c \
	analysis/stats/profile/locality.c \
	analysis/stats/profile/loop_costs.c \
	analysis/stats/profile/operations.c \
	analysis/stats/profile/paths.c \
	analysis/stats/profile/report.c \
	analysis/stats/registry.c \
	analysis/stats/remarks/annotation_count.c \
	analysis/stats/remarks/bitstream_writer.c \
	analysis/stats/remarks/figures.c \
	analysis/stats/remarks/filter.c \
	analysis/stats/remarks/function_counts.c \
	analysis/stats/remarks/function_size.c \
	analysis/stats/remarks/gpu_kernels.c \
	analysis/stats/remarks/inline_summary.c \
	analysis/stats/remarks/inlining.c \
	analysis/stats/remarks/instruction_count.c \
	analysis/stats/remarks/instruction_mix.c \
	analysis/stats/remarks/key_sums.c \
	analysis/stats/remarks/loop_advice.c \
	analysis/stats/remarks/loop_events.c \
	analysis/stats/remarks/loop_decisions.c \
	analysis/stats/remarks/loop_lines.c \
	analysis/stats/remarks/loop_stages.c \
	analysis/stats/remarks/loop_uses.c \
	analysis/stats/remarks/loops.c \
	analysis/stats/remarks/named_columns.c \
	analysis/stats/remarks/remark_count.c \
	analysis/stats/remarks/remark_keys.c \
	analysis/stats/remarks/remark_passes.c \
	analysis/stats/remarks/remarks.c \
	analysis/stats/remarks/remarks_bitstream.c \
	analysis/stats/remarks/remarks_yaml.c \
	analysis/stats/remarks/walk.c \
	analysis/worker/cache.c \
	analysis/worker/coordinator_cache.c \
	analysis/worker/describe_task.c \
	analysis/worker/error_table.c \
	analysis/worker/fields.c \
	analysis/worker/finish_tally.c \
	analysis/worker/finish_task.c \
	analysis/worker/finishing.c \
	analysis/worker/gate_tasks.c \
	analysis/worker/input_table.c \
	analysis/worker/job.c \
	analysis/worker/no_input.c \
	analysis/worker/listing_request.c \
	analysis/worker/main.c \
	analysis/worker/map_task.c \
	analysis/worker/map_unit.c \
	analysis/worker/packed_shard.c \
	analysis/worker/plan_task.c \
	analysis/worker/process.c \
	analysis/worker/sandbox.c \
	analysis/worker/shard.c \
	analysis/worker/sources_task.c \
	analysis/worker/step.c \
	analysis/worker/table_tasks.c \
	analysis/worker/unit_rows.c \
	analysis/worker/warnings.c

if NATS
irstatd_SOURCES += daemon/cluster/coordinator.c \
	daemon/cluster/link.c \
	daemon/cluster/remote_shard.c \
	daemon/cluster/runner/runner.c \
	daemon/cluster/runner/slot.c \
	daemon/cluster/runner_requests.c \
	daemon/cluster/wire.c \
	daemon/cluster/work_queue.c
irstatd_LDADD += $(NATS_LIBS)
endif

# LLVM's inline code must match the library's, which has no sanitizer and may have no RTTI. Debug
# info for its headers would slow the build.
%/pass_watch.o %/intrinsic_upgrade.o %/object_file.o %/object_lines.o %/llvm_demangle.o %/triple.o: \
	override CXXFLAGS += -fno-sanitize=all -fno-rtti -g0

if SENTENCEPIECE
irstat_worker_SOURCES += analysis/tokens/sentencepiece.cc analysis/stats/ir/hf_token_count.c
irstat_worker_LDADD += -lsentencepiece
endif

# The files that the daemon serves from memory; see handlers/embedded.h.
page_files = $(sort $(wildcard $(addprefix $(top_srcdir)/handlers/page/,*.html *.css *.js *.svg */*.js)))
embedded_files = handlers/openapi.json $(page_files) handlers/page/chart.js
nodist_irstatd_SOURCES = embedded_files.c worker_folder.c
EXTRA_DIST = handlers/embed handlers/openapi.json
CLEANFILES = handlers/page/chart.js embedded_files.c worker_folder.c

include analysis/runtime/Makefile.am
include client/Makefile.am
include systemd/Makefile.am
include tests/Makefile.am

handlers/page/chart.js: $(CHART_JS) Makefile
	$(AM_V_GEN)$(MKDIR_P) handlers/page && cp '$(CHART_JS)' $@

embedded_files.c: handlers/embed $(embedded_files) Makefile
	$(AM_V_GEN)'$(top_srcdir)/handlers/embed' '$(top_srcdir)' \
		$(sort $(embedded_files:$(top_srcdir)/%=%)) >$@.tmp
	@mv $@.tmp $@

worker_folder.c: Makefile
	$(AM_V_GEN)way=$$(realpath -ms --relative-to='$(bindir)' '$(pkglibexecdir)') && \
		printf '%s\n' '#include "daemon/exec/command.h"' \
		'const char worker_folder[] = "$(pkglibexecdir)";' \
		"const char worker_folder_from_daemon[] = \"$$way\";" >$@

# Whole folders are distributed, less what a build in the source tree leaves in them.
distributed = README.md bootstrap .ci .clang-format .clang-tidy .flake8 .gitignore \
	analysis client daemon debian docs etc handlers systemd tests
left_by_builds = 'analysis/*.o' 'client/*.o' 'daemon/*.o' 'handlers/*.o' 'tests/fuzz/*.[od]' \
	.deps .dirstamp '*.pc' '*~' handlers/page/chart.js __pycache__ .pytest_cache node_modules

dist-hook:
	tar -C '$(top_srcdir)' -cf '$(distdir)/folders.tar' --mode=u+w \
		$(left_by_builds:%=--exclude=%) --exclude-ignore=.gitignore $(distributed)
	cd '$(distdir)' && tar -xf folders.tar --skip-old-files && rm folders.tar

reference: all
	@$(run_python) -m harness.settings
	$(AM_V_GEN)$(run_python) -m harness.reference >analyses.md
	@mv analyses.md '$(top_srcdir)/docs/analyses.md'

bundle: all
	@'$(top_srcdir)/etc/make-bundle' . "irstat-$(VERSION)-linux-$$(uname -m)"

.PHONY: bundle reference
