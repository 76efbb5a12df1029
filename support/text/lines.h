/* The syntax of the files that users edit: line ends, and the INI form that config files and
 * machine profiles share. */
#ifndef TONN_TEXT_LINES_H
#define TONN_TEXT_LINES_H

#include "text/text.h"

/* Removes the next line from `rest` and returns it trimmed. It may end in LF, CR LF or CR. */
tonn_span tonn_line_take(tonn_span *rest);

/* What is between the quotes if the text is one single- or double-quoted string; else the text. */
tonn_span tonn_without_quotes(tonn_span text);

typedef struct tonn_ini_line {
    tonn_span text;  /* without its comment; empty for a blank line */
    bool is_section; /* "[name]" */
    bool is_pair;    /* "name = value" or "name: value" */
    tonn_span name;
    tonn_span value; /* with its quotes, if it has any */
} tonn_ini_line;

/* Parses a trimmed line. A comment starts with ; or #, outside quotes, first on the line or after
 * white space. */
tonn_ini_line tonn_ini_parse(tonn_span line);

#endif
