/* The words of pasted terminal output, less whatever it picked up on the way. */
#ifndef TONN_EMU_PASTE_H
#define TONN_EMU_PASTE_H

#include "base/text.h"

/* Takes the next word off a line; it is empty at the line's end. */
tonn_span tonn_emu_paste_word(tonn_span *line);

#endif
