# The pool's choices where any of them would be correct: when it grows, waits or gives memory back.

tonnage_test_program(policy SOURCES policy.c many.c LIBRARIES test-criterion-main)
tonnage_test(policy COMMAND policy)
