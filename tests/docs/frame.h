/* What a fragment of a page may take for granted. Each file in frames/ includes one as "block.c".
 */
#ifndef DOCS_FRAME_H
#define DOCS_FRAME_H

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <tonnage/tonnage.h>

/* The first device and its default stream. */
extern tonn_context *context;
extern tonn_device *device;
extern tonn_stream *stream;

/* Fragments leave out the checks of their statuses, so the run fails if any call did. */
void frame(void);

/* For a fragment that shows a refusal: takes the last error as meant. */
void expect_last_error(void);

#endif
