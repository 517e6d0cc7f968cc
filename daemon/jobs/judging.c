#include "daemon/jobs/judging.h"

#include "daemon/exec/task.h"
#include "daemon/jobs/arguments.h"
#include "daemon/jobs/catalogue.h"
#include "daemon/jobs/messages.h"

json_t *judging_needs(Text rules, const Options *options, Error *error) {
  SCOPED(json_release) json_t *reply = task_ask(message_rules(rules, error), options, error);
  SCOPED(json_release) json_t *analyses = reply ? json_build(error, "[]") : NULL;
  JSON_EACH(need, json_object_get(reply, "needs")) {
    const char *name = json_string_at(need, "name");
    const json_t *analysis = catalogue_find(text_of(name), error);
    json_t *arguments =
        analysis ? arguments_bind(analysis, json_object_get(need, "arguments"), error) : NULL;
    if (!arguments ||
        !json_push(analyses, json_pack("{s:s, s:o}", "name", name, "arguments", arguments), error))
      return NULL;
  }
  return json_incref(analyses);
}

json_t *judging_verdict(Text rules, const JobRecord *base, const JobRecord *head,
                        const Options *options, Error *error) {
  return task_ask(message_judge(rules, base, head, error), options, error);
}
