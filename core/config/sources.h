/* Splits the sources of options into keys and values. */
#ifndef TONN_CONFIG_SOURCES_H
#define TONN_CONFIG_SOURCES_H

#include <tonnage/status.h>

#include "text/text.h"

/* The key, the value and the origin are valid only during the call. */
typedef tonn_status (*tonn_config_visitor)(void *argument, tonn_span key, tonn_span value,
                                           const char *origin);

/* Both visit each pair in order, and stop at the first failure. The string may be NULL. The
 * environment is TONNAGE_CONFIG's file, TONNAGE_OPTIONS and TONNAGE_BACKEND. */
tonn_status tonn_config_read_string(const char *text, const char *origin, tonn_config_visitor visit,
                                    void *argument);
tonn_status tonn_config_read_environment(tonn_config_visitor visit, void *argument);

/* An origin as it reads after "from": "the program's options" for "program". */
const char *tonn_origin_phrase(const char *origin);

#endif
