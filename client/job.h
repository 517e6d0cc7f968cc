// Making a job, waiting for it, and fetching and showing its table.
#pragma once

#include "client/inputs.h"

// Adds the user's parameters to a form, with the files that they name as parts. Labels are only for
// the job that they describe, so a baseline takes none.
MUST_CHECK bool add_job_parameters(Session *session, bool takes_labels, Parameters *form,
                                   Error *error);
// Posts the form and waits for the job's end. Ctrl-C cancels the job. Returns its document.
MUST_CHECK const json_t *job_post(Session *session, const Parameters *form, const char *activity,
                                  Error *error);
// The same for one type, or a comma list or a group, on these inputs with the user's parameters.
MUST_CHECK const json_t *job_run(Session *session, const char *types, Inputs inputs,
                                 bool takes_labels, Error *error);
// Names the job's warnings and failed files on standard error, and sets the exit status for a
// partial job. It fails for a job that has no result.
MUST_CHECK bool job_report(Session *session, const json_t *job, Error *error);
// For a job that nobody will want again. A failure is passed over.
void job_delete(Session *session, const json_t *job);

// "csv", "json", "ndjson", "parquet" or "table", by --format, the name given to -o, and standard
// output.
MUST_CHECK const char *choose_format(const Session *session, Error *error);

typedef struct {
  const char *path; // With no extension.
  const char *format;
  const json_t *analysis;
  Parameters *query; // The user's shape is added to it.
  // Optional. It changes a table that is shown to a person.
  bool (*rearrange)(json_t *table, Error *error);
} TableRequest;

MUST_CHECK bool fetch_table(Session *session, TableRequest request, Error *error);
// Sends a reply's body to a file, or with NULL to standard output.
MUST_CHECK bool download(Session *session, Request request, const char *path, Error *error);
