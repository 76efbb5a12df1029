/* Keeps a program from reading files, which would not be there on a user's machine. */
#ifndef TONN_EMU_COMPILE_INCLUDES_H
#define TONN_EMU_COMPILE_INCLUDES_H

/* Returns a copy, from malloc, in which each #include is an #error; NULL if memory ran out. One in
 * a branch that is not taken still does no harm. */
char *tonn_emu_includes_refuse(const char *source);

#endif
