/* The CUDA driver, which is reached only through the runtime's entry points. */
#ifndef API_CUDA_DRIVER_H
#define API_CUDA_DRIVER_H

enum {
    TEXTURE_ALIGNMENT = 512
};

/* NULL if there is none with the signature that `version` stands for. */
void *driver_entry_point(const char *name, unsigned version);

/* The runtime and the driver number their attributes alike. */
int device_attribute(int *out, int attribute, int device);

#endif
