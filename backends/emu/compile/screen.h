/* Makes clang refuse what it would take and NVRTC would not. Each refusal is left to the
 * preprocessor, so a construct in a branch of #if that is not taken does no harm. */
#ifndef TONN_EMU_COMPILE_SCREEN_H
#define TONN_EMU_COMPILE_SCREEN_H

/* Returns a changed copy of the source, from malloc; NULL if memory ran out. */
char *tonn_emu_screen(const char *source);

#endif
