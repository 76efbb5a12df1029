/* A report's findings as JSON. */
#ifndef TONNAGE_TOOLS_REPORT_DATA_H
#define TONNAGE_TOOLS_REPORT_DATA_H

#include "findings.h"

exit_code put_findings(const findings *found);

#endif
