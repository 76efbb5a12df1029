# The pool's policy, where several choices would be correct: when it grows, waits or releases
# memory.

tonnage_test_program(policy SOURCES policy.c many.c LIBRARIES test-criterion-main)
tonnage_test(policy COMMAND policy)
