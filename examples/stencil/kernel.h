/* One step of heat flow: each inner cell becomes the mean of its four neighbours. View 0 is the new
 * grid and view 1 the old. Every kernel adds in the same order, so all give the same bits. */
#ifndef STENCIL_KERNEL_H
#define STENCIL_KERNEL_H

#include <tonnage/tonnage.h>

enum {
    MOST_DEVICES = 16
};

/* The kernel's arguments: the size of the grid, including its border. */
typedef struct grid_size {
    int rows, columns;
} grid_size;

TONN_BEGIN_DECLS

/* Each backend's module defines this. */
TONN_EXPORT int stencil_launch(const tonn_launch *launch);

TONN_END_DECLS

#endif
