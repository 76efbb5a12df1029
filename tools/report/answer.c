/* tonnage report. */
#include "../command.h"
#include "../output.h"

exit_code answer_report(const request *asked)
{
    (void)asked;
    return complain("this build cannot draw a report yet");
}
