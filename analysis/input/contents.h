// Lists whatever a file holds. Containers come back here with each of their members.
#pragma once

#include "analysis/input/walk.h"

// What is wrong with the file becomes a failed unit; only what ends the job gives false.
MUST_CHECK bool list_file(Walk *walk, const Place *place, const Source *source, Error *error);
MUST_CHECK bool window_content(Window *window, Content *content, Error *error);

// The listers for each content. They leave it to list_file to make a unit of their error.
MUST_CHECK bool list_archive(Walk *walk, const Place *place, const Source *source, Content content,
                             Error *error);
MUST_CHECK bool list_parquet(Walk *walk, const Place *place, const Source *source, Error *error);
MUST_CHECK bool list_object(Walk *walk, const Place *place, Window *window, Content content,
                            Error *error);
// If `embeds_offload` is not NULL, it is set where a module may hold device code.
MUST_CHECK bool list_modules(Walk *walk, const Place *place, Window *window, bool *embeds_offload,
                             Error *error);
MUST_CHECK bool list_remark_pieces(Walk *walk, const Place *place, const Source *source,
                                   Error *error);
