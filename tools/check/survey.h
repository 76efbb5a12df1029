/* In a worker: lists the machine, as rows of the report's first sheets. */
#ifndef CHECK_SURVEY_H
#define CHECK_SURVEY_H

/* Answers the order to list. An empty `selector` keeps every device. */
void survey_send(int channel, const char *overrides, const char *selector);

#endif
