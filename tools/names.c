/* Names device types and links. */
#include "names.h"

#include <tonnage/tonnage.h>

const char *type_name(uint32_t type)
{
    static const char *const names[] = {[TONN_DEVICE_GPU] = "gpu",
                                        [TONN_DEVICE_CPU] = "cpu",
                                        [TONN_DEVICE_ACCELERATOR] = "accelerator",
                                        [TONN_DEVICE_EMULATED] = "emulated"};
    return type < sizeof names / sizeof names[0] ? names[type] : NULL;
}

const char *link_name(uint32_t link)
{
    static const char *const names[] = {[TONN_LINK_NONE] = "none",
                                        [TONN_LINK_SELF] = "self",
                                        [TONN_LINK_PCIE] = "pcie",
                                        [TONN_LINK_NVLINK] = "nvlink",
                                        [TONN_LINK_XGMI] = "xgmi"};
    return link < sizeof names / sizeof names[0] ? names[link] : NULL;
}
