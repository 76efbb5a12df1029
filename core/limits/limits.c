#include "limits/limits.h"

void tonn_limits_reset_peaks(tonn_limits *limits)
{
    limits->peak_live_bytes = limits->live_bytes;
    limits->peak_reserved_bytes = limits->reserved_bytes;
    for (size_t i = 0; i < limits->budgets.count; i++) {
        limits->budgets.items[i]->peak_bytes = 0;
        tonn_budget_update_peaks(limits->budgets.items[i]);
    }
}

void tonn_limits_destroy(tonn_limits *limits)
{
    for (size_t i = 0; i < limits->budgets.count; i++)
        free(limits->budgets.items[i]);
    free(limits->budgets.items);
}
