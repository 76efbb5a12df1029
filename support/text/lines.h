/* The lexical rules of the files that users edit: line ends, comments and quotes. */
#ifndef TONN_TEXT_LINES_H
#define TONN_TEXT_LINES_H

#include "text/text.h"

/* Takes the next line off `rest`, trimmed. It may end in LF, CR LF or CR. */
tonn_span tonn_line_take(tonn_span *rest);

/* A comment starts with ; or #, outside quotes, first on the line or after a space. */
tonn_span tonn_line_without_comment(tonn_span line);

/* What is inside, if the text is one string in single or double quotes; else the text. */
tonn_span tonn_without_quotes(tonn_span text);

#endif
