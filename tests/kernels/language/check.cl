/* Goes in front of the sources that check themselves. `outcome` counts the checks that ran, and
 * keeps the line of one that failed. `one` is 1, which the compiler cannot know. */
#define CHECK(condition) report(outcome, __LINE__, condition)

void report(__global int *outcome, int line, bool holds)
{
    atomic_inc(outcome);
    if (!holds)
        atomic_max(outcome + 1, line);
}
